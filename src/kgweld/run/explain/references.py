"""What an id that a user typed may stand for."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

import polars as pl


def reference(prefix: str = "") -> pl.Expr:
    """`SOURCE:ID`, which names one record."""
    return pl.col(f"{prefix}source") + ":" + pl.col(f"{prefix}id")


@dataclass(frozen=True)
class Typed:
    """An entity's id or IRI, or a record's `SOURCE:ID`, id or IRI. `namespace` starts each entity's IRI."""

    given: str
    namespace: str

    @property
    def entity(self) -> str:
        """The entity's id, if it is one."""
        return self._bare.removeprefix(self.namespace)

    @property
    def ids(self) -> list[str]:
        """Every id that its record could have. A source's name may hold colons too."""
        after_colons = (self._bare[at + 1 :] for at, mark in enumerate(self._bare) if mark == ":")
        return [self.given, self._bare, self._row[1], *after_colons]

    def readings(self, records: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """The rows of clusters.csv that it names, for each way to read it that names any, the best first."""
        source, row = self._row
        conditions = (
            pl.col("entity") == self.entity,
            reference() == self._bare,
            pl.col("id").is_in([self.given, self._bare]),
            (pl.col("source") == source) & (pl.col("id") == row),
        )
        return (
            found for condition in conditions if records.height if (found := records.filter(condition)).height
        )

    @property
    def _bare(self) -> str:
        return self.given[1:-1] if self.given.startswith("<") and self.given.endswith(">") else self.given

    @property
    def _row(self) -> tuple[str, str]:
        source, _, row = self._bare.removeprefix(self.namespace.removesuffix("entity/")).partition("/")
        return unquote(source), unquote(row)
