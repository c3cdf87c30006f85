"""How two values with different keys are related.

Each comparator takes `values` (`value`, `item`, `attribute`, `text`, `key`, `number`) and `pairs` of their row numbers
(`left`, `right`). It gives `value`, `other` and a `relation`, or null: the value is the `same` as the other but
less fully spelled, a `rounding` of it, or a `part` of it.
"""

import polars as pl

from kgweld.values.people import name_words, split_people
from kgweld.values.text import plain

_SAME, _ROUNDING, _PART = pl.lit("same"), pl.lit("rounding"), pl.lit("part")
# Beyond this, a round number is another number.
_MOST_ROUNDING = 0.05
# The zeros of 50 or 2000 are digits; those of 83000 are rounding.
_ROUND_FROM_DIGITS = 5
_FLOAT_NOISE = 1e-9
_DATE_KEY = r"^(?<year>[0-9]{4})?(?:-?-(?<month>[0-9]{2})(?:-(?<day>[0-9]{2}))?)?(?:T?(?<clock>[0-9]{2}:[0-9]{2})(?<seconds>:[0-9.]+)?(?<zone>[+-][0-9]{4})?)?$"
# Words that a name is the same without.
_OPTIONAL_WORDS = """the and of inc incorporated corp corporation co company ltd limited llc plc ag sa nv bv gmbh spa ab asa
oyj se kk pty"""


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
    values = values.with_columns(step=pl.col("number").abs() / significant.cast(pl.Float64, strict=False))
    number, other, step = pl.col("number"), pl.col("number_"), pl.col("step")
    gap = (number - other).abs()
    cut_off = (other.abs() > number.abs()) & (gap < step * (1 - _FLOAT_NOISE)) & (step < 1)
    rounds = ((gap <= step * (0.5 + _FLOAT_NOISE)) | cut_off) & (step > pl.col("step_") * 1.01)
    currency, other_currency = pl.col("currency"), pl.col("currency_")
    return _side_by_side(values, pairs, "number", "step", "currency").with_columns(
        relation=pl.when(currency != other_currency)
        .then(None)
        .when(gap == 0, currency.is_null(), other_currency.is_not_null())
        .then(_SAME)
        .when(rounds, gap <= _MOST_ROUNDING * other.abs())
        .then(_ROUNDING)
    )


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
        .then(_ROUNDING)
    )


def compare_people(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """`Foster, I.` is the same as `Ian T. Foster`, and part of `Ian Foster and Carl Kesselman`."""
    names = values.select("value", name=split_people(values["text"])).explode("name")
    names = names.with_columns(words=name_words(names["name"])).filter(pl.col("words").list.len() > 0)
    words = pl.col("words").explode()
    people = names.group_by("value").agg(
        people=pl.len(),
        words=words.unique(),
        forms=pl.concat([words, words.str.head(1)]).unique(),
        surnames=pl.col("words").list.last().unique(),
    )
    generation = pl.col("text").str.to_lowercase().str.extract(r"\b(jr|sr)\b")
    values = values.join(people, on="value", how="left", maintain_order="left").with_columns(
        generation=generation
    )
    pairs = _side_by_side(values, pairs, "people", "words", "forms", "surnames", "generation")
    within = _subset("words", "forms_") & (pl.col("generation") == pl.col("generation_")).fill_null(True)
    return pairs.with_columns(
        relation=pl.when(within, pl.col("people") >= pl.col("people_"), _subset("surnames_", "words"))
        .then(_SAME)
        .when(within)
        .then(_PART)
    )


def compare_texts(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """`Bahamas` is the same as `Bahamas, The`, and `Kennedy Airport` part of `John F. Kennedy Airport`."""
    words = plain(values["text"]).str.replace_all("['’.]", "").str.extract_all(r"[\pL\pM0-9+#]+")
    values = values.with_columns(words=words).with_columns(
        core=pl.col("words").list.set_difference(_OPTIONAL_WORDS.split()),
        # Guinea and Papua New Guinea each stand for other entities too: they are two categories.
        category=pl.len().over("attribute", "key") > 1,
        turned=pl.col("text").str.contains("[,(]"),
    )
    pairs = _side_by_side(values, pairs, "words", "core", "category", "turned")
    within = _subset("words", "words_") & (pl.col("core").list.len() > 0)
    longer = pl.col("words_").list.len() > pl.col("words").list.len()
    return pairs.with_columns(
        relation=pl.when(within, _subset("core_", "core"), longer | pl.col("turned") | pl.col("turned_"))
        .then(_SAME)
        .when(within, longer, ~(pl.col("category") & pl.col("category_")))
        .then(_PART)
    )


def _subset(small: str, large: str) -> pl.Expr:
    return pl.col(small).list.set_difference(pl.col(large)).list.len() == 0
