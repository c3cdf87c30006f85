"""The shorter names that a name may go by: its acronym, a person's surname, `GLUE` for `GLUE benchmark`."""

from collections.abc import Iterator

import polars as pl

from kgweld.alignment.aliases.spellings import ACRONYM, TRIMMED, numberless
from kgweld.values.people import name_words
from kgweld.values.text import any_of, plain, text_key

# How often a graph that has an acronym has its words too; and the same for any short word in capitals.
SPELLED_OUT, SPELLED_OUT_IF_FLAT = 0.2, 0.03
MOST_FOR_ACRONYM = 3.0
# The name without its `Jr.` or `III` may well be the father's.
DYNASTIC = -3.0
# A form that more names offer singles out none.
MOST_RIVALS = 8
_SMALL_WORDS = ["a", "an", "and", "by", "de", "for", "from", "in", "of", "on", "the", "to", "with"]
# Nouns that only say what sort of thing the name before them is.
_SORTS = """algorithm approach architecture base benchmark challenge company corpus database dataset framework
group language library method metric model optimizer platform program project protocol score software system
technique theory tool"""
_SORT = rf"(?i)^(.*\S) +{any_of(_SORTS.split())}s?$"


def short_names(names: pl.DataFrame, aliases: pl.DataFrame) -> pl.DataFrame:
    """`short` and `long` records, with the `evidence` and its `weight`, and the `words` of the short name."""
    core = pl.col("core")
    # A capital shows a name, unless the graph has the same words in lower case.
    common = names["name"].str.extract_all(r"\b\p{Ll}+\b").explode().unique()
    is_common = (
        core.str.to_lowercase().str.extract_all(r"\w+").list.eval(pl.element().is_in(common.implode()))
    )
    shorts = names.select(
        "is_flat",
        short="record",
        key=TRIMMED,
        whole="whole",
        words=core.str.count_matches(" ") + 1,
        is_acronym=core.str.contains(f"^{ACRONYM}$") | (pl.col("is_flat") & core.str.contains(r"^\pL{2,5}$")),
        is_proper=core.str.contains(r"\p{Lu}") & (~is_common.list.all() | core.str.contains(r".\p{Lu}")),
    )
    offers = pl.concat(
        offer.select("key", "evidence", "weight", "needs", long="record").drop_nulls("key")
        for offer in _offers(names, aliases)
    )
    offers = offers.filter(pl.col("long").n_unique().over("key", "evidence") <= MOST_RIVALS)
    needs = pl.col("needs")
    people = (
        shorts.filter("is_proper").with_columns(key="whole").join(offers.filter(needs="person"), on="key")
    )
    pairs = pl.concat([people, shorts.join(offers.filter(needs != "person"), on="key")])
    pairs = pairs.filter(pl.col("short") != pl.col("long"))
    pairs = pairs.filter((needs != "acronym") | pl.col("is_acronym"), (needs != "name") | pl.col("is_proper"))
    pairs = pairs.sort("short", "long", "weight", "evidence").unique(["short", "long"], keep="last")
    return pairs.select("short", "long", "evidence", "weight", "words").sort("short", "long")


def _offers(names: pl.DataFrame, aliases: pl.DataFrame) -> Iterator[pl.DataFrame]:
    def offer(
        rows: pl.DataFrame, key: pl.Series, needs: str, weight: float | pl.Expr, why: str
    ) -> pl.DataFrame:
        return rows.with_columns(key=key, needs=pl.lit(needs), weight=weight, evidence=pl.lit(why))

    def part(rows: pl.DataFrame, pattern: str) -> pl.Series:
        return numberless(rows["core"].str.extract(pattern), rows["is_flat"])

    stated = "one name is given as short for the other"
    yield offer(aliases, numberless(aliases["name"]), "", 3.0, stated)
    yield offer(names, numberless(names["acronym"]), "", 4.0, stated)
    initials = _initials(names)
    yield offer(initials, initials["key"], "acronym", pl.col("weight"), "one name is the other's acronym")
    for rows, weight, why in _personal(names.filter("is_personal")):
        yield offer(rows, text_key(rows["key"]), "person", weight + DYNASTIC * pl.col("is_dynastic"), why)
    things = names.filter(~pl.col("is_personal"))
    sort = pl.when("is_flat").then(-1.0).otherwise(1.0)
    yield offer(things, part(things, _SORT), "name", sort, "one name only adds what sort of thing it is")
    yield offer(
        things, part(things, r"^(.*\S) +\(.*\)$"), "", -0.5, "one name only adds a remark in brackets"
    )
    for pattern in (r"^(\S+) \p{Lu}[\pL\-]+$", r"^\p{Lu}\pL+ (\S+)$"):
        yield offer(things, part(things, pattern), "name", -2.5, "one name is half of the other")


def _initials(names: pl.DataFrame) -> pl.DataFrame:
    """With the odds against another name of the graph having them by chance, from how common each is."""
    words = plain(names["core"].str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")).str.extract_all(r"[\pL\d'’]+")
    word, rows = pl.element(), names.select("record", "is_flat", words=words)
    letters = pl.concat(
        rows.select("record", "is_flat", letter=pl.col("words").list.eval(kept.str.head(1)))
        for kept in (word, word.filter(~word.is_in(_SMALL_WORDS)))
    )
    letters = letters.with_columns(key=pl.col("letter").list.join("")).unique(["record", "key"])
    letters = letters.filter(pl.col("key").str.contains(r"^\pL{2,8}$"))
    rivals = pl.col("key").n_unique().over(pl.col("key").str.len_chars())
    # Small graphs say little of the letters, so each starts at one in fifteen.
    share = (pl.len().over("letter") + 10) / (pl.len() + 150)
    each = letters.with_columns(rivals=rivals).explode("letter").with_columns(share=share.log())
    chance = pl.col("rivals").first().log() + pl.col("share").sum()
    prior = pl.when(pl.col("is_flat").first()).then(SPELLED_OUT_IF_FLAT).otherwise(SPELLED_OUT).log()
    return each.group_by("record", "key").agg(weight=(prior - chance).clip(None, MOST_FOR_ACRONYM).round(3))


def _personal(people: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, float, str]]:
    """The keys of the ways to shorten people's names, with the weight of each and its reason."""
    # A double surname is one word.
    parts = name_words(people["core"].str.replace_all(r"(\pL)-(\pL)", "$1$2"))
    is_dynastic = pl.col("core").str.contains(r" (?:[JS][Rr]|[IVX]{2,5})\b")
    people = people.select("record", is_dynastic=is_dynastic, words=parts).filter(
        pl.col("words").list.len() > 1
    )
    words, middle = pl.col("words"), pl.col("words").list.slice(1, pl.col("words").list.len() - 2)
    given, surname = words.list.first(), words.list.last()
    initials = middle.list.eval(pl.element().str.head(1)).list.join("")
    fewer = [given + surname, given + initials + surname, given.str.head(1) + surname]
    fewer += [given.str.head(1) + initials + surname, words.list.join("")]
    ways = (
        (fewer, 2.5, "one name is the other with initials, or without a middle name"),
        (
            [given.str.head(size) + surname for size in (3, 4, 5)],
            1.5,
            "one given name is short for the other",
        ),
        ([surname], 1.0, "one name is the other's surname"),
        ([given], 0.5, "one name is the other's given name"),
    )
    for keys, weight, why in ways:
        yield people.select("record", "is_dynastic", key=pl.concat_list(keys)).explode("key"), weight, why
