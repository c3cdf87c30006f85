"""The rows that only add up other rows. A word is not enough to tell: Total is also a company."""

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.tables.headers import SAMPLE_ROWS

_WORD = (
    r"(?:grand |sub-?)?(?:totals?|sum|(?:zwischen)?summe|gesamt(?:ergebnis)?|totale|totaal|合计|合計|итого)"
)
_BARE = rf"(?i)^\s*{_WORD}:?\s*$"
_LABEL = rf"(?i)^\s*{_WORD}(?:$|[ :])| total\s*$"
# A total's label stands in one of the first columns.
LABEL_COLUMNS = 3
# Rounded figures add up to nearly their total.
TOLERANCE = 0.005
# The share of labelled rows that must add up the rows before them, for those to be subtotals.
MIN_SUBTOTALS = 0.8


def find_totals(table: pl.DataFrame, file: File) -> pl.Series:
    """Whether each row is a total above or below all others, or one of a series of subtotals."""
    label = table.select(pl.coalesce(table.columns[:LABEL_COLUMNS])).to_series()
    place = pl.int_range(table.height, eager=True)
    is_labelled = label.str.contains(_LABEL).fill_null(False)
    has_no_name = table.to_series().is_null()
    is_sum = is_labelled | (has_no_name & (place == table.height - 1) & (has_no_name.sum() == 1))
    if not is_sum.any():
        return is_sum
    # Beside its label, a total holds only numbers.
    point, comma = _readings(pl.all())
    words = table.filter(is_sum).select(
        pl.sum_horizontal(pl.all().is_not_null() & point.is_null() & comma.is_null())
    )
    is_sum = is_sum.scatter(
        is_sum.arg_true(), words.to_series() == is_labelled.filter(is_sum).cast(pl.UInt32)
    )
    is_sum &= is_sum.sum() < table.height
    used = [column.name for column in table.filter(is_sum) if column.count()]
    if not used:
        return is_sum
    numbers = table.select(
        reading.alias(f"{name} {way}") for name in used for way, reading in enumerate(_readings(pl.col(name)))
    )
    has_numbers = table.head(SAMPLE_ROWS).select(pl.any_horizontal(point.is_not_null().any())).item()
    is_bare, before = label.str.contains(_BARE).fill_null(False), (~is_sum).cum_sum()
    # Of a stretch of a file, the other stretches add to the sum.
    some, every = _adds_up(numbers, is_sum, pl.lit(0), at_least=bool(file.offset) or not file.is_last)
    # One sum may be chance, and a row of totals may hold a mean. Only the bare word settles that.
    is_all = some & (is_bare | (every & (before[-1] > 1)))
    is_blank = is_bare & has_numbers & numbers.select(pl.all_horizontal(pl.all().is_null())).to_series()
    is_last = (before == before[-1]) & file.is_last & (is_all | is_blank)
    is_grand: pl.Series = is_sum & (is_last | ((before == 0) & (not file.offset) & is_all & (before[-1] > 1)))
    return is_grand | _subtotals(numbers, is_sum, is_sum & is_labelled & ~is_grand, file)


def _subtotals(numbers: pl.DataFrame, is_sum: pl.Series, others: pl.Series, file: File) -> pl.Series:
    run = is_sum.cum_sum().shift(fill_value=0)
    found = others & (_adds_up(numbers, is_sum, pl.lit(run))[0] | ((run == 0) & bool(file.offset)))
    # A run of one row only repeats a number, as "Total Recall" may the year of the film before it.
    is_long = (found & (run == run.shift(2)).fill_null(False)).any()
    return found & (is_long and found.sum() >= max(2, MIN_SUBTOTALS * int(others.sum())))


def _adds_up(
    numbers: pl.DataFrame, is_sum: pl.Series, run: pl.Expr, *, at_least: bool = False
) -> tuple[pl.Series, pl.Series]:
    """Whether some, and whether all, numbers of a row are their column's sum over the rest of its run."""
    total = pl.when(~pl.col("is_sum")).then(pl.col(numbers.columns)).sum().over("run")
    number = pl.col(numbers.columns)
    fits = number.abs() >= total.abs() if at_least else (number - total).abs() <= TOLERANCE * total.abs()
    rows = numbers.with_columns(is_sum=is_sum, run=run)
    some = rows.select(pl.any_horizontal(fits & (total != 0))).to_series().fill_null(False)
    # Each column stands twice, in its two readings.
    readings = zip(numbers.columns[::2], numbers.columns[1::2], strict=True)
    every = pl.all_horizontal(pl.max_horizontal(both).fill_null(True) for both in readings)
    return some, rows.select(fits).select(every).to_series()


def _readings(cell: pl.Expr) -> list[pl.Expr]:
    """As a number with a decimal point, and with a decimal comma."""
    bare = cell.str.replace_all(r"[\s'$€£%]", "")
    comma = bare.str.replace_all(".", "", literal=True).str.replace(",", ".")
    return [text.cast(pl.Float64, strict=False) for text in (bare.str.replace_all(",", ""), comma)]
