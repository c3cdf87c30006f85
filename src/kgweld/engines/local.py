"""Polars, in this process."""

import narwhals as nw
import polars as pl

from kgweld.engines.engine import Table


class LocalEngine:
    """The default engine."""

    def load(self, frame: pl.DataFrame) -> Table:
        return nw.from_native(frame.lazy())

    def materialise(self, table: Table) -> Table:
        return self.load(self.collect(table))

    def collect(self, table: Table) -> pl.DataFrame:
        native: pl.LazyFrame = table.to_native()
        return native.collect()
