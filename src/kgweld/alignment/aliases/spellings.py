"""The spellings of one name: by case and punctuation, by number, and with a title or a legal form."""

import polars as pl

from kgweld.values.people import IMPERSONAL, PERSONAL
from kgweld.values.text import LEGAL_FORMS, any_of, plain, singular, text_key

SPELLED, NUMBERED, TRIMMED = "spelled", "numbered", "trimmed"
# The log-odds of two names that have one key, and in no earlier way.
LEVELS = {
    SPELLED: (3.5, "one name, but for case, punctuation or an article"),
    NUMBERED: (2.5, "one name, in the singular and the plural"),
    TRIMMED: (2.5, "one name, but for a title, a legal form or its acronym"),
}
ONE_NAME = "one name"
CLASH, ODD = -4.0, -2.5
# Each name is paired with this many that have its key, which is enough to join them all.
MOST_PARTNERS = 8
# A type is one of people if this share of its names read as theirs.
PERSONAL_KIND = 0.25
# Not `Mrs`: Mrs Smith is seldom the Smith of the other passages.
_TITLES = "mr ms dr doctor prof professor sir dame"
# These also begin names such as `General Motors`, so they count only before a person's name.
_RANKS = """agent captain ceo chancellor colonel commander detective director general governor inspector judge
justice king lieutenant lord mayor minister officer president queen senator sergeant secretary"""
_TITLE, _RANK = (rf"(?i)^{any_of(words.split())}\.? +" for words in (_TITLES, _RANKS))
_LEGAL = rf"(?i),? +((?:{any_of(LEGAL_FORMS.split())}|s\.a|n\.v|l\.l\.c))\.?$"
ACRONYM = r"\p{Lu}[\pL.&]{0,6}\p{Lu}\.?s?"
_OWN_ACRONYM = rf"^(.*\S) +\(({ACRONYM})\)(.*)$"
_CAPITALISED = r"^\p{Lu}[\pL.'’\-]*(?:,? (?:\p{Lu}[\pL.'’\-]*|van|von|de|der|da|di|la|al|bin)){0,3}$"


def spelled_names(names: pl.DataFrame, kinds: pl.DataFrame) -> pl.DataFrame:
    """`names` with a key for each of `LEVELS`, and what the keys were made from.

    core: the name without what `TRIMMED` leaves out
    whole: the key of the core, with its plurals
    acronym: the one that the name gives in brackets
    mark: its legal form, or the sex of its title
    is_personal: it reads as a person's name
    is_flat: its source writes every name in capitals, or with them, so that case tells nothing
    """
    name = pl.col("name")
    names = names.with_columns(name.str.replace(r"(?i)^the +(\S)", "$1"))
    is_shouted = (name == name.str.to_uppercase()).mean().over("source") > 0.8
    is_titled = ((name == name.str.to_titlecase()).mean() > 0.95) & (pl.len() > 30)
    names = names.with_columns(is_flat=is_shouted | is_titled.over("source"))
    names = _without_titles(_without_acronym(names), kinds)
    core, form = pl.col("core"), pl.col("core").str.extract(_LEGAL).str.to_lowercase()
    # `Corp` is `Corporation`, and `Ltd` is `Limited`.
    form = form.str.replace_all(".", "", literal=True).replace({"limited": "ltd"}).str.head(3)
    names = names.with_columns(core.str.replace(_LEGAL, ""), mark=pl.coalesce(form, "mark"))
    return names.with_columns(
        text_key(names["name"]).alias(SPELLED),
        numberless(names["name"], names["is_flat"]).alias(NUMBERED),
        numberless(names["core"], names["is_flat"]).alias(TRIMMED),
        whole=text_key(names["core"]),
    )


def numberless(names: pl.Series, is_flat: pl.Series | bool = False) -> pl.Series:
    """A key that is blind to plurals. `GPUs` is one, and `AIDS` is not."""
    name = pl.when(is_flat).then(pl.lit(names).str.to_lowercase()).otherwise(names)
    words = name.str.split(" ").list.eval(singular(pl.element()).str.replace(r"^(\p{Lu}{2,})s$", "$1"))
    return text_key(pl.select(words.list.join(" ")).to_series())


