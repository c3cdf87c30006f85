"""What `align` gives."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import polars as pl

from kgweld.alignment import Alignment
from kgweld.errors import UsageError
from kgweld.evaluation import Evaluation
from kgweld.formats.writers.notebook import Shown
from kgweld.graph import Graph
from kgweld.report.wording import counted, estimate
from kgweld.run.results.ranks import ranks_table
from kgweld.run.stages.entities import (
    Entities,
    clusters_table,
    evidence_table,
    pairs_table,
)


@dataclass(frozen=True)
class Aligned(Shown):
    """Which records are one thing. `check` is the score against the key that `hide` named."""

    _shown: ClassVar[tuple[str, ...]] = ("clusters", "pairs")

    _graph: Graph = field(repr=False)
    _alignment: Alignment = field(repr=False)
    _entities: Entities = field(repr=False)
    check: Evaluation | None = field(repr=False)
    output: Path | None

    @cached_property
    def clusters(self) -> pl.DataFrame:
        """`entity`, `source`, `id`, `probability`: a row for each record."""
        return clusters_table(self._graph, self._alignment, self._entities)

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """The pairs of records that were weighed, with `probability`, `score`, `basis` and `joined`."""
        return pairs_table(self._graph, self._alignment, self._entities)

    @cached_property
    def evidence(self) -> pl.DataFrame:
        """What spoke for and against each pair: `evidence`, and its `weight` in log-odds."""
        return evidence_table(self._graph, self._alignment)

    @cached_property
    def ranks(self) -> pl.DataFrame:
        """`source`, `id`, `candidate_source`, `candidate_id`, `rank`, `score`: if `ranks` was asked for."""
        if self._alignment.ranks is None:
            raise UsageError("The ranks were not kept. Pass ranks=True to align.")
        return ranks_table(self._graph, self._alignment.ranks)

    @property
    def precision(self) -> float | None:
        """The run's own estimate of the share of its matches that are right; None without matches."""
        return self._alignment.precision

    @property
    def recall(self) -> float | None:
        """The run's own estimate of the share of true matches that it found, if the default made any."""
        return self._alignment.recall

    def summary(self) -> str:
        """What the command prints."""
        return "\n".join([*self._match_lines(), *([f"Wrote {self.output}."] if self.output else [])])

    def _sizes(self) -> tuple[int, int, int]:
        """How many records there are, how many entities, and how many of those have several records."""
        return self._graph.records.height, self._entities.table.height, self._entities.joined()

    def _match_lines(self) -> list[str]:
        record_count, entity_count, joined = self._sizes()
        records, sources = counted(record_count, "record"), counted(len(self._graph.sources), "source")
        entities = counted(entity_count, "entity", "entities")
        lines = [f"{records} of {sources} became {entities}, {joined:,} of them from several records."]
        if self.precision is not None:
            recall = "" if self.recall is None else f", recall {estimate(self.recall)}"
            lines.append(f"Estimated precision {estimate(self.precision)}{recall}.")
        return [*self._alignment.notes, *lines, *(self.check.lines if self.check else ())]
