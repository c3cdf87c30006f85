"""Sources that were left out of a run, on any engine. Their entities' ids wait for them.

Only digests are kept: of each record's id and, since rows may be numbered anew meanwhile, of one value that
tells a numbered row from the others.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import narwhals as nw
import polars as pl

from kgweld.engines import Engine, Table, union
from kgweld.engines.parted import BatchTask, Types
from kgweld.graph.model import CLASS, LINK
from kgweld.run.decisions.model import erased
from kgweld.run.identity.tracing import LEAST_SHARED, ROW_NUMBER
from kgweld.values import ValueKind

# Its name in a run's state.
ABSENT = "absent"
ABSENT_SCHEMA = pl.Schema(dict.fromkeys(("entity", "source", "name", "mark"), pl.String))
_NAME = ["source", "id"]


@dataclass(frozen=True)
class Absence:
    """waiting: the last run's ABSENT table. sources: this run's."""

    engine: Engine
    each_batch: Callable[[BatchTask, Table, Types], Table]
    waiting: Table
    sources: Collection[str]

    def after(self, old: Table, facts: Callable[[], Table | None]) -> Table:
        """This run's ABSENT table. `old` has `entity`, `source`, `id` and the `record` that it now is."""
        still = self.waiting.filter(~self._is_here)
        gone = old.filter(~self._is_here)
        renamed = gone.drop_nulls("record").select("source").unique()
        gone = self.engine.materialise(gone.join(renamed, on="source", how="anti").select("entity", *_NAME))
        if not self.engine.count(gone):
            return still
        if (said := facts()) is None:
            marked = gone.with_columns(text=nw.lit(None, nw.String))
        else:
            said = said.filter(~nw.col("kind").is_in([LINK, CLASS, ValueKind.COUNTER.value]))
            said = said.select(*_NAME, text="source_value").join(gone, on=_NAME, how="semi")
            telling = _telling(said.unique(), "text").group_by(_NAME).agg(nw.col("text").max())
            marked = gone.join(telling, on=_NAME, how="left")
        return union([still, self.each_batch(_as_digests, marked, ABSENT_SCHEMA)])

    def returned(self, retired: Table, records: Table, said: Callable[[], Table]) -> Table | None:
        """`record` and the `entity` that it was in, where that id was removed with its source.

        records: `record`, `source` and `id`. said: `record` and the `text` of each of its values.
        """
        back = self.engine.materialise(self.waiting.filter(self._is_here))
        if not self.engine.count(back):
            return None
        records = records.join(back.select("source").unique(), on="source")
        named = back.join(self._digests(records, "id", "name"), on=["source", "name"])
        marks = back.drop_nulls("mark")
        values = records.join(marks.select("source").unique(), on="source").join(said(), on="record")
        values = self.engine.materialise(self._digests(values, "text", "mark").unique())
        found = self.engine.materialise(marks.join(_telling(values, "mark"), on=["source", "mark"]))
        stayed = named.join(values, on=["source", "mark", "record"], how="semi").select("source", "name")
        moved = found.join(stayed, on=["source", "name"], how="anti")
        shares = marks.join(stayed.with_columns(stayed=nw.lit(1.0)), on=["source", "name"], how="left")
        shares = shares.with_columns(nw.col("stayed").fill_null(0.0))
        shares = shares.group_by("source").agg(nw.col("stayed").mean())
        strange = shares.filter(nw.col("stayed") < LEAST_SHARED)
        renumbered = union([moved.select("source"), strange.select("source")]).unique()
        known = [
            named.join(renumbered, on="source", how="anti").select("record", "entity"),
            found.join(renumbered, on="source").select("record", "entity"),
        ]
        removed = retired.filter(nw.col("new").is_null()).select(entity="old")
        one_each = union(known).group_by("record").agg(nw.col("entity").min())
        return self.engine.materialise(one_each.join(removed, on="entity", how="semi"))

    @property
    def _is_here(self) -> nw.Expr:
        return nw.col("source").is_in(sorted(self.sources))

    def _digests(self, table: Table, column: str, name: str) -> Table:
        types = {"record": pl.Int32, "source": pl.String, name: pl.String}
        return self.each_batch(
            lambda rows: rows.select("record", "source", _digest(pl.col(column)).alias(name)), table, types
        )


def _telling(said: Table, value: str) -> Table:
    """The rows whose value no other record of their source has."""
    counts = said.group_by("source", value).agg(records=nw.len())
    return said.join(counts.filter(nw.col("records") == 1), on=["source", value], how="semi")


def _as_digests(rows: pl.DataFrame) -> pl.DataFrame:
    mark = pl.when(pl.col("id").str.contains(ROW_NUMBER)).then("text")
    return rows.select("entity", "source", name=_digest(pl.col("id")), mark=_digest(mark))


def _digest(text: pl.Expr) -> pl.Expr:
    return text.map_elements(erased, pl.String)
