"""How two numbers, places, dates or lists of people are related. `relations` says in what form."""

import polars as pl

from kgweld.values.people import name_words, split_people
from kgweld.values.relations import CLOSE, LEAST_CLOSENESS, NEAR, PART, ROUNDING, SAME, side_by_side, subset
from kgweld.values.units import MEASURES

# About 200 metres.
_SAME_PLACE_DEGREES = 0.002
# Numbers are half close at so many times their attribute's usual gap, but never beyond that relative gap.
_USUAL_GAPS, _WIDEST_GAP = 2.0, 0.15
# Beyond this, a round number is another number.
_MOST_ROUNDING = 0.05
# The zeros of 50 or 2000 are digits; those of 83000 are rounding.
_ROUND_FROM_DIGITS = 5
_DIALLED = r"^[1-9][0-9]{0,2}-[0-9]{3,}$"
_FLOAT_NOISE = 1e-9
# So many more letters are more than a middle name.
_LETTERS_OF_A_NAME = 16
_DATE_KEY = (
    r"^(?<year>[0-9]{4})?(?:-?-(?<month>[0-9]{2})(?:-(?<day>[0-9]{2}))?)?"
    r"(?:T?(?<clock>[0-9]{2}:[0-9]{2})(?<seconds>:[0-9.]+)?(?<zone>[+-][0-9]{4})?)?$"
)


