"""How two names, codes or texts are related. `relations` says what a comparator takes and gives."""

import polars as pl
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from kgweld.values.relations import ALIAS, LEAST_CLOSENESS, NEAR, SAME, SHORT, side_by_side, subset
from kgweld.values.telephones import TELEPHONE_COLUMNS, same_telephone, with_telephones
from kgweld.values.text import EMAIL, LEGAL_FORMS, any_of, plain, text_key

# Texts with this share of their letters in common begin to be close.
_TYPING_ERROR = 0.7
_LONGEST_COMPARED = 200
# Words that a name is the same without, and words that make it another name.
_OPTIONAL_WORDS = f"the and of le la les el los las il der die das company {LEGAL_FORMS}"
_TELLING_WORDS = """new old north south east west northern southern eastern western central upper lower
not non no never without un anti ex former formerly partly partially
vice deputy assistant junior senior jr sr ii iii iv pro max plus mini ultra lite bc bce"""
# A range or a bound is not a longer name for one of its ends.
_RANGE = r"^[0-9.,]{1,4} ?(?:-|to) ?[0-9.,]{1,4}$|^[<>≤≥]"
_ABBREVIATIONS = {"saint": "st", "sainte": "ste", "street": "st", "mount": "mt", "fort": "ft"}
_ABBREVIATIONS |= {"road": "rd", "avenue": "ave", "boulevard": "blvd", "international": "intl"}
# Marks that Russian and Arabic writers may leave off.
_OPTIONAL_MARKS = {"ё": "е", "أ": "ا", "إ": "ا", "آ": "ا"}
# Guinea and Guinea-Bissau each stand for other entities too: they are two categories.
IS_CATEGORY = pl.len().over("attribute", "key") > 1


def compare_texts(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """`Bahamas` is the same as `Bahamas, The`, and `Kennedy Airport` short for `John F. Kennedy Airport`.

    `broader` marks a word that would be short for the other, were they not both used for other entities too.
    """
    text = plain(values["text"].str.replace_all(r"(\p{Ll}{3})(\p{Lu}\p{Ll})", "${1}, ${2}"))
    values = with_telephones(values, text)
    email = text.str.contains(EMAIL)
    text = text.str.replace_all(r"\bl['’]|\*+$", "").str.replace_all(r"(\pL)['’.]", "${1}")
    core = _abbreviated(text).str.replace_all(rf"\b{any_of(_OPTIONAL_WORDS.split())}\b|&", " ")
    # A code such as LA or CO is not an optional word.
    core = core.zip_with(core.str.contains(r"\pL{3}|[^\x00-\x7f]"), text)
    values = values.with_columns(words=core.str.extract_all(r"[\pL\pM0-9+#.]+"), core=text_key(core))
    values = values.with_columns(
        pl.col("key").str.head(_LONGEST_COMPARED),
        telling=pl.col("words").list.set_intersection(_TELLING_WORDS.split()).list.len()
        + text.str.contains(_RANGE),
        category=pl.col("category") if "category" in values else IS_CATEGORY,
        turned=text.str.contains(r"\pL(?:,| ?\()"),
        initialled=pl.col("text").str.contains(r"\b\p{Lu}\.") & pl.col("text").str.contains(r"\pL{2}"),
        forms=pl.col("words").list.concat(pl.col("words").list.eval(pl.element().str.head(1))),
        email=email,
        extras=text.str.count_matches(r"\pL") - core.str.count_matches(r"\pL"),
    )
    columns = ("key", "words", "forms", "core", "telling", "category", "turned", "initialled", "extras")
    pairs = side_by_side(values, pairs, *columns, "email", *TELEPHONE_COLUMNS)
    similarity = cpdist(pairs["key"].to_list(), pairs["key_"].to_list(), scorer=Indel.normalized_similarity)
    pairs = pairs.with_columns(
        closeness=(pl.Series(similarity, dtype=pl.Float64) - _TYPING_ERROR) / (1 - _TYPING_ERROR)
    )
    within = subset("words", "words_") & (pl.col("words").list.len() > 0)
    longer = pl.col("words_").list.len() > pl.col("words").list.len()
    categories = pl.col("category") & pl.col("category_")
    reordered = within & ~longer & (pl.col("turned") | pl.col("turned_"))
    as_long = pl.col("words").list.len() == pl.col("words_").list.len()
    initials = pl.col("initialled") & as_long & subset("words", "forms_")
    ungrouped = pl.col("core") == pl.col("core_").str.replace_all(r"([0-9])-", "${1}")
    extras, other_extras = pl.col("extras"), pl.col("extras_")
    longer_name = (extras > other_extras) | ((extras == other_extras) & (pl.col("value") < pl.col("other")))
    shorter = within & longer & (pl.col("telling") == pl.col("telling_"))
    alike = (pl.col("core") == pl.col("core_")) | reordered | ungrouped | initials
    return pairs.with_columns(
        relation=pl.when(pl.col("email") | pl.col("email_"))
        .then(None)
        .when((alike & (pl.col("extras") == 0)) | same_telephone())
        .then(SAME)
        .when(alike, pl.col("extras_") > 0)
        .then(pl.when(longer_name).then(ALIAS))
        .when(shorter, ~categories | pl.col("turned_"))
        .then(SHORT)
        .when(pl.col("closeness") >= LEAST_CLOSENESS, ~categories)
        .then(NEAR),
        broader=shorter & categories & ~pl.col("key").str.contains("[0-9]"),
    )


def _abbreviated(text: pl.Series) -> pl.Series:
    words = {f" {word} ": f" {short} " for word, short in _ABBREVIATIONS.items()}
    spaced = " " + text.str.replace_all(r"\b(sainte?)-", "${1} ") + " "
    return spaced.str.replace_many(words | _OPTIONAL_MARKS).str.strip_chars()
