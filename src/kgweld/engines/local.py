"""Polars, in this process."""

from collections.abc import Callable
from typing import Literal

import narwhals as nw
import numpy as np
import polars as pl

from kgweld.engines.engine import Engine, Table


class LocalEngine(Engine):
    """The default engine. `mode` is Polars' own: "in-memory" starts a query sooner, which suits many small ones."""

    def __init__(self, mode: Literal["auto", "in-memory"] = "auto") -> None:
        self._mode = mode

    def load(self, frame: pl.DataFrame) -> Table:
        return nw.from_native(frame.lazy())

    def materialise(self, table: Table) -> Table:
        return self.load(self.collect(table))

    def collect(self, table: Table) -> pl.DataFrame:
        native: pl.LazyFrame = table.to_native()
        return native.collect(engine=self._mode)

    def count(self, table: Table) -> int:
        return self.collect(table).height

    def index(self, table: Table, column: str) -> Callable[[Table], Table]:
        frame = self.collect(table)
        # Each value above its row's number: one sort of integers, several times quicker than an argsort.
        packed = frame[column].to_numpy().astype(np.int64) << 32
        packed |= np.arange(frame.height)
        packed.sort()

        def rows(keys: Table) -> Table:
            wanted = np.unique(self.collect(keys)[column].to_numpy()).astype(np.int64) << 32
            starts, stops = packed.searchsorted(wanted), packed.searchsorted(wanted + (1 << 32))
            lengths = stops - starts
            places = np.repeat(stops - lengths.cumsum(), lengths) + np.arange(lengths.sum())
            return self.load(frame[packed[places].astype(np.uint32)])

        return rows