def compare_numbers(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """`83 million` is a rounding of `83,240,525`, and `399` the same as `$399`."""
    spellings = _describe_numbers(values.select("text", "key", "number").unique(["text", "key"]))
    values = values.join(spellings, on=["text", "key"], how="left", maintain_order="left")
    if "width" not in values:
        values = values.join(usual_widths(values), on="attribute", how="left", maintain_order="left")
    number, other, step = pl.col("number"), pl.col("number_"), pl.col("step")
    gap = (number - other).abs()
    cut_off = (other.abs() > number.abs()) & (gap < step * 0.999) & (step < 1)
    rounds = ((gap <= step * 0.5001) | cut_off) & (step > pl.col("step_"))
    # Rounded in different units, to about the same precision: 8080 m and 26,509 ft.
    ratio = (step / pl.col("step_")).log10().abs()
    other_unit = ratio.is_between(0.001, 0.999) & (gap <= (step + pl.col("step_")) / 2)
    currency, other_currency = pl.col("currency"), pl.col("currency_")
    pairs = side_by_side(values, pairs, "width", "number", "step", "currency", "measure", "dialled")
    relation = (
        pl.when((currency != other_currency) | (pl.col("measure") != pl.col("measure_")))
        .then(None)
        .when(
            ((gap == 0) & currency.is_null() & other_currency.is_not_null()) | (number == pl.col("dialled_"))
        )
        .then(SAME)
        .when(other_unit, gap <= _MOST_ROUNDING * other.abs())
        .then(pl.when(_vaguer_first()).then(CLOSE))
        .when(rounds, gap <= _MOST_ROUNDING * other.abs())
        .then(ROUNDING)
        .when(pl.col("closeness") >= LEAST_CLOSENESS)
        .then(NEAR)
    )
    closeness = (1 / (1 + (_relative_gap(number, other) / pl.col("width")) ** 2)).fill_nan(None)
    return pairs.lazy().with_columns(closeness=closeness).with_columns(relation=relation).collect()


def _describe_numbers(spellings: pl.DataFrame) -> pl.DataFrame:
    """The `step` of the last digit, the `currency`, the `measure` that the text names, and `dialled`.

    That is 1242 for `1-242`, a calling code among the numbers.
    """
    text, key = pl.col("text"), pl.col("key")
    written = pl.when(text.str.contains("[0-9](?::|[^0-9.,]{1,9}[0-9]+ ?[sm'′])")).then(key).otherwise(text)
    digits = (
        written.str.extract(r"[0-9][0-9.,' ]*", 0)
        .str.replace(r"[.,](?:0|0{4,}) ?$", "")
        .str.replace_all("[^0-9]", "")
        .str.strip_chars_start("0")
    )
    significant = (
        pl.when(digits.str.len_bytes() >= _ROUND_FROM_DIGITS)
        .then(digits.str.strip_chars_end("0"))
        .otherwise(digits)
    )
    unit = text.str.extract(r"[0-9] ?([^0-9., ].*)$").str.to_lowercase().str.replace_all("[ .^]", "")
    return spellings.select(
        text,
        key,
        step=(pl.col("number").abs() / significant.cast(pl.Float64, strict=False)).round_sig_figs(6),
        currency=key.str.extract(" (.*)").rank("dense"),
        measure=unit.replace_strict(MEASURES, default=None, return_dtype=pl.String).rank("dense"),
        dialled=key.str.extract(_DIALLED, 0).str.replace("-", "").cast(pl.Float64),
    )


def compare_points(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Two points are close if both their angles are."""
    angles = pl.col("key").str.extract_groups(r"^(?<north>[^,]+),(?<east>[^,]+)$").struct.unnest()
    values = values.select(
        "value", angles.cast(pl.Float64, strict=False), step=1 / pl.col("key").str.len_bytes()
    )
    gap = pl.max_horizontal((pl.col(axis) - pl.col(axis + "_")).abs() for axis in ("north", "east"))
    return side_by_side(values, pairs, "north", "east", "step").with_columns(
        relation=pl.when(gap <= _SAME_PLACE_DEGREES, _vaguer_first()).then(CLOSE), closeness=1.0
    )


def compare_angles(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """As numbers, but two surveys of one place never give quite the same coordinates."""
    pairs = compare_numbers(values, pairs)
    close = (pl.col("number") - pl.col("number_")).abs() <= _SAME_PLACE_DEGREES
    rounds = pl.col("relation").eq_missing("rounding")
    rounded = pairs.filter(rounds).select(value="other", other="value", rounded=True)
    pairs = pairs.join(rounded, on=["value", "other"], how="left").filter(pl.col("rounded").is_null())
    return pairs.with_columns(
        relation=pl.when(rounds | ~close).then("relation").when(_vaguer_first()).then(CLOSE)
    )


def _vaguer_first() -> pl.Expr:
    """True for one of the two orders of a pair."""
    step, other_step = pl.col("step").fill_nan(0), pl.col("step_").fill_nan(0)
    return (step > other_step) | ((step == other_step) & (pl.col("value") < pl.col("other")))


def usual_widths(values: pl.DataFrame) -> pl.DataFrame:
    """By `attribute`, the `width` of gap at which numbers are half close, from how close rivals come."""
    number, item = pl.col("number"), pl.col("item")
    ordered = values.select("attribute", item, number).drop_nulls().sort(item, number)
    gap = pl.when(item == item.shift()).then(_relative_gap(number, number.shift())).fill_nan(None)
    nearest = ordered.with_columns(gap=gap).with_columns(
        gap=pl.min_horizontal("gap", pl.col("gap").shift(-1))
    )
    return nearest.group_by("attribute").agg(
        width=(pl.col("gap").median() * _USUAL_GAPS).clip(_FLOAT_NOISE, _WIDEST_GAP)
    )


def _relative_gap(number: pl.Expr, other: pl.Expr) -> pl.Expr:
    return (number - other).abs() / pl.max_horizontal(number.abs(), other.abs())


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
    return side_by_side(values, pairs, "number", *fields).with_columns(
        relation=pl.when(one_instant | (within & as_fine))
        .then(SAME)
        .when(within | (new_year & pl.col("day_").is_not_null()))
        .then(ROUNDING),
        closeness=1.0,
    )


def compare_people(values: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """`Foster, I.` is the same as `Ian T. Foster`, and part of `Ian Foster and Carl Kesselman`."""
    values = values.join(_describe_people(values), on="value", how="left", maintain_order="left")
    generation = pl.col("text").str.to_lowercase().str.extract(r"\b(jr|sr)\b")
    columns = ("people", "words", "forms", "surnames", "letters", "generation")
    pairs = side_by_side(values.with_columns(generation=generation), pairs, *columns)
    people, others = pl.col("people"), pl.col("people_")
    spelled_within = subset("words", "forms_") & (pl.col("generation") == pl.col("generation_")).fill_null(
        True
    )
    # In a list, the surnames tell who is meant, and Art may be Arthur. Alone, John Smith is not Jane Smith.
    surnames_within = subset("surnames", "words_")
    one_list = (people > 1) & (people == others) & surnames_within
    more_people = (people < others) | (pl.col("letters_") > pl.col("letters") + _LETTERS_OF_A_NAME)
    return pairs.with_columns(
        relation=pl.when(one_list | (spelled_within & ~more_people), subset("surnames_", "words"))
        .then(SAME)
        .when(spelled_within | (surnames_within & more_people))
        .then(PART),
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
