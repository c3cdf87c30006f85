"""The tables of a run in parts: figures from its digests, and rows from its folder when asked for."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import polars as pl

from kgweld.report.subject import Subject
from kgweld.run.distributed.fusion.digests import TALLY
from kgweld.run.export.finished import Stored
from kgweld.run.folder.previous import REDIRECT_SCHEMA
from kgweld.run.folder.state import State
from kgweld.run.identity import changes
from kgweld.run.pipeline import Run
from kgweld.run.results.tables import Tables


class Shown(Tables):
    """The `run` is the sample's, and the tables have only the rows that the report and the queue show."""

    def __init__(self, run: Run, digest: State, totals: dict[str, int]) -> None:
        self._tallies, self._described = digest.under(TALLY), digest.tables["described"]
        disputed = self._tallies["attributes"].cast({"attribute": run.verdicts.attributes["attribute"].dtype})
        attributes = run.verdicts.attributes.drop("facts", "disputed").join(
            disputed, on="attribute", how="left", maintain_order="left"
        )
        super().__init__(replace(run, verdicts=replace(run.verdicts, attributes=attributes.fill_null(0))))
        self.counts = self.counts | totals | digest.notes
        self.clusters, self.pairs, self.evidence, self.conflicts = (
            digest.tables[name] for name in ("clusters", "pairs", "evidence", "conflicts")
        )

    def change_counts(self) -> tuple[dict[str, int], int]:
        assert self.run.lineage
        before = self.run.lineage.previous.manifest["counts"]["entities"]
        return dict(self._tallies["changes"].iter_rows()), before

    def describe(self, wanted: pl.DataFrame) -> pl.DataFrame:
        # What a record says with an inverse property may have gone to several parts.
        values = self._described.join(wanted, on=["source", "id"], how="semi")
        return self.names_first(values.group_by("source", "id", "property").agg(pl.min("value")))

    def subject(self) -> Subject:
        sampled = int(self.merged.entities.table["own"].sum())
        sample = sampled if sampled < self.counts["entities"] else None
        return replace(super().subject(), tallies=self._tallies, sample=sample)


class Gathered(Tables):
    """What `fuse` gives back. Each table is read whole, so ask only for those that fit in memory."""

    def __init__(self, shown: Shown, folder: Path) -> None:
        super().__init__(shown.run)
        self.stored, self.counts, self._shown = Stored(folder), shown.counts, shown

    def change_counts(self) -> tuple[dict[str, int], int]:
        return self._shown.change_counts()

    @cached_property
    def clusters(self) -> pl.DataFrame:
        return self._read("clusters")

    @cached_property
    def pairs(self) -> pl.DataFrame:
        return self._read("pairs")

    @cached_property
    def evidence(self) -> pl.DataFrame:
        return self._read("evidence")

    @cached_property
    def conflicts(self) -> pl.DataFrame:
        return self._read("conflicts")

    @cached_property
    def changes(self) -> pl.DataFrame:
        return self._read("changes").cast(changes.SCHEMA) if self.run.lineage else changes.SCHEMA.to_frame()

    @cached_property
    def redirects(self) -> pl.DataFrame:
        empty = REDIRECT_SCHEMA.to_frame()
        return (
            empty
            if self.stored.table("redirects") is None
            else pl.concat([empty, self._read("redirects")], how="diagonal")
        )

    def _read(self, name: str) -> pl.DataFrame:
        with self.stored.reading():
            return self.stored[name].collect()
