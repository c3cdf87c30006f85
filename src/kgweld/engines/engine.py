"""What relational logic needs from a back end beyond Narwhals."""

from typing import Any, Protocol, TypeAlias

import narwhals as nw
import polars as pl

Table: TypeAlias = nw.LazyFrame[Any]


class Engine(Protocol):
    """Holds tables of integers and floats. Their rows have no order."""

    def load(self, frame: pl.DataFrame) -> Table:
        """Hand a frame to the back end."""

    def materialise(self, table: Table) -> Table:
        """Compute a table and keep it there, so that a loop's plan does not grow."""

    def collect(self, table: Table) -> pl.DataFrame:
        """Bring a table back."""
