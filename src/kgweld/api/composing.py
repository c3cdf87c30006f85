"""The published matchers behind `match`: choosing or composing them, and running them."""

import os
from collections.abc import Callable, Sequence
from copy import copy
from functools import cache
from pathlib import Path

import polars as pl

from kgweld.errors import InputError, UsageError
from kgweld.formats.files import File
from kgweld.formats.sources import require
from kgweld.graph import Graph
from kgweld.run.config.settings import Settings
from kgweld.run.folder.output import PathLike
from kgweld.schema.methods import DEFAULT
from kgweld.schema.methods.catalogue import CATALOGUE
from kgweld.schema.methods.plan_table import read_plan
from kgweld.schema.methods.plans import (
    Matcher,
    Parallel,
    Plan,
    Sequential,
    as_plan,
    checked_threshold,
    matchers_in,
    title,
)
from kgweld.schema.ontology.model import Ontologies
from kgweld.schema.ontology.wordnet import WordNet
from kgweld.schema.result import PROPOSALS
from kgweld.values import Values

__all__ = ["Matcher", "Parallel", "Plan", "Sequential", "choose_method", "refuse_unread", "run_method"]

MOST_CORPUS_CHARACTERS = 500_000_000


def choose_method(method: Plan | str | None, settings: Settings, threshold: float | None) -> Plan | None:
    """The method that is given, or else that of the config. None is the default matcher as it stands."""
    if method is None and settings.match:
        plan = read_plan(settings.match, settings.file)
    else:
        plan = as_plan(DEFAULT if method is None else method)
    if threshold is not None:
        if isinstance(plan, Sequential):
            raise UsageError("A sequence has no threshold of its own. Give one to each step that needs it.")
        if isinstance(plan, Matcher):
            plan = Matcher(plan.name, threshold=threshold, **plan.options)
        else:
            plan = copy(plan)
            plan.threshold = checked_threshold(threshold, plan.threshold)
    return None if plan == Matcher(DEFAULT) else plan


def refuse_unread(plan: Plan | None, **resources: object) -> None:
    """Outside knowledge that no method of the plan reads would be left out in silence."""
    chosen = plan or Matcher(DEFAULT)
    read = {resource for matcher, _ in matchers_in(chosen) for resource in CATALOGUE[matcher.name].reads}
    for resource, given in resources.items():
        if given and resource not in read:
            readers = ", ".join(name for name, entry in CATALOGUE.items() if resource in entry.reads)
            raise UsageError(
                f"The method {title(chosen)} does not read --{resource.replace('_', '-')}. "
                f"Leave it out, or choose one that does: {readers}."
            )


def run_method(
    plan: Plan,
    graph: Graph,
    elements: pl.DataFrame,
    *,
    alignment: pl.DataFrame | None,
    values: Callable[[], Values],
    clusters: Callable[[], pl.DataFrame | None],
    default: Callable[[], pl.DataFrame],
    wordnet: WordNet | None = None,
    corpus: PathLike | Sequence[PathLike] | None = None,
    background: Graph | None = None,
) -> pl.DataFrame:
    """The proposals that the plan accepts. In them and in `alignment`, `left` is of source 0."""
    from kgweld.schema.methods.annotations import with_annotations_reserved
    from kgweld.schema.methods.job import Job
    from kgweld.schema.methods.running import run_plan

    passages = _read_corpus(corpus) if corpus else None
    ontologies = Ontologies(graph, with_annotations_reserved(graph, elements))
    job = Job(ontologies, cache(values), cache(clusters), cache(default), wordnet, passages, background)
    return run_plan(plan, job, pl.DataFrame(schema=PROPOSALS) if alignment is None else alignment)


def _read_corpus(corpus: PathLike | Sequence[PathLike]) -> pl.Series:
    """The distinct lines of some text files, sorted so that their order has no effect."""
    texts, characters = [], 0
    for path in map(Path, [corpus] if isinstance(corpus, str | os.PathLike) else corpus):
        require(path)
        texts.append(File(path).text())
        characters += len(texts[-1])
        if not texts[-1].strip():
            raise InputError("this corpus has no text.", file=path, remedy="Check the path.")
        if characters > MOST_CORPUS_CHARACTERS:
            raise InputError(
                f"a corpus may have {MOST_CORPUS_CHARACTERS:,} characters at most.",
                file=path,
                remedy="Keep the passages that speak of the terms.",
            )
    return pl.Series(texts).str.split("\n").explode().unique().sort()
