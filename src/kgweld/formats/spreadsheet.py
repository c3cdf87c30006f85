"""CSV files that people open in a spreadsheet, where text must not run as a formula."""

from pathlib import Path

import polars as pl

# What starts a formula, also in full width and behind blanks that a spreadsheet would skip.
FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r\n])"
NUMBER = r"^[+-]?(?:[0-9]+(?:[.,][0-9]+)*\.?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?%?$"


def inert(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that would run as a formula. Numbers are left alone."""
    runs = text.str.contains(FORMULA) & ~text.str.contains(NUMBER)
    return pl.when(runs).then(pl.lit("'") + text).otherwise(text)


def write_spreadsheet(frame: pl.DataFrame, path: Path) -> None:
    """Write `frame` with its header and its text cells escaped."""
    headers = pl.DataFrame({"header": frame.columns}).select(inert(pl.col("header"))).to_series()
    cells = (
        inert(pl.nth(index).cast(pl.String)) if not dtype.is_numeric() else pl.nth(index)
        for index, dtype in enumerate(frame.dtypes)
    )
    escaped = frame.lazy().select(cell.alias(header) for cell, header in zip(cells, headers, strict=True))
    escaped.sink_csv(path, float_scientific=False)
