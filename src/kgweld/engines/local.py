"""Polars, in this process."""

from collections.abc import Callable
from typing import Literal
from weakref import finalize

import narwhals as nw
import numpy as np
import polars as pl

from kgweld.engines.engine import Engine, Table
from kgweld.engines.packing import sorted_difference


class LocalEngine(Engine):
    """The default engine. Polars' `mode` "in-memory" starts a query sooner, which suits many small ones."""

    def __init__(self, mode: Literal["auto", "in-memory"] = "auto") -> None:
        self._mode = mode
        # Even a query that does nothing takes a while, so a loaded table's frame is kept at hand.
        self._frames = dict[int, pl.DataFrame]()

    def load(self, frame: pl.DataFrame) -> Table:
        table = nw.from_native(frame.lazy())
        self._frames[id(table)] = frame
        finalize(table, self._frames.pop, id(table))
        return table

    def materialise(self, table: Table) -> Table:
        return self.load(self.collect(table))

    def collect(self, table: Table) -> pl.DataFrame:
        native: pl.LazyFrame = table.to_native()
        return (
            self._frames[id(table)].clone()
            if id(table) in self._frames
            else native.collect(engine=self._mode)
        )

    def count(self, table: Table) -> int:
        return self.collect(table).height

    def distinct(self, table: Table, known: Table | None = None) -> Table:
        rows = self.collect(table)
        found = sorted_difference(rows, None if known is None else self.collect(known))
        return super().distinct(self.load(rows), known) if found is None else self.load(found)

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
