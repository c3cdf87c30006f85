"""`align` on Spark, or under a limit on memory."""

import os
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from kgweld.alignment import Alignment
from kgweld.api.aligned import Aligned
from kgweld.engines.choosing import EngineLike
from kgweld.errors import UsageError
from kgweld.formats import SourceLike
from kgweld.formats.writers.notebook import MOST_ROWS
from kgweld.report.wording import counted
from kgweld.run.config.settings import Settings
from kgweld.run.distributed.fusion.pieces import records_only
from kgweld.run.distributed.linking.clusters import Clustered, cluster_in_parts
from kgweld.run.distributed.linking.linking import refuse_in_parts
from kgweld.run.distributed.linking.planning import part_engine
from kgweld.run.folder.output import PathLike
from kgweld.run.folder.partitions import scan_files
from kgweld.run.stages.entities import Entities
from kgweld.run.stages.linking import Sources

_NOT_KEPT = "A job in parts keeps only its clusters. `fuse` writes the pairs and their evidence too."


@dataclass(frozen=True)
class AlignedInParts(Aligned):
    """Holds nothing of the data's size if there is an output, until `clusters` reads that back."""

    _shown = ("clusters",)
    _found: Clustered = field(repr=False)
    _place: str | None = field(repr=False)

    @property
    def parts(self) -> tuple[int, ...]:
        """The number of parts in each round."""
        return self._found.parts

    @cached_property
    def clusters(self) -> pl.DataFrame:
        return self._scan().collect()

    @cached_property
    def pairs(self) -> pl.DataFrame:
        raise UsageError(_NOT_KEPT)

    @cached_property
    def evidence(self) -> pl.DataFrame:
        raise UsageError(_NOT_KEPT)

    def summary(self) -> str:
        first, *later = self.parts
        again = f", and the rest in {counted(len(later), 'more round')}" if later else ""
        wrote = [f"Wrote {self._place}."] if self._place else []
        return "\n".join([f"Aligned in {counted(first, 'part')}{again}.", *self._match_lines(), *wrote])

    def _sizes(self) -> tuple[int, int, int]:
        return self._found.sizes

    def _start_of(self, name: str) -> tuple[pl.DataFrame, int]:
        if self._found.clusters is None:
            return pl.DataFrame(), 0
        return self._scan().head(MOST_ROWS).collect(), self._sizes()[0]

    def _scan(self) -> pl.LazyFrame:
        if (clusters := self._found.clusters) is None:
            raise UsageError(f"The clusters are in {self._place}. Read them with Spark.")
        if isinstance(clusters, pl.DataFrame):
            return clusters.lazy()
        return scan_files(clusters).cast({"probability": pl.Float64})


def align_in_parts(
    sources: Sources,
    output: PathLike | None,
    seeds: SourceLike | None,
    settings: Settings,
    running: tuple[EngineLike, str | None, str | int | None],
    parts: int | None,
    *,
    ranked: bool,
) -> AlignedInParts:
    """`running` has the options `engine`, `master` and `memory_limit`."""
    refuse_in_parts(settings, ranked=ranked)
    with part_engine(*running, parts, beside=output) as engine:
        found = cluster_in_parts(engine, sources, output, seeds, settings, parts)
        place = None if output is None else os.fspath(output)
        path = engine.storage.local(place) if place else None
    none = pl.DataFrame()
    estimates = Alignment(none, none, none, found.precision, found.recall)
    graph = records_only(found.sources).graph
    return AlignedInParts(graph, estimates, Entities(none, pl.Series()), None, path, found, place)
