"""How two values with different keys are related.

Each comparator takes `values` (`value`, `item`, `attribute`, `text`, `key`, `number`) and `pairs` of their
row numbers (`left`, `right`). It gives `value`, `other`, `closeness` (0 to 1) and a `relation`, or null.
The value is the `same` as the other but less fully spelled, a `rounding` of it, a `part` of its list, or
`short` for it; or they are `close` enough to be one reading, or it is a less usual `alias` of it; or they
disagree, but are `near`.
"""

import polars as pl
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from kgweld.values.people import name_words, split_people
from kgweld.values.text import EMAIL, any_of, plain, text_key

RELATION = pl.Enum(["same", "rounding", "part", "short", "close", "alias", "near"])
_SAME, _ROUNDING, _PART, _SHORT, _CLOSE, _ALIAS, _NEAR = (
    pl.lit(name, RELATION) for name in RELATION.categories
)
# About 200 metres.
_SAME_PLACE_DEGREES = 0.002
_LEAST_CLOSENESS = 0.3
# Numbers are half close at so many times their attribute's usual gap, but never beyond that relative gap.
_USUAL_GAPS, _WIDEST_GAP = 2.0, 0.15
# Texts with this share of their letters in common begin to be close.
_TYPING_ERROR = 0.7
_LONGEST_COMPARED = 200
# Beyond this, a round number is another number.
_MOST_ROUNDING = 0.05
# The zeros of 50 or 2000 are digits; those of 83000 are rounding.
_ROUND_FROM_DIGITS = 5
_FLOAT_NOISE = 1e-9
# So many more letters are more than a middle name.
_LETTERS_OF_A_NAME = 16
_DATE_KEY = (
    r"^(?<year>[0-9]{4})?(?:-?-(?<month>[0-9]{2})(?:-(?<day>[0-9]{2}))?)?"
    r"(?:T?(?<clock>[0-9]{2}:[0-9]{2})(?<seconds>:[0-9.]+)?(?<zone>[+-][0-9]{4})?)?$"
)
# Words that a name is the same without, and words that make it another name.
_OPTIONAL_WORDS = """the and of le la les el los las il der die das inc incorporated corp corporation co
company ltd limited llc plc ag sa nv bv gmbh spa ab asa oyj se kk pty"""
_TELLING_WORDS = """new old north south east west northern southern eastern western central upper lower
not non no never without un anti ex former formerly partly partially
vice deputy assistant junior senior jr sr ii iii iv pro max plus mini ultra lite bc bce"""
# A range or a bound is not a longer name for one of its ends.
_RANGE = r"^[0-9.,]{1,4} ?(?:-|to) ?[0-9.,]{1,4}$|^[<>≤≥]"


