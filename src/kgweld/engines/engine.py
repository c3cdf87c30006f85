"""What relational logic needs from a back end beyond Narwhals."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import narwhals as nw
import polars as pl

Table: TypeAlias = nw.LazyFrame[Any]


class Engine(Protocol):
    """Holds tables of integers and floats. Their rows have no order."""

    # A join of more rows is made in turns, each cleared of its repeats.
    join_rows: int = 10_000_000
    # The most rows that may be brought back to be looked at.
    sample_rows: int = 2**31 - 1

    def load(self, frame: pl.DataFrame) -> Table:
        """Hand a frame to the back end."""

    def materialise(self, table: Table) -> Table:
        """Compute a table and keep it there, so that a loop's plan does not grow."""

    def collect(self, table: Table) -> pl.DataFrame:
        """Bring a table back."""

    def count(self, table: Table) -> int:
        """The number of rows of a materialised table."""
        return int(self.collect(table.select(nw.len())).item())

    def distinct(self, table: Table, known: Table | None = None) -> Table:
        """Materialise the distinct rows of a table, less those of `known`, which has the same columns."""
        table = table.unique()
        on = table.collect_schema().names()
        return self.materialise(table if known is None else table.join(known, on=on, how="anti"))

    def index(self, table: Table, column: str) -> Callable[[Table], Table]:
        """Prepare a materialised table for look-ups of the rows whose Int32 `column` is in a few keys."""
        return lambda keys: table.join(keys, on=column, how="semi")
