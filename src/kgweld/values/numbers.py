"""Numbers with decimal commas, fractions, scale words, units and currencies."""

import polars as pl

from kgweld.values.dialect import commonest, settle
from kgweld.values.text import any_of
from kgweld.values.units import CENTURY_PIVOT, CURRENCIES, MEASURES, SCALE_LETTERS, SCALES, UNITS, YEAR

PLAIN_NUMBER = r"^[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?$"
# A float holds no more decimal digits than this.
EXACT_DIGITS = 15
# Converting a unit disturbs the last digits.
_CONVERTED_DIGITS = 12
# Units are looked up in lower case, where mW is MW.
_MILLI_OVER_MEGA = 1e-9

_DIGITS = r"(?:[0-9]{1,3}(?:[,.' ’][0-9]{3}|,[0-9]{2},[0-9]{3})+(?:[.,][0-9]+)?|[0-9]*[.,]?[0-9]+)"
_PARTS = (
    r"^(?:~|≈|ca?\.|about|approx\.?|approximately|circa)? ?(?<open>\()?(?<sign>[+-])? ?"
    rf"(?<money>{any_of(CURRENCIES)})? ?(?<minus>-)?"
    r"(?:(?:(?<whole>[0-9]+) )?(?<over>[1-9])[/⁄](?<under>[2348]|16)|"
    rf"(?<digits>{_DIGITS})(?<exponent>e[+-]?[0-9]+)?(?:[.,]-?|(?<trailing>-))?)"
    r" ?(?<suffix>[^0-9()\[\-.,:][^()\[]*?)?\)?(?: ?[(\[].*[)\]])?$"
)
_UNIT_NAMES = [name for name in UNITS if name != YEAR]
_SUFFIX = rf"^(?<scale>{any_of([*SCALES, *SCALE_LETTERS])})?(?<name>{any_of(_UNIT_NAMES)})?$"
_FEET_AND_INCHES = r"""^([0-9]) ?(?:'|′|ft|feet) ?([0-9]{1,2}(?:\.[0-9]+)?) ?(?:"|′′|''|in|inches)?$"""
_BOTH_WAYS = r"^[1-9][0-9]{0,2}[.,][0-9]{3}$"


def number_key(number: pl.Expr) -> pl.Expr:
    """The key of a number: its shortest spelling."""
    return pl.when(number == 0).then(pl.lit("0")).otherwise(number.cast(pl.String).str.strip_suffix(".0"))


def converted(number: pl.Expr) -> pl.Expr:
    """A number that was multiplied by a factor, without the noise of doing so."""
    return number.round_sig_figs(_CONVERTED_DIGITS)


def parse_numbers(cells: pl.DataFrame) -> pl.DataFrame:
    """Add `key` and `number` (in base units), and fill `decimal` and `unit`. Keeps the order of rows."""
    if YEAR in cells["unit"]:
        cells = cells.with_columns(lowered=_with_century(pl.col("lowered")))
    cells = _with_units(_with_amounts(_split(cells)))
    amount, unit = pl.col("amount"), pl.col("cell_unit")
    factor = unit.replace_strict({name: u.factor for name, u in UNITS.items()}, default=1.0) * pl.col("power")
    offset = unit.replace_strict({name: u.offset for name, u in UNITS.items()}, default=0.0)
    number = pl.when(factor == 1, offset == 0).then(amount).otherwise(converted(amount * factor + offset))
    cells = cells.with_columns(number=pl.when(pl.col("understood"), number.is_finite()).then(number))
    digits = pl.col("digits").str.strip_chars_start("0")
    too_long = pl.when(digits.str.len_bytes() > EXACT_DIGITS, pl.col("lowered") == pl.col("digits")).then(
        digits
    )
    key = pl.coalesce(too_long.str.extract(r"^[0-9]+$", 0), number_key(pl.col("number")))
    currency = unit.replace_strict({name: f" {code}" for name, code in CURRENCIES.items()}, default="")
    return cells.with_columns(key=key + currency + _odd_measure(cells))


def _odd_measure(cells: pl.DataFrame) -> pl.Expr:
    """What a key needs after it to tell `5 kg` from the `5 m` that are usual in its group."""
    measure = pl.col("cell_unit").replace_strict(MEASURES, default=None, return_dtype=pl.String)
    measures = cells.select("group", measure=measure).drop_nulls()
    if measures["measure"].n_unique() < 2:
        return pl.lit("")
    usual = pl.col("group").replace_strict(*commonest(measures, "group", "measure"), default=None)
    return pl.when(measure != usual).then(" " + measure).otherwise(pl.lit(""))


