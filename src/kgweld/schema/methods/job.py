"""What a method works on: two sources' terms, and the resources that the user gave."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from kgweld.graph import Graph
from kgweld.graph.model import row_number
from kgweld.schema.methods.extents import Extents
from kgweld.schema.methods.phrases import phrases
from kgweld.schema.ontology.model import Ontologies
from kgweld.schema.ontology.wordnet import WordNet
from kgweld.values import Values

# A name that more terms of a source share names none of them.
_MOST_NAMESAKES = 20


@dataclass
class Job:
    """The left terms are of source 0 and the right of source 1. What is costly is a function, called at need.

    ontologies: its `terms` are all the elements, so that a row's number is its `element`.
    clusters: which records are one thing, or None where there are none to align.
    default: the proposals that the default matcher accepts.
    corpus: passages of text, each with a tab between its two languages if it has two.
    """

    ontologies: Ontologies
    values: Callable[[], Values]
    clusters: Callable[[], pl.DataFrame | None]
    default: Callable[[], pl.DataFrame]
    wordnet: WordNet | None = None
    corpus: pl.Series | None = None
    background: Graph | None = None

    @property
    def terms(self) -> pl.DataFrame:
        return self.ontologies.terms

    @property
    def has_resources(self) -> bool:
        return any(given is not None for given in (self.wordnet, self.corpus, self.background))

    @property
    def definitions(self) -> pl.DataFrame:
        return self.matchable(self.ontologies.definitions)

    def matchable(self, frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """The rows whose terms are not those of RDF and OWL themselves."""
        reserved = pl.lit(self.terms["reserved"])
        return frame.filter(~reserved.gather(pl.col(column)) for column in columns or ("element",))

    def of(self, column: str, part: str = "label") -> pl.Expr:
        """The `label`, `source`, `kind` and so on of the elements in a column."""
        return pl.lit(self.terms[part]).gather(pl.col(column))

    @property
    def compatible(self) -> pl.Expr:
        """Whether `left` and `right` may match. A property of literals is not one whose values are things."""
        return (self.of("left", "family") == self.of("right", "family")).fill_null(True)

    @cached_property
    def names(self) -> pl.DataFrame:
        """`name` (the row), `element`, `source`, `kind`, `text`, `weight`, `phrase` and its `letters`.

        `shown` is the name as a reason quotes it.
        """
        names = self.matchable(self.ontologies.names)["element", "source", "kind", "text", "weight"]
        as_written = pl.col("text").str.to_lowercase().str.replace_all(r"[\W_]", "") == pl.col("letters")
        read = pl.when(~as_written).then(pl.format(' (read as "{}")', "phrase"))
        return (
            names.with_columns(phrase=phrases(names["text"]))
            .drop_nulls("phrase")
            .with_columns(letters=pl.col("phrase").str.replace_all(" ", ""))
            .filter(pl.col("element").n_unique().over("source", "kind", "letters") <= _MOST_NAMESAKES)
            .sort("element", -pl.col("weight"), "text")
            .with_columns(name=row_number(), shown=pl.format('"{}"{}', "text", read.fill_null("")))
        )

    @cached_property
    def links(self) -> pl.DataFrame:
        """`element` has `other` as a first-order neighbour in some `role`. Each link is there both ways."""
        ontologies = self.ontologies
        forwards = pl.concat(
            frame["element", "other"].drop_nulls().with_columns(role=pl.lit(role, pl.Int32))
            for role, frame in enumerate(
                (ontologies.parents, ontologies.restrictions, ontologies.domains, ontologies.ranges), 1
            )
        )
        backwards = forwards.select(element="other", other="element", role=-pl.col("role"))
        return self.matchable(pl.concat([forwards, backwards]).unique(), "element", "other")

    @cached_property
    def parents(self) -> pl.DataFrame:
        """The is-a links, without those to owl:Thing."""
        return self.matchable(self.ontologies.parents, "element", "other")

    @cached_property
    def extents(self) -> Extents:
        return Extents(self.ontologies, self.parents, self.values, self.clusters)
