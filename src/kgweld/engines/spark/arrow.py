"""Polars frames to Spark's rows and back. Several tables travel as one, each with columns of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl
import pyarrow as pa

TABLE = "table"
# Arrow counts a batch's text in 32 bits, and Spark holds a whole batch on its heap.
BATCH_BYTES = 16 << 20
_WIDER: dict[object, pl.DataType] = {
    pl.UInt8: pl.Int16(),
    pl.UInt16: pl.Int32(),
    pl.UInt32: pl.Int64(),
    pl.UInt64: pl.Decimal(20, 0),
    **dict.fromkeys([pl.Enum, pl.Categorical, pl.Null], pl.String()),
}


def carried(dtype: Any) -> Any:
    """The type in which Spark holds a Polars type."""
    if isinstance(dtype, pl.List | pl.Array):
        return pl.List(carried(dtype.inner))
    if isinstance(dtype, pl.Struct):
        return pl.Struct({each.name: carried(each.dtype) for each in dtype.fields})
    return _WIDER.get(dtype.base_type(), dtype)


def to_arrow(frame: pl.DataFrame) -> pa.Table:
    frame = frame.cast({name: carried(dtype) for name, dtype in frame.schema.items()})
    table = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    return table.cast(pa.schema((each.name, _narrow(each.type)) for each in table.schema))


def from_arrow(rows: pa.Table | pa.RecordBatch, types: pl.Schema) -> pl.DataFrame:
    """The columns are taken by their places."""
    return restored(pl.DataFrame(rows.rename_columns(types.names())), types)


def restored(frame: pl.DataFrame, types: pl.Schema) -> pl.DataFrame:
    nulls = [pl.lit(None).alias(name) for name, dtype in types.items() if dtype == pl.Null]
    return frame.with_columns(nulls).cast(types)


def spark_schema(types: pl.Schema) -> Any:
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(to_arrow(types.to_frame()).schema, prefer_timestamp_ntz=True)


def _narrow(dtype: pa.DataType) -> pa.DataType:
    if pa.types.is_large_list(dtype):
        return pa.list_(_narrow(dtype.value_type))
    if pa.types.is_struct(dtype):
        return pa.struct((each.name, _narrow(each.type)) for each in dtype)
    return {pa.large_string(): pa.string(), pa.large_binary(): pa.binary()}.get(dtype, dtype)


@dataclass(frozen=True)
class Bundle:
    """Tables as one. TABLE says which a row is from, and tables share columns of the same type."""

    tables: Sequence[pl.Schema]

    @cached_property
    def names(self) -> list[list[str]]:
        """The shared column that holds each column of each table."""
        return self._layout[1]

    @cached_property
    def types(self) -> pl.Schema:
        return pl.Schema({TABLE: pl.Int32, **self._layout[0]})

    @cached_property
    def _layout(self) -> tuple[dict[str, Any], list[list[str]]]:
        shared: dict[str, Any] = {}
        names = []
        for table in self.tables:
            own: list[str] = []
            for dtype in map(carried, table.dtypes()):
                free = (name for name, held in shared.items() if held == dtype and name not in own)
                own.append(next(free, f"c{len(shared)}"))
                shared[own[-1]] = dtype
            names.append(own)
        return shared, names

    def packed(self, frames: Sequence[pl.DataFrame]) -> Iterator[pa.RecordBatch]:
        for number, (frame, names) in enumerate(zip(frames, self.names, strict=True)):
            if frame.is_empty():
                continue
            own = {TABLE: pl.lit(number), **dict(zip(names, map(pl.nth, range(frame.width)), strict=True))}
            rows = frame.select(own.get(n, pl.lit(None)).cast(t).alias(n) for n, t in self.types.items())
            step = max(1, int(rows.height * BATCH_BYTES // max(rows.estimated_size(), 1)))
            for piece in rows.iter_slices(step):
                yield from to_arrow(piece).combine_chunks().to_batches()

    def unpacked(self, rows: pl.DataFrame) -> list[pl.DataFrame]:
        return [self.own(rows.filter(pl.col(TABLE) == number), number) for number in range(len(self.tables))]

    def own(self, rows: pl.DataFrame, number: int) -> pl.DataFrame:
        """Shared columns as those of one table."""
        types, frame = self.tables[number], rows.select(self.names[number])
        frame.columns = types.names()
        return restored(frame, types)
