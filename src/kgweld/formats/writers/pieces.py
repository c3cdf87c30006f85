"""Writing nested text from flat rows: each row's piece opens and closes what starts and ends with it."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

import polars as pl


def starts(*columns: str) -> pl.Expr:
    """Whether a row is the first of a stretch that agrees in these columns."""
    return pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift(1)) for name in columns)


def ends(*columns: str) -> pl.Expr:
    return pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift(-1)) for name in columns)


def piece(condition: pl.Expr, *parts: str | pl.Expr) -> pl.Expr:
    """These parts where the condition holds. Text is itself, not the name of a column."""
    return pl.when(condition).then(joined(*parts))


def joined(*parts: str | pl.Expr) -> pl.Expr:
    return pl.concat_str((pl.lit(p) if isinstance(p, str) else p for p in parts), ignore_nulls=True)


def write_pieces(rows: pl.DataFrame, file: BinaryIO, *parts: str | pl.Expr) -> None:
    text = rows.lazy().select(joined(*parts).alias("text")).collect(engine="in-memory")
    text.write_csv(file, include_header=False, quote_style="never", line_terminator="")


def unbroken(batches: Iterable[pl.DataFrame], column: str) -> Iterator[pl.DataFrame]:
    """The same rows, in batches that never part neighbours that agree in `column`."""
    held = None
    for batch in batches:
        rows = batch if held is None else pl.concat([held, batch])
        if rows.height:
            last = int(rows.select(starts(column).arg_true().max()).item())
            held = rows.slice(last)
            if last:
                yield rows.head(last)
    if held is not None:
        yield held
