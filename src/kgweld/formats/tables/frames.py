"""Typed tables (Parquet, Polars, pandas) as text, and rdflib graphs as N-Quads."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.tables.headers import distinct_names
from kgweld.formats.tables.shapes import LINE, filled

# Floats are whole numbers exactly up to here.
MAX_EXACT_FLOAT = 2**53


def library_of(thing: Any) -> set[str]:
    """The packages that define an object's class and its bases. This spares importing them."""
    return {cls.__module__.partition(".")[0] for cls in type(thing).__mro__}


def read_parquet(file: File) -> pl.DataFrame:
    with parquet_errors(file):
        return pl.read_parquet(io.BytesIO(file.content()))


@contextmanager
def parquet_errors(file: File) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise file.error(f"cannot be read as Parquet: {error}.", "Check that the file is whole.") from None


def as_polars(frame: Any) -> pl.DataFrame:
    """A Polars or pandas frame. Polars' own conversion from pandas would need pyarrow."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns = []
    for name, (_, column) in zip(distinct_names([str(n) for n in frame.columns]), frame.items(), strict=True):
        if column.dtype.kind in "iufb" and "numpy" in library_of(column.dtype):
            columns.append(pl.Series(name, column.to_numpy()))
            continue
        values = column.astype(object).where(column.notna(), None).tolist()
        try:
            series = pl.Series(name, values)
        except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
            series = None
        if series is None or series.dtype == pl.Object:
            series = pl.Series(name, [None if value is None else str(value) for value in values], pl.String)
        columns.append(series)
    return pl.DataFrame(columns)


def as_text(frame: pl.DataFrame, plain: Sequence[bool] | None = None) -> pl.DataFrame:
    """Every flat column as text, and the row's number as LINE. Nested columns stay as they are.

    For a stretch of a table, `plain` says of each whole column whether it `is_plain`.
    """
    each = zip(frame, plain or map(is_plain, frame), distinct_names(frame.columns), strict=True)
    columns = [_text(column, simple).alias(name) for column, simple, name in each]
    return pl.DataFrame([*columns, pl.int_range(1, frame.height + 1, dtype=pl.Int32, eager=True).alias(LINE)])


def is_nested(frame: pl.DataFrame) -> bool:
    return any(dtype.is_nested() for dtype in frame.dtypes)


def digest(frame: pl.DataFrame) -> str:
    text = frame.write_ndjson() if is_nested(frame) else frame.write_csv()
    return hashlib.sha256(text.encode()).hexdigest()


def is_plain(column: pl.Series) -> bool:
    """Whether floats are all whole numbers, times all dates, and bytes all text."""
    if column.dtype.is_float():
        # pandas turns a column of integers into floats as soon as one is missing.
        column = column.fill_nan(None)
        return ((column == column.round()) & (column.abs() < MAX_EXACT_FLOAT)).all()
    if column.dtype == pl.Datetime:
        return (column == column.dt.truncate("1d")).all()
    if column.dtype == pl.Binary:
        try:
            column.cast(pl.String)
        except pl.exceptions.PolarsError:
            return False
    return True


def _text(column: pl.Series, plain: bool) -> pl.Series:
    if column.dtype.is_nested():
        return column
    if column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.Int64 if plain else column.dtype)
    elif column.dtype == pl.Datetime:
        column = (
            column.dt.date()
            if plain
            else column.dt.to_string("iso:strict").str.replace(r"\.0+($|[+-])", "$1")
        )
    elif column.dtype in (pl.Duration, pl.Time):
        column = column.dt.to_string("iso")
    elif column.dtype == pl.Binary and not plain:
        column = column.bin.encode("hex")
    elif column.dtype == pl.Object:
        column = pl.Series([None if value is None else str(value) for value in column], dtype=pl.String)
    return pl.select(filled(pl.lit(column.cast(pl.String)))).to_series()


def nquads_of(graph: Any) -> bytes:
    """An rdflib graph's statements, sorted, as it keeps them in no order."""
    text = graph.serialize(format="nquads" if graph.context_aware else "nt")
    return "\n".join(
        sorted(line.removesuffix(" .").rstrip() + " ." for line in text.split("\n") if line)
    ).encode()
