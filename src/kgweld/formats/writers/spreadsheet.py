"""CSV files that people open in a spreadsheet, where text must not run as a formula."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO

import polars as pl

# What starts a formula, also in full width and behind blanks that a spreadsheet would skip.
FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r\n])"
NUMBER = r"^[+-]?(?:[0-9]+(?:[.,][0-9]+)*\.?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?%?$"


def inert(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that would run as a formula. Numbers are left alone."""
    return pl.when(_runs(text)).then(pl.lit("'") + text).otherwise(text)


def as_written(text: pl.Expr) -> pl.Expr:
    """Take away the apostrophe that `inert` put."""
    bare = text.str.strip_prefix("'")
    return pl.when(_runs(bare)).then(bare).otherwise(text)


def _runs(text: pl.Expr) -> pl.Expr:
    return text.str.contains(FORMULA) & ~text.str.contains(NUMBER)


def write_spreadsheet(batches: Iterable[pl.DataFrame], path: Path) -> None:
    """Write frames of the same columns as one table, with its header and its text cells escaped."""
    with path.open("wb") as file:
        write_sheet(batches, file)


def write_sheet(batches: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    for number, batch in enumerate(batches):
        if number == 0:
            headers = pl.select(inert(pl.lit(pl.Series(batch.columns)))).transpose()
            headers.write_csv(file, include_header=False)
        cells = (
            pl.nth(i) if dtype.is_numeric() else inert(pl.nth(i)) for i, dtype in enumerate(batch.dtypes)
        )
        batch.select(cell.alias(str(i)) for i, cell in enumerate(cells)).write_csv(
            file, include_header=False, float_scientific=False
        )
