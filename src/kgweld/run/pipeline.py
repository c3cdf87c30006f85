"""The main job, stage by stage."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from kgweld.alignment import Alignment
from kgweld.evaluation import Evaluation
from kgweld.formats import SourceLike
from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.progress import step
from kgweld.run.entities import identify
from kgweld.run.linking import Sources, link, read_graph, read_values, source_places
from kgweld.run.mapping import map_schema
from kgweld.run.merge import merge
from kgweld.run.settings import Settings
from kgweld.run.verdicts import Verdicts, resolve_conflicts
from kgweld.schema import Schema
from kgweld.values import Values

SAMPLE_ROWS = 5_000


class Clock:
    """Announces each stage, and keeps how long it took."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        with step(name.capitalize()):
            yield
        self.seconds[name] = round(time.perf_counter() - start, 3)


@dataclass(frozen=True)
class Run:
    """What every stage found. `check` scores it against a hidden key; if `sampled`, rows are unread."""

    settings: Settings
    places: dict[str, Path]
    graph: Graph
    values: Values
    alignment: Alignment
    check: Evaluation | None
    schema: Schema
    verdicts: Verdicts
    clock: Clock
    sampled: bool


def fuse_sources(
    sources: Sources,
    seeds: SourceLike | None,
    settings: Settings,
    *,
    known: SourceLike | None = None,
    sample: bool = False,
) -> Run:
    """Run every stage but the writing, on all rows or on a `sample` from the start of each file."""
    sample = sample and known is None and _can_sample(seeds, settings)
    clock = Clock()
    with clock.stage("read"):
        graph = read_graph(sources, settings, SAMPLE_ROWS if sample else None)
    with clock.stage("values"):
        values = read_values(graph, settings)
    with clock.stage("align"):
        alignment, check = link(graph, values, seeds, settings)
    with clock.stage("schema"):
        schema = map_schema(graph, values, alignment, settings)
    with clock.stage("merge"):
        merged = merge(graph, values, schema, identify(graph, alignment))
    with clock.stage("resolve"):
        verdicts = resolve_conflicts(merged, settings, known)
    return Run(
        settings,
        source_places(sources),
        graph,
        values,
        alignment,
        check,
        schema,
        verdicts,
        clock,
        sample and _may_be_cut_short(graph),
    )


def _can_sample(seeds: SourceLike | None, settings: Settings) -> bool:
    """Not when records or columns are named: that a sample lacks one would look like the user's mistake."""
    named = settings.columns or settings.mappings or settings.policies or settings.hide or settings.as_of
    return seeds is None and not named


def _may_be_cut_short(graph: Graph) -> bool:
    """Whether some file has about as many rows as a sample takes. Outside tables, a statement is a row."""
    tabular = (graph.terms["kind"] == Kind.COLUMN).gather(graph.statements["predicate"])
    rows = graph.statements.select(
        "source", "file", "subject", "line", place=pl.when(~tabular).then(row_number())
    )
    return bool((rows.unique().group_by("source", "file").len()["len"] * 2 >= SAMPLE_ROWS).any())