def _with_century(text: pl.Expr) -> pl.Expr:
    short = pl.when(pl.col("unit") == YEAR).then(text).str.extract(r"^['’]?([0-9]{2})$")
    century = pl.when(short.cast(pl.Int32) < CENTURY_PIVOT).then(pl.lit("20")).otherwise(pl.lit("19"))
    return (century + short).fill_null(text)


def _split(cells: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("lowered")
    cells = cells.with_columns(simple=text.str.contains(r"^-?[0-9]+(?:\.[0-9]+)?$"))
    height = pl.when(~pl.col("simple")).then(text).str.extract_groups(_FEET_AND_INCHES).struct
    inches = height.field("1").cast(pl.Float64) * 12 + height.field("2").cast(pl.Float64)
    rest = pl.when(~pl.col("simple")).then(pl.coalesce(inches.cast(pl.String) + " in", text))
    cells = cells.with_columns(rest.str.extract_groups(_PARTS).alias("parts")).unnest("parts")
    return cells.with_columns(
        digits=pl.when("simple").then(text.str.strip_prefix("-")).otherwise("digits"),
        # Accountants put a loss in brackets, or its sign last.
        negative=text.str.starts_with("-")
        | pl.coalesce("minus", "trailing", "open").is_not_null()
        | pl.col("sign").eq_missing("-"),
    )


def _with_amounts(cells: pl.DataFrame) -> pl.DataFrame:
    digits = pl.col("digits")
    unclear = digits.str.contains(_BOTH_WAYS) & ~pl.col("typed")
    says = (
        pl.when(unclear | pl.col("typed"))
        .then(None)
        .when(digits.str.contains(r"^[^,]*,[0-9]+$|^[^,]*\.[^,]*\.[^,]*$"))
        .then(pl.lit(","))
        .when(digits.str.contains(r"[.,]"))
        .then(pl.lit("."))
    )
    cells = settle(cells, "decimal", says, unclear, pl.lit("."))
    # A cell that can be read only one way is read that way, whatever its column does.
    comma = (pl.coalesce("says", "decimal") == ",") & ~pl.col("typed")
    with_comma = (
        pl.when(comma).then(digits).str.replace_all(r"[.' ’]", "").str.replace(",", ".", literal=True)
    )
    with_point = pl.when(~pl.col("simple")).then(digits).str.replace_all(r"[,' ’]", "")
    written = pl.coalesce(with_comma, with_point, digits) + pl.col("exponent").fill_null("")
    whole, over, under = (pl.col(name).cast(pl.Float64) for name in ("whole", "over", "under"))
    amount = pl.coalesce(written.cast(pl.Float64, strict=False), whole.fill_null(0) + over / under)
    return cells.with_columns(amount=pl.when("negative").then(-amount).otherwise(amount))


def _with_units(cells: pl.DataFrame) -> pl.DataFrame:
    suffix = pl.col("suffix")
    cells = cells.with_columns(suffix.str.replace_all(r"[ .^]", ""))
    cells = cells.with_columns(suffix.str.extract_groups(_SUFFIX).alias("parts")).unnest("parts")
    capital = pl.when(suffix == "m").then("item").str.contains("M", literal=True)
    among_scales = suffix.is_in(list(SCALES)).any().over("column")
    letter_scales = pl.col("money").is_not_null() | ((suffix == "m") & (capital | among_scales))
    is_unit = suffix.is_in(_UNIT_NAMES) & ~(suffix.is_in(list(SCALE_LETTERS)) & letter_scales)
    scale = pl.when(~is_unit).then("scale").replace_strict(SCALES | SCALE_LETTERS, default=1.0)
    milli = pl.when(suffix.is_in(["mw", "mwh"])).then("item").str.contains("mW", literal=True)
    cells = cells.with_columns(
        cell_unit=pl.coalesce("money", pl.when(is_unit).then(suffix).otherwise("name")),
        power=pl.when(milli).then(_MILLI_OVER_MEGA).otherwise(scale),
    )
    # A word that is no unit, but follows most of the column's numbers, names what is counted.
    noun = (suffix.str.len_chars() > 2) & (pl.len().over("column", "suffix") * 2 > pl.len().over("column"))
    noun &= pl.len().over("column", "suffix") > 2
    known = suffix.is_null() | pl.coalesce("scale", "name").is_not_null()
    usual = pl.col("column").replace_strict(
        *commonest(cells.select("column", "cell_unit"), "column", "cell_unit"),
        default=None,
        return_dtype=pl.String,
    )
    # One stray unit says nothing of the bare numbers around it.
    mostly_named = pl.col("cell_unit").is_not_null().mean().over("column") >= 0.5
    cells = cells.with_columns(
        pl.col("unit").fill_null(pl.when(mostly_named).then(usual)), understood=known | noun
    )
    return cells.with_columns(pl.col("cell_unit").fill_null(pl.col("unit")))
