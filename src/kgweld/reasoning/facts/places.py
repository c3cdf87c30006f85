"""Where the asserted triples were read: a file and a line for each statement."""

from collections.abc import Sequence

import polars as pl

from kgweld.reasoning.facts.growing import appended, without
from kgweld.reasoning.facts.store import columns

_KEY = columns(3)


class Places:
    SCHEMA = pl.Schema(dict.fromkeys([*_KEY, "file", "line"], pl.Int32))

    def __init__(self) -> None:
        self._paths: dict[str, int] = {}
        self._rows = self.SCHEMA.to_frame()

    def of(self, triples: pl.DataFrame, paths: Sequence[str]) -> pl.DataFrame:
        """`file` and `line` of each triple, as they are kept here."""
        if not paths:
            return self.SCHEMA.to_frame().select("file", "line").clear(triples.height)
        numbers = [self._paths.setdefault(path, len(self._paths)) for path in paths]
        files = pl.Series(numbers, dtype=pl.Int32).gather(triples["file"])
        return pl.DataFrame({"file": files, "line": triples["line"].cast(pl.Int32)})

    def update(self, added: pl.DataFrame, removed: pl.DataFrame) -> None:
        self._rows = appended(without(self._rows, removed), added.drop_nulls("file"))

    def locate(self, triples: pl.DataFrame) -> pl.DataFrame:
        """Add `path` and `line` to triples of codes, in a row for each place that asserts one."""
        found = triples.join(self._rows, on=_KEY)
        paths = pl.Series(list(self._paths), dtype=pl.String).gather(found["file"])
        return found.with_columns(path=paths).unique().sort("path", "line")
