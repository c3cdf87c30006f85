"""The main job, stage by stage."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kgweld.alignment import Alignment
from kgweld.evaluation import Evaluation
from kgweld.formats import SourceLike
from kgweld.graph import Graph
from kgweld.progress import step
from kgweld.run.entities import identify
from kgweld.run.linking import Sources, link, read_graph, read_values, source_places
from kgweld.run.mapping import map_schema
from kgweld.run.merge import merge
from kgweld.run.settings import Settings
from kgweld.run.verdicts import Verdicts, resolve_conflicts
from kgweld.schema import Schema
from kgweld.values import Values

SAMPLE_ROWS = 20_000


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
    """What every stage found. `check` is the score against a hidden key."""

    settings: Settings
    places: dict[str, Path]
    graph: Graph
    values: Values
    alignment: Alignment
    check: Evaluation | None
    schema: Schema
    verdicts: Verdicts
    clock: Clock


def fuse_sources(
    sources: Sources, seeds: SourceLike | None, settings: Settings, sample: int | None = None
) -> Run:
    """Run every stage but the writing, on the first `sample` rows of each file or on all."""
    clock = Clock()
    with clock.stage("read"):
        graph = read_graph(sources, settings, sample)
    with clock.stage("values"):
        values = read_values(graph, settings)
    with clock.stage("align"):
        alignment, check = link(graph, values, seeds, settings)
    with clock.stage("schema"):
        schema = map_schema(graph, values, alignment, settings)
    with clock.stage("merge"):
        merged = merge(graph, values, schema, identify(graph, alignment))
    with clock.stage("resolve"):
        verdicts = resolve_conflicts(merged, settings)
    return Run(settings, source_places(sources), graph, values, alignment, check, schema, verdicts, clock)


def try_sample(sources: Sources, seeds: SourceLike | None, settings: Settings) -> tuple[Run, bool]:
    """A run on the start of each file, and whether that left anything out."""
    # These name records and columns that a sample may lack, which would look like the user's mistake.
    named = seeds is not None or settings.columns or settings.mappings or settings.policies or settings.hide
    run = fuse_sources(sources, seeds, settings, None if named else SAMPLE_ROWS)
    files = (file for source in run.graph.sources for file in source.files)
    return run, not named and any(file.statements >= SAMPLE_ROWS for file in files)
