"""Which entities each statement is between."""

from dataclasses import dataclass, replace

import narwhals as nw
import polars as pl

from kgweld.engines import Table, union
from kgweld.engines.held import TERMS, HeldGraph
from kgweld.graph import Kind
from kgweld.graph.vocabulary import OWL, RDFS
from kgweld.run.distributed.fusion.pieces import records_only
from kgweld.run.ontology import binds
from kgweld.run.stages.merge import turn_inverses


@dataclass(frozen=True)
class Survey:
    """The stretch of terms that each kind has, and whether the sources have axioms that can be broken."""

    kinds: dict[Kind, range]
    binds: bool

    @classmethod
    def of(cls, graph: HeldGraph) -> "Survey":
        terms = graph.engine.collect(graph.engine.each_batch(_landmarks, graph.terms, TERMS))
        spans = terms.group_by("kind").agg(first=pl.min("term"), last=pl.max("term"))
        found = {Kind(kind): range(first, last + 1) for kind, first, last in spans.iter_rows()}
        words = replace(records_only(graph.sources).graph, terms=terms)
        return cls(dict.fromkeys(Kind, range(0)) | found, binds(words))

    def is_a(self, column: str, kind: Kind) -> nw.Expr:
        return nw.col(column).is_between(self.kinds[kind].start, self.kinds[kind].stop, "left")


def _landmarks(terms: pl.DataFrame) -> pl.DataFrame:
    term, text = pl.col("term"), pl.col("text").str
    outermost = (term == term.min().over("kind")) | (term == term.max().over("kind"))
    return terms.filter(outermost | text.starts_with(RDFS) | text.starts_with(OWL))


def find_ends(graph: HeldGraph, placed: Table, survey: Survey) -> Table:
    """The statements, with the places of the entities of their subject (`own`) and their object (`other`).

    `joined` says whether the first has several records. An edge's attributes go wherever the edge does, so
    they have its ends, and its predicate as their `way`. Any other statement's way is its own predicate.
    """
    subjects = placed.select("source", subject="term", own="place", joined=~nw.col("probability").is_null())
    objects = placed.select("source", object="term", other="place")
    ends = graph.statements.join(subjects, on=["source", "subject"], how="left")
    ends = ends.join(objects, on=["source", "object"], how="left").with_columns(way=nw.col("predicate"))
    ends = graph.engine.materialise(ends)
    if not survey.kinds[Kind.EDGE]:
        return ends
    borrowed, on_edge = ("own", "joined", "other", "way"), survey.is_a("subject", Kind.EDGE)
    edges = ends.filter(survey.is_a("graph", Kind.EDGE)).select(*borrowed, subject="graph").unique("subject")
    attributes = ends.filter(on_edge).drop(*borrowed).join(edges, on="subject", how="left")
    columns = ends.collect_schema().names()
    return graph.engine.materialise(union([ends.filter(~on_edge), attributes.select(columns)]))


def with_inverses_turned(graph: HeldGraph, ends: Table, inverses: pl.DataFrame) -> Table:
    """Add the entity that each statement is `about`, and its `target`. `inverses` has `source` and `way`."""
    ends = ends.join(graph.engine.load(inverses.with_columns(inverse=True)), on=["source", "way"], how="left")
    return turn_inverses(ends.with_columns(about=nw.col("own"), target=nw.col("other")), "about", "target")
