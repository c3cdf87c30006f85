"""The closed classes of words in some widely written languages, in lower case and without accents.

Nothing requires them: in another language the corpus itself shows which words are common.
"""

from kgweld.values.dates import MONTHS


def _words(*lines: str) -> list[str]:
    return sorted({word for line in lines for word in line.split()})


# Small words that stand inside names.
PARTICLES = _words(
    "of de del della di da do dos du des la le van von der den al el bin ibn y zu am sur upon",
)
# Words that make another name of the one after them.
PREFIXES = _words("new north south east west upper lower great little saint san mount lake fort port")
ARTICLES = _words("the a an")
# Before capitals and "is", these begin a title: `No Reflection is`, `Who Wants to Live Forever was`.
TITLE_OPENERS = _words("i you we be no some all my your our who")
# German gives every noun a capital, so after these a capital does not show a name.
GERMAN_DETERMINERS = _words(
    "der die das dem den ein eine einen einem einer eines im zum zur beim vom ins kein keine",
    "seine seinen seiner seinem ihre ihren ihrer ihrem diese dieser dieses diesem",
)
PRONOUNS = _words(
    "he she it they his her its their him this",
    "er sie il elle ils elles ella egli lei ele ela hij zij",
    "он она оно они его ее её 他 她 它 其 该 該 彼",
)
COPULAS = _words("is was are were has had ist war sind est fut es fue era")
CONJUNCTIONS = _words("and und et e и 和 与 及 、")
NEGATIONS = _words(
    "not never neither nor cannot isn wasn aren weren doesn didn hasn haven denied false",
    "nicht nie niemals kein keine pas jamais nunca nao niet nooit не никогда 不 没 沒 未",
)
FUNCTION_WORDS = _words(
    *PARTICLES, *ARTICLES, *GERMAN_DETERMINERS, *PRONOUNS, *COPULAS, *CONJUNCTIONS,
    "s i we you me us my our your them that these those there here who whom whose which what when",
    "be been being have having does did can could may might must shall should will would not no nor or",
    "but if where why how",
    "as at by for from in into on onto to with within without about above after against along among around",
    "before behind below between during except like near off out over since through under until up via than",
    "all also although any both each either however just many more most much one only other own same several",
    "so some such then though thus too very while yet because despite according following today now later",
    "aber auch auf aus bei bis durch fur mit nach oder seit sich uber um unter vor wie wird wurde",
    "als wir ich",
    "au aux avec ce ces cette dans en les mais ou par pour que qui sa se ses son un une nous vous je l d",
    "con como las los para pero por su sus una che gli nel nella per com em na os uma een het met op voor",
    "в во на с со к по из от до у о за для но что как это 的 是 在 了",
)  # fmt: skip
# The commonest words of German, of all languages that write 1.234,5 and put the day first, and of English.
GERMAN = _words("der die das und ist wurde mit auf bei im ein eine sie er")
CONTINENTAL = _words(*GERMAN, "les est une dans los las una por che della sono uma het een")
ENGLISH = _words("the of and is was has with to")
MONTH_NAMES = [month for month in MONTHS if len(month) > 3 or month == "may"]
# A full stop after these ends no sentence.
ABBREVIATIONS = _words(
    "mr mrs ms dr prof st mt ft jr sr gen col lt sgt capt rev sen gov no nr vol vs ca approx inc ltd co corp",
    "jan feb mar apr jun jul aug sep sept oct nov dec hr fr mme sra bzw",
)