def same_names(names: pl.DataFrame) -> pl.DataFrame:
    """`left`, `right`, `evidence` and `weight` of the records whose names are one, and the `level` of it."""
    found = []
    for level, (weight, reason) in LEVELS.items():
        shared = names.filter(pl.len().over(level) > 1)
        firsts = shared.filter(pl.int_range(pl.len()).over(level) < MOST_PARTNERS)
        pairs = firsts.join(shared, on=level).filter(pl.col("record") < pl.col("record_right"))
        mark, name, other = pl.col("mark"), pl.col("name"), pl.col("name_right")
        # William is not the singular of Williams.
        is_person = pl.col("is_personal") | pl.col("is_personal_right")
        is_other = is_person & (pl.col("whole") != pl.col("whole_right")) & (level != SPELLED)
        clash = (mark != pl.col("mark_right")).fill_null(False) | is_other
        # `WHO` is not `who`, and `Apple Inc.` no `apple`.
        is_name = name.str.contains(f"^{ACRONYM}$") | other.str.contains(f"^{ACRONYM}$") | (level == TRIMMED)
        is_word = (name.str.contains(r"^\p{Ll}+$") | other.str.contains(r"^\p{Ll}+$")) & is_name
        found.append(
            pairs.select(
                left="record",
                right="record_right",
                level=pl.lit(level),
                evidence=pl.when(name == other).then(pl.lit(ONE_NAME)).otherwise(pl.lit(reason)),
                weight=weight + CLASH * clash + ODD * is_word,
            )
        )
    return pl.concat(found).unique(["left", "right"], keep="first", maintain_order=True).sort("left", "right")


def _without_acronym(names: pl.DataFrame) -> pl.DataFrame:
    """`Masked Language Model (MLM)` gives its acronym, and `Georgia (USA)` does not."""
    parts = pl.col("name").str.extract_groups(_OWN_ACRONYM).struct
    before, inside, after = (parts.field(group) for group in "123")
    letters = inside.str.strip_suffix("s").str.to_lowercase().str.extract_all(r"\pL")
    words = before.str.to_lowercase()
    is_own = (letters.list.first() == words.str.head(1)) & (
        letters.list.set_difference(words.str.extract_all(r"\pL")).list.len() == 0
    )
    return names.with_columns(
        acronym=pl.when(is_own).then(inside), core=pl.when(is_own).then(before + after).otherwise("name")
    )


def _without_titles(names: pl.DataFrame, kinds: pl.DataFrame) -> pl.DataFrame:
    """People are known by a title, a given name or their type, and then by what they share with those."""
    core, is_personal = pl.col("core"), pl.col("is_personal")
    bare = names["core"].str.replace(_RANK, "").str.replace(_TITLE, "")
    text, surname = pl.col("plain"), pl.col("plain").str.extract(r"(\S+)$")
    names = names.with_columns(
        bare=bare, plain=plain(bare), rank=core.str.extract(_RANK, 0).str.to_lowercase()
    )
    may_be = pl.col("bare").str.contains(_CAPITALISED) & ~text.str.contains(IMPERSONAL)
    reads_so = core.str.contains(_TITLE) | (text.str.contains(PERSONAL) & core.str.contains(" "))
    names = names.with_columns(is_personal=may_be & reads_so)
    typed = kinds.join(names["record", "is_personal"], on="record")
    is_people = (is_personal.mean().over("value") >= PERSONAL_KIND) & (pl.len().over("value") > 3)
    people = typed.filter(is_people | pl.col("value").str.contains("^(?:person|people|human)"))["record"]

    def among(own: pl.Expr, shown: pl.Expr = is_personal) -> pl.Expr:
        return own.is_in(own.filter(shown).implode()).fill_null(False)

    is_titled_surname = is_personal & (core != pl.col("bare")) & (text == surname)
    for sign in (
        pl.col("record").is_in(people.implode()),
        pl.col("rank").is_not_null() & (among(surname) | among(pl.col("rank"))),
        among(text) | among(surname, is_titled_surname),
    ):
        names = names.with_columns(is_personal=is_personal | (may_be & sign))
    return names.with_columns(
        core=pl.when(is_personal).then("bare").otherwise(core),
        mark=pl.when(is_personal).then(core.str.to_lowercase().str.extract(r"^(mr|ms)\b")),
    ).drop("bare", "plain", "rank")