def _side_by_side(values: pl.DataFrame, pairs: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """The left value's columns, and the right one's with `_` after their names."""
    values = values.select("value", *columns)
    right = values[pairs["right"]].rename(lambda name: "other" if name == "value" else name + "_")
    return values[pairs["left"]].hstack(right)


def compare_numbers(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """`83 million` is a rounding of `83,240,525`, and `399` the same as `$399`."""
    written = (
        pl.when(pl.col("text").str.contains("[0-9](?::|[^0-9.,]{1,9}[0-9]+ ?[sm'′])"))
        .then("key")
        .otherwise("text")
    )
    digits = (
        written.str.extract(r"[0-9][0-9.,' ]*", 0)
        .str.replace(r"[.,](?:0|0{4,}) ?$", "")
        .str.replace_all("[^0-9]", "")
    )
    values = values.with_columns(
        digits=digits.str.strip_chars_start("0"), currency=pl.col("key").str.extract(" (.*)")
    )
    digits = pl.col("digits")
    significant = (
        pl.when(digits.str.len_bytes() >= _ROUND_FROM_DIGITS)
        .then(digits.str.strip_chars_end("0"))
        .otherwise(digits)
    )
    values = values.with_columns(
        step=(pl.col("number").abs() / significant.cast(pl.Float64, strict=False)).round_sig_figs(6)
    )
    number, other, step = pl.col("number"), pl.col("number_"), pl.col("step")
    gap = (number - other).abs()
    cut_off = (other.abs() > number.abs()) & (gap < step * 0.999) & (step < 1)
    rounds = ((gap <= step * 0.5001) | cut_off) & (step > pl.col("step_"))
    # Rounded in different units, to about the same precision: 8080 m and 26,509 ft.
    ratio = (step / pl.col("step_")).log10().abs()
    other_unit = ratio.is_between(0.001, 0.999) & (gap <= (step + pl.col("step_")) / 2)
    currency, other_currency = pl.col("currency"), pl.col("currency_")
    pairs = _side_by_side(values, pairs, "attribute", "number", "step", "currency")
    return _with_closeness(pairs).with_columns(
        relation=pl.when(currency != other_currency)
        .then(None)
        .when(gap == 0, currency.is_null(), other_currency.is_not_null())
        .then(_SAME)
        .when(other_unit, gap <= _MOST_ROUNDING * other.abs())
        .then(pl.when(_vaguer_first()).then(_CLOSE))
        .when(rounds, gap <= _MOST_ROUNDING * other.abs())
        .then(_ROUNDING)
        .when(pl.col("closeness") >= _LEAST_CLOSENESS)
        .then(_NEAR)
    )


def compare_angles(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """As numbers, but two surveys of one place never give quite the same coordinates."""
    pairs = compare_numbers(values, pairs)
    close = (pl.col("number") - pl.col("number_")).abs() <= _SAME_PLACE_DEGREES
    rounds = pl.col("relation").eq_missing("rounding")
    rounded = pairs.filter(rounds).select(value="other", other="value", rounded=True)
    pairs = pairs.join(rounded, on=["value", "other"], how="left").filter(pl.col("rounded").is_null())
    return pairs.with_columns(
        relation=pl.when(rounds | ~close).then("relation").when(_vaguer_first()).then(_CLOSE)
    )


def _vaguer_first() -> pl.Expr:
    """True for one of the two orders of a pair."""
    step, other_step = pl.col("step").fill_nan(0), pl.col("step_").fill_nan(0)
    return (step > other_step) | ((step == other_step) & (pl.col("value") < pl.col("other")))


def _with_closeness(pairs: pl.DataFrame) -> pl.DataFrame:
    """How close two numbers are, against how close an attribute's nearest rivals usually come."""
    number, other = pl.col("number"), pl.col("number_")
    pairs = pairs.with_columns(gap=(number - other).abs() / pl.max_horizontal(number.abs(), other.abs()))
    nearest = pairs.select("value", "attribute", "gap").filter(pl.col("gap").is_finite())
    nearest = nearest.group_by("value").agg(pl.col("attribute").first(), pl.col("gap").min())
    widths = nearest.group_by("attribute").agg(
        (pl.col("gap").median() * _USUAL_GAPS).clip(_FLOAT_NOISE, _WIDEST_GAP)
    )
    width = pl.col("attribute").replace_strict(*widths, default=None, return_dtype=pl.Float64)
    return pairs.with_columns(closeness=(1 / (1 + (pl.col("gap") / width) ** 2)).fill_nan(None))


def compare_dates(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """`8 Dec, 20:12` is the same as `2011-12-08T20:12-05:00`, and `2011` a rounding of it."""
    values = values.with_columns(parts=pl.col("key").str.extract_groups(_DATE_KEY)).unnest("parts")
    fields = ["year", "month", "day", "clock", "seconds", "zone"]
    agrees = {field: pl.col(field).eq_missing(pl.col(field + "_")) for field in fields}
    within = pl.all_horizontal(pl.col(field).is_null() | agrees[field] for field in fields)
    within &= pl.coalesce(fields).is_not_null()
    as_fine = (
        agrees["clock"]
        & agrees["seconds"]
        & (pl.col("clock").is_not_null() | (agrees["day"] & agrees["month"]))
    )
    one_instant = (
        pl.col("zone").is_not_null()
        & pl.col("zone_").is_not_null()
        & ((pl.col("number") - pl.col("number_")).abs() < _FLOAT_NOISE)
    )
    # A year is often stored as its first of January.
    new_year = (
        (pl.col("month") == "01") & (pl.col("day") == "01") & pl.col("clock").is_null() & agrees["year"]
    )
    return _side_by_side(values, pairs, "number", *fields).with_columns(
        relation=pl.when(one_instant | (within & as_fine))
        .then(_SAME)
        .when(within | (new_year & pl.col("day_").is_not_null()))
        .then(_ROUNDING),
        closeness=1.0,
    )


def compare_people(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """`Foster, I.` is the same as `Ian T. Foster`, and part of `Ian Foster and Carl Kesselman`."""
    values = values.join(_describe_people(values), on="value", how="left", maintain_order="left")
    generation = pl.col("text").str.to_lowercase().str.extract(r"\b(jr|sr)\b")
    columns = ("people", "words", "forms", "surnames", "letters", "generation")
    pairs = _side_by_side(values.with_columns(generation=generation), pairs, *columns)
    people, others = pl.col("people"), pl.col("people_")
    spelled_within = _subset("words", "forms_") & (pl.col("generation") == pl.col("generation_")).fill_null(
        True
    )
    # In a list, the surnames tell who is meant, and Art may be Arthur. Alone, John Smith is not Jane Smith.
    surnames_within = _subset("surnames", "words_")
    one_list = (people > 1) & (people == others) & surnames_within
    more_people = (people < others) | (pl.col("letters_") > pl.col("letters") + _LETTERS_OF_A_NAME)
    return pairs.with_columns(
        relation=pl.when(one_list | (spelled_within & ~more_people), _subset("surnames_", "words"))
        .then(_SAME)
        .when(spelled_within | (surnames_within & more_people))
        .then(_PART),
        closeness=1.0,
    )


def _describe_people(values: pl.DataFrame) -> pl.DataFrame:
    """For each value: how many `people`, their `words`, `surnames`, and `forms` (words, also cut short)."""
    names = values.select("value", name=split_people(values["text"])).explode("name")
    names = names.with_columns(words=name_words(names["name"])).filter(pl.col("words").list.len() > 0)
    words = pl.col("words").explode()
    return names.group_by("value").agg(
        people=pl.col("words").list.last().n_unique(),
        words=words.unique(),
        forms=pl.concat([words, *(words.str.head(length) for length in (1, 3, 4, 5))]).unique(),
        surnames=pl.col("words").list.last().unique(),
        letters=words.unique().str.len_chars().sum(),
    )


def compare_texts(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """`Bahamas` is the same as `Bahamas, The`, and `Kennedy Airport` short for `John F. Kennedy Airport`."""
    text = plain(values["text"].str.replace_all(r"(\p{Ll}{3})(\p{Lu}\p{Ll})", "${1}, ${2}"))
    email = text.str.contains(EMAIL)
    text = text.str.replace_all(r"\bl['’]|\*+$", "").str.replace_all(r"(\pL)['’.]", "${1}")
    core = text.str.replace_all(rf"\b{any_of(_OPTIONAL_WORDS.split())}\b|&", " ")
    # A code such as LA or CO is not an optional word.
    core = core.zip_with(core.str.contains(r"\pL{3}|[^\x00-\x7f]"), text)
    values = values.with_columns(words=core.str.extract_all(r"[\pL\pM0-9+#.]+"), core=text_key(core))
    values = values.with_columns(
        pl.col("key").str.head(_LONGEST_COMPARED),
        telling=pl.col("words").list.set_intersection(_TELLING_WORDS.split()).list.len()
        + text.str.contains(_RANGE),
        # Guinea and Guinea-Bissau each stand for other entities too: they are two categories.
        category=pl.len().over("attribute", "key") > 1,
        turned=text.str.contains(r"\pL(?:,| ?\()"),
        initialled=pl.col("text").str.contains(r"\b\p{Lu}\.") & pl.col("text").str.contains(r"\pL{2}"),
        forms=pl.col("words").list.concat(pl.col("words").list.eval(pl.element().str.head(1))),
        email=email,
        dialled=text.str.starts_with("+"),
        extras=text.str.count_matches(r"\pL") - core.str.count_matches(r"\pL"),
    )
    columns = ("key", "words", "forms", "core", "telling", "category", "turned", "initialled", "extras")
    pairs = _side_by_side(values, pairs, *columns, "email", "dialled")
    similarity = cpdist(pairs["key"].to_list(), pairs["key_"].to_list(), scorer=Indel.normalized_similarity)
    pairs = pairs.with_columns(
        closeness=(pl.Series(similarity, dtype=pl.Float64) - _TYPING_ERROR) / (1 - _TYPING_ERROR)
    )
    within = _subset("words", "words_") & (pl.col("words").list.len() > 0)
    longer = pl.col("words_").list.len() > pl.col("words").list.len()
    categories = pl.col("category") & pl.col("category_")
    reordered = within & ~longer & (pl.col("turned") | pl.col("turned_"))
    as_long = pl.col("words").list.len() == pl.col("words_").list.len()
    initials = pl.col("initialled") & as_long & _subset("words", "forms_")
    ungrouped = pl.col("core") == pl.col("core_").str.replace_all(r"([0-9])-", "${1}")
    extras, other_extras = pl.col("extras"), pl.col("extras_")
    longer_name = (extras > other_extras) | ((extras == other_extras) & (pl.col("value") < pl.col("other")))
    alike = (pl.col("core") == pl.col("core_")) | reordered | ungrouped | initials
    return pairs.with_columns(
        relation=pl.when(pl.col("email") | pl.col("email_"))
        .then(None)
        .when((alike & (pl.col("extras") == 0)) | _lacks_country_code())
        .then(_SAME)
        .when(alike, pl.col("extras_") > 0)
        .then(pl.when(longer_name).then(_ALIAS))
        .when(within, longer, ~categories | pl.col("turned_"), pl.col("telling") == pl.col("telling_"))
        .then(_SHORT)
        .when(pl.col("closeness") >= _LEAST_CLOSENESS, ~categories)
        .then(_NEAR)
    )


def _lacks_country_code() -> pl.Expr:
    """`020 7946 0000` beside `+44 20 7946 0000`."""
    national = pl.col("key").str.extract(r"^[0-9]{7,}$", 0)
    country = pl.col("key_").str.strip_suffix(national).str.contains(r"^[0-9]{1,3}$")
    return pl.col("dialled_") & ~pl.col("dialled") & country


def _subset(small: str, large: str) -> pl.Expr:
    return pl.col(small).list.set_difference(pl.col(large)).list.len() == 0
