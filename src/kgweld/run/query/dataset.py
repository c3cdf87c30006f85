"""Sources and run folders as one set of triples, to be asked about."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import polars as pl

from kgweld.formats import SourceLike
from kgweld.formats.lifting.minting import Mint
from kgweld.formats.sources import is_path, name_sources
from kgweld.graph import Graph, Kind
from kgweld.graph.vocabulary import SAME_AS
from kgweld.reasoning import Closure, read_rules
from kgweld.reasoning.closure import with_paths
from kgweld.reasoning.datalog.parsing import parse_rules
from kgweld.reasoning.facts.terms import Terms
from kgweld.run.config.reading import gather_settings
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.folder.layout import GRAPH, WORKSHOP, read_manifest
from kgweld.run.folder.output import PathLike
from kgweld.run.ontology.keys import MERGING_RULES
from kgweld.run.ontology.premises import TRIPLE
from kgweld.run.query.sparql import STANDARD_PREFIXES, run_prefixes
from kgweld.run.stages.linking import Sources, read_graph

_PREFIX = re.compile(r"[A-Za-z](?:[\w-]*\w)?", re.ASCII)


class Dataset:
    """A run folder stands for its fused graph. `run` is that folder, if there is nothing else."""

    def __init__(self, sources: Sources | SourceLike, config: PathLike | None = None) -> None:
        self._settings = gather_settings(config)
        named = {source.name: source.content for source in name_sources(cast(Any, sources))}
        self._runs = {name: RunFolder(Path(place)) for name, place in named.items() if _is_run(place)}
        self._names = [name for name in named if name not in self._runs]
        self._sources: Any = sources
        if self._runs:
            self._sources = {
                name: self._runs[name].graph_file() if name in self._runs else place
                for name, place in named.items()
            }
        self.run = next(iter(self._runs.values())) if len(named) == len(self._runs) == 1 else None

    @cached_property
    def prefixes(self) -> Mapping[str, str]:
        """The standard ones; a source's name for its columns; a run's `entity`, `property` and `class`."""
        own = {
            name: Mint(self._settings.base_iri, name).columns
            for name in self._names
            if _PREFIX.fullmatch(name)
        }
        for run in self._runs.values():
            own |= run_prefixes(run.manifest)
        return own | STANDARD_PREFIXES

    @cached_property
    def graph(self) -> Graph:
        graph = read_graph(self._sources, self._settings)
        if not self.run:
            return graph
        # With one file there is no other to tell its blank nodes from, so they keep the labels it shows.
        label = pl.when(pl.col("kind") == Kind.BLANK).then(pl.col("text").str.strip_prefix("s0f0_"))
        return replace(graph, terms=graph.terms.with_columns(label.otherwise("text")))

    def stated(self) -> tuple[Terms, pl.DataFrame]:
        """The terms, and `subject`, `predicate`, `object` and `graph` of each statement."""
        return Terms(self.graph.terms), self.graph.statements.select(*TRIPLE, "graph")

    def with_inferences(self, rules: PathLike | None) -> tuple[Terms, pl.DataFrame]:
        closure = self.closure(rules)
        inferred = closure.facts().filter("inferred")[TRIPLE]
        return closure.terms, pl.concat(
            [self.graph.statements.select(*TRIPLE, "graph"), inferred], how="diagonal"
        )

    def closure(self, rules: PathLike | None, profile: str = "owl-rl", *, traced: bool = False) -> Closure:
        """A run is closed under the rules it was fused with. If `traced`, its proofs end in its sources."""
        own = [rule for run in self._runs.values() for rule in parse_rules(run.manifest.get("rules") or "")]
        closure = Closure(
            Terms(self.graph.terms),
            profile=profile,
            rules=own + (read_rules(rules) if rules else []),
            skip_rules=MERGING_RULES if self.run and profile == "owl-rl" else (),
        )
        statements = self.graph.statements
        if self.run:
            # Else each fact would follow again under the IRI of every record of its entities.
            of_entity = self.graph.terms["text"].str.starts_with(self.run.manifest["entity_namespace"])
            is_original = pl.col("predicate").eq_missing(self.graph.iri(SAME_AS)) & of_entity.gather(
                statements["subject"]
            )
            statements = statements.filter(~is_original)
        closure.add(
            *(_traced(self.run, statements) if self.run and traced else with_paths(self.graph, statements))
        )
        return closure


def _is_run(place: object) -> bool:
    return is_path(place) and (bool(read_manifest(Path(place))) or (Path(place) / WORKSHOP).is_dir())


def _traced(run: RunFolder, statements: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Each triple at the places of the statements for it. What the mappings add is only in the graph."""
    placed = statements.select(*TRIPLE, graph_line="line").join(run.places(), on="graph_line", how="left")
    placed = placed.with_columns(
        pl.col("file").fill_null(str(run.folder / GRAPH)),
        line=pl.when(pl.col("file").is_null()).then("graph_line").otherwise("line"),
    )
    paths = placed["file"].unique().sort()
    return placed.with_columns(pl.col("file").cast(pl.Enum(paths)).to_physical()), paths.to_list()
