"""The old records that may now have other ids, and the records that they may be: all that `trace` needs."""

from dataclasses import dataclass

import narwhals as nw
import polars as pl

from kgweld.engines import Table, union
from kgweld.engines.held import HeldGraph
from kgweld.errors import InputError
from kgweld.graph.model import LINK
from kgweld.run.folder.layout import FACTS
from kgweld.run.folder.previous import Previous
from kgweld.run.identity.tracing import LEAST_SHARED, ROW_NUMBER
from kgweld.values import ValueKind

SAID = dict.fromkeys(("source", "id", "kind", "source_property", "source_value"), pl.String)
_IS_LOST = nw.col("record").is_null()


@dataclass(frozen=True)
class Suspects:
    """old: as in a `Heritage`, with `source`, `id` and whether that is `hashed`.

    now: `record`, `source` and `id`. most: how many records this process can hold, with their statements.
    """

    graph: HeldGraph
    previous: Previous
    old: Table
    now: Table
    most: int

    def find(self) -> tuple[Table, Table] | None:
        """Rows of `old`, and the statements of the records that they may be."""
        if not self.previous.intact(FACTS) or not (found := [*self._lost(), *self._renumbered()]):
            return None
        rows, records = (union(tables).unique() for tables in zip(*found, strict=True))
        subjects = self.graph.records.join(records, on="record").select("source", subject="term")
        statements, value = self.graph.statements, ["source", "predicate", "object"]
        said = self.graph.engine.materialise(statements.join(subjects, on=["source", "subject"], how="semi"))
        # A value tells a row only if no other row has it, so one other that does comes along.
        others = statements.join(said.select(value).unique(), on=value, how="semi")
        others = others.join(subjects, on=["source", "subject"], how="anti")
        first = others.group_by(value).agg(nw.col("order").min()).select("order")
        return rows, union([said, statements.join(first, on="order", how="semi")])

    def said(self) -> Table:
        """What the last run's records said."""
        facts = self.graph.engine.read_parquet(str(self.previous.folder.absolute() / FACTS))
        return facts.select(*SAID)

    def says(self, records: Table) -> Table:
        """`record` and the `text` of each value that it has now."""
        graph = self.graph
        rows = graph.records.join(records.select("record").drop_nulls(), on="record")
        now = graph.statements.join(rows.select("record", "source", subject="term"), on=["source", "subject"])
        return now.join(graph.terms.select("text", object="term"), on="object").select("record", "text")

    def _strangers(self, sources: list[str] | None) -> Table:
        strangers = self.now.join(self.old.select("record").drop_nulls(), on="record", how="anti")
        strangers = strangers if sources is None else strangers.filter(nw.col("source").is_in(sources))
        return self.graph.engine.materialise(strangers.select("record"))

    def _lost(self) -> list[tuple[Table, Table]]:
        """Edited rows that have no key, and the records of a source that has another name or other keys."""
        engine, lost = self.graph.engine, _IS_LOST.cast(nw.Float64)
        flagged = self.old.select("source", lost=lost, edited=lost * nw.col("hashed").cast(nw.Float64))
        sources = engine.collect(flagged.group_by("source").agg(nw.col("lost", "edited").mean()))
        sources = sources.with_columns(rekeyed=pl.col("lost") > LEAST_SHARED)
        if (sources := sources.filter(pl.col("rekeyed") | (pl.col("edited") > 0))).is_empty():
            return []
        rows = self.old.join(engine.load(sources.select("source", "rekeyed")), on="source")
        rows = engine.materialise(
            rows.filter(_IS_LOST & (nw.col("hashed") | nw.col("rekeyed"))).drop("rekeyed")
        )
        names = sorted(sources["source"])
        gone = [name for name in names if name not in {source.name for source in self.graph.sources}]
        if not engine.count(strangers := self._strangers(None if gone else names)):
            return []
        if max(engine.count(strangers), engine.count(rows)) > self.most:
            raise self._too_many((gone or names)[0], is_gone=bool(gone))
        return [(rows, strangers)]

    def _renumbered(self) -> list[tuple[Table, Table]]:
        """Numbered rows that no longer say all that they did. If those are many, the ones that say little."""
        engine, flags = self.graph.engine, {"source": pl.String, "numbered": pl.Boolean}
        numbered = engine.collect(engine.each_batch(_numbered, self.now, flags))
        if not (names := sorted(numbered.filter(pl.col("numbered").all().over("source"))["source"].unique())):
            return []
        edited = engine.materialise(self._edited(names))
        if engine.count(edited) > self.most:
            edited = engine.materialise(edited.filter(~_IS_LOST & (nw.col("kept") < LEAST_SHARED)))
        if engine.count(edited) > self.most:
            raise self._too_many(engine.collect(edited.head(1))["source"].item(), is_gone=False)
        records = edited.select("record").drop_nulls()
        if not engine.count(records):
            return []
        if engine.count(strangers := self._strangers(names)) <= self.most:
            records = union([records, strangers])
        return [(edited.drop("kept"), records)]

    def _edited(self, sources: list[str]) -> Table:
        """The old rows of these sources that have `kept` only some share of their values."""
        old = self.old.filter(nw.col("source").is_in(sources))
        before = self.said().filter(~nw.col("kind").is_in([LINK, ValueKind.COUNTER.value]))
        before = before.join(old, on=["source", "id"]).select("number", "record", text="source_value")
        now = self.says(old).unique()
        kept = before.join(now.with_columns(kept=nw.lit(1.0)), on=["record", "text"], how="left")
        shares = (
            kept.with_columns(nw.col("kept").fill_null(0.0)).group_by("number").agg(nw.col("kept").mean())
        )
        return old.join(shares.filter(nw.col("kept") < 1), on="number")

    def _too_many(self, source: str, *, is_gone: bool) -> InputError:
        remedy = (
            f"If {source} was renamed, give it its old name, as {source}=PATH. If it is gone, run once "
            "without it before adding other sources. Or choose a new folder."
            if is_gone
            else "Give it the `key` that it had, allow more memory, or choose a new folder."
        )
        return InputError(
            f"the records of {source} may now have other ids. With over {self.most:,} to recognise by their "
            "values, which is all that this memory allows, their entity ids and decisions could be lost.",
            file=self.previous.folder,
            remedy=remedy,
        )


def _numbered(records: pl.DataFrame) -> pl.DataFrame:
    return records.group_by("source").agg(numbered=pl.col("id").str.contains(ROW_NUMBER).all())
