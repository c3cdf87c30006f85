"""The main job, stage by stage."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from kgweld.alignment import Alignment
from kgweld.evaluation import Evaluation
from kgweld.formats import SourceLike
from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.progress import step
from kgweld.run.config.settings import Settings
from kgweld.run.config.target import read_target, warn_of_misfits
from kgweld.run.documents.sources import set_texts_aside
from kgweld.run.ontology import binds
from kgweld.run.stages.entities import identify
from kgweld.run.stages.linking import Sources, link, read_graph, read_values, source_places
from kgweld.run.stages.mapping import map_schema
from kgweld.run.stages.merge import Merged, merge
from kgweld.run.stages.verdicts import Verdicts, resolve_conflicts
from kgweld.schema import Schema
from kgweld.values import Values

if TYPE_CHECKING:
    from kgweld.reasoning.datalog.rules import Rule
    from kgweld.run.documents.extraction import Extracted
    from kgweld.run.identity.tracing import Lineage
    from kgweld.text.prose.corpus import Corpus

SAMPLE_ROWS = 5_000


class Clock:
    """Announces each stage, and keeps how long it took in all, less the stages within it."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter() - sum(self.seconds.values())
        with step(name.capitalize()):
            yield
        own = time.perf_counter() - start - sum(self.seconds.values())
        self.seconds[name] = round(self.seconds.get(name, 0) + own, 3)


@dataclass(frozen=True)
class Inputs:
    """All that a job was given, read. If `sampled`, rows are unread."""

    settings: Settings
    places: dict[str, Path]
    graph: Graph
    seeds: SourceLike | None
    known: SourceLike | None
    rules: Sequence["Rule"]
    target: pl.DataFrame | None
    clock: Clock
    sampled: bool
    texts: "Corpus | None" = None

    @cached_property
    def ontology(self) -> bool:
        """Whether there are axioms or rules that the fused graph could break."""
        return bool(self.rules) or binds(self.graph)


@dataclass(frozen=True)
class Run:
    """What every stage found. `lineage` ties it to the last run, and `check` scores it against a hidden key.

    `contradictions` is None without an ontology, `inferred` unless asked for, and `extracted` without texts.
    """

    settings: Settings
    places: dict[str, Path]
    graph: Graph
    values: Values
    alignment: Alignment
    verdicts: Verdicts
    clock: Clock
    lineage: "Lineage | None"
    check: Evaluation | None = None
    contradictions: pl.DataFrame | None = None
    inferred: pl.DataFrame | None = None
    sampled: bool = False
    extracted: "Extracted | None" = None

    @property
    def schema(self) -> Schema:
        return self.verdicts.merged.schema


def read_inputs(
    sources: Sources,
    seeds: SourceLike | None,
    settings: Settings,
    *,
    known: SourceLike | None = None,
    sample: bool = False,
) -> Inputs:
    """Read all rows, or a `sample` from the start of each file."""
    sample = sample and can_sample(seeds, known, settings)
    clock = Clock()
    with clock.stage("read"):
        sources, settings, texts = set_texts_aside(sources, settings)
        rules, places = _read_rules(settings), source_places(sources)
        graph = read_graph(sources, settings, SAMPLE_ROWS if sample else None)
        target = read_target(settings, graph, places)
    return Inputs(
        settings,
        places,
        graph,
        seeds,
        known,
        rules,
        target,
        clock,
        sample and _may_be_cut_short(graph),
        texts,
    )


def fuse_inputs(inputs: Inputs, lineage: "Lineage | None" = None) -> Run:
    """Run every stage between reading and writing."""
    graph, settings, clock, rules = inputs.graph, inputs.settings, inputs.clock, inputs.rules
    with clock.stage("values"):
        values = read_values(graph, settings)
    with clock.stage("align"):
        alignment, hidden = link(graph, values, inputs.seeds, settings, ontology=inputs.ontology)

    def weld(alignment: Alignment) -> Verdicts:
        with clock.stage("schema"):
            schema = map_schema(graph, values, alignment, settings, inputs.target)
        with clock.stage("merge"):
            merged = merge(graph, values, schema, identify(graph, alignment, lineage))
        return resolve(merged)

    def resolve(merged: Merged, rulings: pl.DataFrame | None = None) -> Verdicts:
        with clock.stage("resolve"):
            return resolve_conflicts(merged, settings, inputs.known, rulings)

    contradictions = inferred = extracted = None
    if inputs.ontology:
        from kgweld.run.ontology.reconciling import reconcile

        with clock.stage("reason"):
            alignment, verdicts, contradictions = reconcile(alignment, weld, resolve, settings, rules)
    else:
        verdicts = weld(alignment)
    if inputs.target is not None:
        warn_of_misfits(verdicts.merged.schema, graph)
    if settings.infer:
        from kgweld.run.ontology.inference import infer

        with clock.stage("infer"):
            inferred = infer(verdicts.merged, settings.base_iri, rules)
    if inputs.texts and not inputs.sampled:
        from kgweld.run.documents.extraction import extract

        with clock.stage("text"):
            extracted = extract(inputs.texts, verdicts.merged, settings)
    check = hidden.score(graph, alignment) if hidden else None
    return Run(
        settings,
        inputs.places,
        graph,
        values,
        alignment,
        verdicts,
        clock,
        lineage,
        check,
        contradictions,
        inferred,
        inputs.sampled,
        extracted,
    )


def _read_rules(settings: Settings) -> Sequence["Rule"]:
    if settings.rules is None:
        return ()
    from kgweld.reasoning import read_rules

    return read_rules(settings.rules)


def can_sample(seeds: SourceLike | None, known: SourceLike | None, settings: Settings) -> bool:
    """Not when records or columns are named: that a sample lacks one would look like the user's mistake."""
    named = settings.columns or settings.mappings or settings.policies or settings.hide or settings.as_of
    return seeds is None and known is None and not named


def _may_be_cut_short(graph: Graph) -> bool:
    """Whether some file has about as many rows as a sample takes. Outside tables, a statement is a row."""
    tabular = (graph.terms["kind"] == Kind.COLUMN).gather(graph.statements["predicate"])
    rows = graph.statements.select(
        "source", "file", "subject", "line", place=pl.when(~tabular).then(row_number())
    )
    return bool((rows.unique().group_by("source", "file").len()["len"] * 2 >= SAMPLE_ROWS).any())
