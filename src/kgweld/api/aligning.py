"""`align`: which records are one thing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import polars as pl

from kgweld.alignment import Alignment
from kgweld.errors import UsageError
from kgweld.evaluation import Evaluation
from kgweld.formats import SourceLike
from kgweld.formats.notebook import Shown
from kgweld.graph import Graph
from kgweld.report.wording import counted, estimate
from kgweld.run.config_reader import gather_settings
from kgweld.run.entities import (
    Entities,
    clusters_table,
    evidence_table,
    identify,
    pairs_table,
    write_clusters,
)
from kgweld.run.linking import Sources, link, read_graph, read_values
from kgweld.run.output import PathLike, check_output, replacing
from kgweld.run.pipeline import Clock
from kgweld.run.ranks import ranks_table, write_ranks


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
        """The run's own estimate of the share of true matches that it found; None without matches."""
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
        if self.precision is not None and self.recall is not None:
            lines.append(f"Estimated precision {estimate(self.precision)}, recall {estimate(self.recall)}.")
        return [*self._alignment.notes, *lines, *(self.check.lines if self.check else ())]


def align(
    sources: Sources | Iterator[SourceLike],
    output: PathLike | None = None,
    *,
    seeds: SourceLike | None = None,
    method: str | None = None,
    settings: Mapping[str, object] | None = None,
    ranks: PathLike | bool = False,
    config: PathLike | None = None,
    min_probability: float | None = None,
    hide: Sequence[str] | None = None,
    text_model: str | None = None,
    skip_bad_rows: bool | None = None,
) -> Aligned:
    """Find the records that are one thing, across sources and within them.

    Args:
        sources: paths, `NAME=PATH`, Polars or pandas frames or rdflib graphs; or a dict of them by name.
        output: where to write the clusters as CSV. Without it nothing is written.
        seeds: pairs of records known to be the same.
        method: one of those that `methods` lists for `align`.
        settings: changes to the settings of a published method, by name.
        ranks: keep each record's best candidates in order, for `evaluate`. A path also writes them there.
        config: a kgweld.toml. The arguments below overrule it.
        min_probability: join records only when at least this sure; 0.5 unless set.
        hide: columns of a shared key, not to be used but to score the result against.
        text_model: a sentence encoder, by name or folder, whose evidence is added.
        skip_bad_rows: set malformed rows aside instead of stopping.
    """
    sources = list(sources) if isinstance(sources, Iterator) else sources
    chosen = gather_settings(
        config,
        method=method,
        settings=settings,
        min_probability=min_probability,
        hide=hide,
        text_model=text_model,
        skip_bad_rows=skip_bad_rows,
    )
    ranks_file = None if isinstance(ranks, bool) else Path(ranks)
    for file in filter(None, (output, ranks_file)):
        check_output(file, sources, seeds, config)
    if output and ranks_file and Path(output).resolve() == ranks_file.resolve():
        raise UsageError("The clusters and the ranks need a file each.")
    clock = Clock()
    with clock.stage("read"):
        graph = read_graph(sources, chosen)
    with clock.stage("values"):
        values = read_values(graph, chosen)
    with clock.stage("align"):
        alignment, hidden = link(graph, values, seeds, chosen, ranked=bool(ranks))
    check = hidden.score(graph, alignment) if hidden else None
    aligned = Aligned(
        graph, alignment, identify(graph, alignment), check, None if output is None else Path(output)
    )
    if ranks_file:
        with replacing(ranks_file) as path:
            write_ranks(aligned.ranks, path)
    if output is not None:
        with replacing(output) as path:
            write_clusters(aligned.clusters, path)
    return aligned
