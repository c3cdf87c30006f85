"""The words in a name, and how alike the names of two columns are."""

from functools import lru_cache

import polars as pl
from rapidfuzz.distance import Indel

from kgweld.values.text import plain, singular

EMPTY_WORDS = ["an", "the", "of", "has", "have", "is", "in", "and", "or", "for", "to"]
# `Attribute_3`, `column 7`, `Unnamed: 0`, `P31`: a position, not a name. `2019` is a name.
_POSITIONAL = r"^((attribute|attr|column|col|field|feature|unnamed|variable|var|[a-z]) )?\d{1,3}$|^[a-z] \d+$"
# A unit says how a quantity is written, not which quantity it is.
_UNITS = """
m km cm mm mi ft sq km2 m2 meter kilometer mile feet foot inch acre ha hectare
g kg lb oz gram kilogram pound ton tonne s ms sec second minute h hr hour
usd eur gbp jpy cny chf dollar euro cent k bn mn thousand million billion pct percent
"""
_UNIT_WORDS = frozenset(_UNITS.split())
# These say little: `currency_code` is nearly `currency`, and not much like `calling_code`.
_GENERAL_WORDS = frozenset({"code", "name", "id", "value", "val", "number", "no", "date", "total", "text"})
_GENERAL_WEIGHT = 0.4
_SYNONYMS = (
    {"name", "title", "label"},
    {"longitude", "lon", "lng"},
    {"elevation", "elev", "altitude", "alt"},
    {"phone", "telephone", "tel"},
    {"zip", "zipcode", "postcode", "postal"},
    {"country", "nation"},
    {"city", "town"},
    {"quantity", "qty"},
)
_SYNONYM = 0.8
_SHORTEST_ABBREVIATION = 3
_ABBREVIATED = 0.85
_MISSPELT = 0.82


def spaced(names: pl.Series) -> pl.Series:
    """Each name with a space where its case changes."""
    cut = names.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
    return cut.str.replace_all(r"(\p{Lu})(\p{Lu}\p{Ll}{2})", "$1 $2")


def split_words(names: pl.Series) -> pl.Series:
    """Each name as a list of lower-case words, cut at punctuation, case changes and digits."""
    return plain(spaced(names)).str.extract_all(r"[\pL\pM]+|\d+")


def american(word: pl.Expr) -> pl.Expr:
    """One spelling for `organisation`, `colour`, `centre`, `programme` and `oesophagus`."""
    return (
        word.str.replace(r"(\w{3})is(e|ed|er|ing|ation)$", "${1}iz${2}")
        .str.replace(r"(\w{3})our$", "${1}or")
        .str.replace(r"(\w{2}[tb])re$", "${1}er")
        .str.replace(r"mme$", "m")
        .str.replace(r"^grey", "gray")
        .str.replace(r"[ao]e(\w{3})", "e${1}")
    )


def name_words(names: pl.Series) -> pl.Series:
    """The words that carry each name's meaning, joined by spaces; null where there are none."""
    # "a" is an article, except at the end: vitamin A.
    words = split_words(names.str.replace_all(r"(^|[ _])a[ _]", " "))
    word = pl.element()
    meant = words.list.eval(american(singular(word.filter(~word.is_in(EMPTY_WORDS))))).list.join(" ")
    positional = words.list.join(" ").str.contains(_POSITIONAL)
    return pl.select(pl.when(~positional & (meant != "")).then(meant)).to_series()


def likeness(left: pl.Series, right: pl.Series) -> pl.Series:
    """`name_likeness` of each pair."""
    return pl.Series([name_likeness(*pair) for pair in zip(left, right, strict=True)], dtype=pl.Float64)


@lru_cache(maxsize=1 << 16)
def name_likeness(left: str | None, right: str | None) -> float:
    """From 0 to 1: the share of two names' words that the other has, abbreviated or not."""
    if left is None or right is None:
        return 0.0
    ours, theirs = _without_units(left), _without_units(right)
    if "".join(ours) == "".join(theirs):
        return 1.0
    found = total = 0.0
    for words, others in ((ours, theirs), (theirs, ours)):
        for word in words:
            weight = _GENERAL_WEIGHT if word in _GENERAL_WORDS else 1.0
            found += weight * max(_word_likeness(word, other) for other in others)
            total += weight
    return found / total


def numbered_apart(left: pl.Expr, right: pl.Expr) -> pl.Expr:
    """Whether each name has a number that the other lacks, as `sales 2010` and `sales 2020` do."""
    ours, theirs = (words.str.extract_all(r"\d+") for words in (left, right))
    own = (one.list.set_difference(other).list.len() > 0 for one, other in ((ours, theirs), (theirs, ours)))
    return pl.all_horizontal(own).fill_null(False)


def _without_units(name: str) -> list[str]:
    first, *rest = name.replace("km 2", "km2").replace(" m 2", " m2").split()
    return [first, *(word for word in rest if word not in _UNIT_WORDS)]


def _word_likeness(left: str, right: str) -> float:
    if left == right:
        return 1.0
    short, long = sorted((left, right), key=len)
    if len(short) < _SHORTEST_ABBREVIATION or short.isdigit():
        return 0.0
    if long.startswith(short):
        return _ABBREVIATED
    if any(left in words and right in words for words in _SYNONYMS):
        return _SYNONYM
    return Indel.normalized_similarity(left, right, score_cutoff=_MISSPELT)
