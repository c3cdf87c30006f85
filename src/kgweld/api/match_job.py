"""The work behind `match`: align the records, if there are any, and then match the terms."""

import os
from collections.abc import Sequence
from functools import cached_property

import polars as pl

from kgweld.api.match_seeds import Seeds, split_seeds
from kgweld.formats import SourceLike, read_sources
from kgweld.formats.sources import name_sources
from kgweld.graph import Graph
from kgweld.progress import step
from kgweld.run.config.settings import Settings
from kgweld.run.stages.linking import read_graph, read_values
from kgweld.schema.cells import shared_records, with_value_kinds
from kgweld.schema.deciding import decide, observe
from kgweld.schema.elements import declared_terms, list_elements, with_sides
from kgweld.schema.matcher import mapping_rows
from kgweld.schema.ontology import holds_instances
from kgweld.schema.ontology.imports import provided, report_imports
from kgweld.schema.ontology.knowledge import Encoder, Knowledge, from_background, from_wordnet
from kgweld.schema.ontology.wordnet import WordNet, read_wordnet
from kgweld.schema.result import PROPOSALS, as_text, turned_round
from kgweld.values import Values


class MatchJob:
    """Two sources and what the user brings to them. The costly parts are worked out at need."""

    def __init__(
        self,
        a: SourceLike,
        b: SourceLike,
        seeds: SourceLike | None,
        settings: Settings,
        wordnet: str | os.PathLike[str] | None,
        background: Sequence[SourceLike],
    ) -> None:
        self._settings = settings
        self._first = name_sources([a, b])[0].name
        self.wordnet: WordNet | None = None if wordnet is None else read_wordnet(wordnet)
        self.background: Graph | None = read_sources(list(background)) if background else None
        self.graph = read_graph([a, b], settings, headers=True)
        report_imports(self.graph, provided(self.background) if self.background else ())
        self.elements = list_elements(self.graph, concepts=True)
        none = Seeds(pl.DataFrame(schema=PROPOSALS), None)
        self.seeds = none if seeds is None else split_seeds(seeds, self.graph, self.elements)
        self.matched_entities: int | None = None

    @property
    def shared_terms(self) -> int:
        terms = declared_terms(self.elements)["kind", "term"]
        return len(terms) - terms.n_unique()

    @cached_property
    def values(self) -> Values:
        return read_values(self.graph, self._settings)

    @cached_property
    def clusters(self) -> pl.DataFrame | None:
        if self.seeds.records is None and not holds_instances(self.graph, self.elements):
            return None
        from kgweld.alignment import align_records

        clusters = align_records(
            self.graph, self.values, seeds=self.seeds.records, encoder=self._encoder
        ).clusters
        self.matched_entities = shared_records(self.graph, clusters)["entity"].n_unique()
        return clusters

    @cached_property
    def _encoder(self) -> Encoder | None:
        if not self._settings.text_model:
            return None
        from kgweld.text import load_encoder

        return load_encoder(self._settings.text_model)

    def default(self) -> pl.DataFrame:
        """The proposals that the default matcher accepts."""
        graph, elements, clusters = self.graph, self.elements, self.clusters
        thesauri = [from_wordnet(self.wordnet)] if self.wordnet else []
        thesauri += [from_background(self.background)] if self.background else []
        knowledge, observed = Knowledge(thesauri, self._encoder), pl.DataFrame(schema=PROPOSALS)
        with step("Matching the schemas"):
            if clusters is not None:
                elements = with_value_kinds(elements, graph, self.values)
                observed = observe(graph, self.values, elements, clusters)
            terms = declared_terms(elements)
            # With no values to go by, headers are matched as an ontology's terms are.
            if not self.matched_entities and (clusters is None or thesauri or knowledge.encoder):
                headers = elements.filter(
                    ~pl.col("reserved") & ~pl.col("source").is_in(terms["source"].implode())
                )
                terms = pl.concat([terms, headers.drop_nulls("words")]).sort("element")
            stated = self.seeds.terms.filter(pl.col("relation").is_in(["<", ">", "%"]))
            found = decide(
                graph, terms, elements, observed, self.seeds.given, knowledge, stated=stated, implied=True
            )
        return found.mappings

    def table(self, mappings: pl.DataFrame) -> pl.DataFrame:
        """The mappings as text. Sources are sorted by name inside, but the first given goes left."""
        sided = with_sides(mappings, self.elements, "source_name")
        turn = (pl.col("right_source_name") == self._first) & (pl.col("left_source_name") != self._first)
        rows = mapping_rows(turned_round(sided, turn), self.elements.with_columns(name="label"))
        return as_text(rows, self.graph, self.elements["term", "label"].unique())
