"""What a finished run offers in Python: other libraries' objects, and a view for notebooks."""

from functools import cached_property
from typing import Any

import polars as pl

from kgweld.formats.writers.notebook import MOST_ROWS, Shown
from kgweld.run.export.finished import ASSERTED, Finished


class Convertible(Shown):
    """A base for the results that hold a whole run."""

    _shown = ("entities", "conflicts", "clusters")

    @property
    def _finished(self) -> Finished:
        raise NotImplementedError

    def _table(self, name: str) -> pl.DataFrame:
        with self._finished.reading():
            return self._finished[name].collect()

    @cached_property
    def entities(self) -> pl.DataFrame:
        """One golden record for each entity."""
        return self._table("entities")

    @cached_property
    def facts(self) -> pl.DataFrame:
        """Every input statement, with its status and where it came from."""
        return self._table("facts")

    def to_polars(self, table: str = "entities", *, graph: str = ASSERTED) -> pl.DataFrame:
        """A table as `export` writes it to Parquet.

        Args:
            table: `entities`, `edges`, `triples`, `clusters`, `conflicts`, `facts` or `pairs`.
            graph: for `triples`, which facts: `asserted`, `inferred` or `extracted`.
        """
        from kgweld.run.export.tables import table_batches

        with (run := self._finished).reading():
            return pl.concat(table_batches(run, table, graph))

    def to_pandas(self, table: str = "entities", *, graph: str = ASSERTED) -> Any:
        """The same as a pandas frame."""
        from kgweld.run.export.objects import as_pandas

        return as_pandas(self.to_polars(table, graph=graph))

    def to_networkx(self) -> Any:
        """A MultiDiGraph of the entities, with their values as attributes and their links as edges."""
        from kgweld.run.export.objects import as_networkx

        with (run := self._finished).reading():
            return as_networkx(run)

    def to_rdflib(self, *, graph: str = ASSERTED, provenance: bool = False) -> Any:
        """An rdflib Graph of one kind of fact, or with `provenance` the Dataset that N-Quads would hold."""
        from kgweld.run.export.objects import as_rdflib

        with (run := self._finished).reading():
            return as_rdflib(run, graph, provenance=provenance)

    def _start_of(self, name: str) -> tuple[pl.DataFrame, int]:
        table = self._finished[name]
        return table.head(MOST_ROWS).collect(), table.select(pl.len()).collect().item()
