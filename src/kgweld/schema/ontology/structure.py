"""Where a term stands among the others, and whether two terms stand in matching places."""

from dataclasses import dataclass

import polars as pl

from kgweld.graph import Graph
from kgweld.graph.vocabulary import OWL, RDF, RDFS
from kgweld.schema.elements import CLASS, PROPERTY, statements_of

_LEVELS = 3
_LONGEST_UNION = 20


@dataclass(frozen=True)
class Structure:
    """Each frame has `element` and `other`.

    above: what a term is a kind or a part of, up to a few steps away.
    domains, ranges: the classes that a property is declared for; each class of a union.
    """

    above: pl.DataFrame
    domains: pl.DataFrame
    ranges: pl.DataFrame


def read_structure(graph: Graph, declared: pl.DataFrame) -> Structure:
    """Follow each link through anonymous restrictions and unions to the named terms behind them."""
    inside = statements_of(
        graph, OWL + "someValuesFrom", OWL + "unionOf", OWL + "intersectionOf", RDF + "first", RDF + "rest"
    ).select("source", object="subject", inner="object")

    def links(predicate: str, kind: str, other_kind: str) -> pl.DataFrame:
        starts = declared.filter(kind=kind).select("element", "source", subject="term")
        ends = declared.filter(kind=other_kind).select("source", other="element", object="term")
        reached = statements_of(graph, RDFS + predicate).join(starts, on=["source", "subject"])
        found = []
        for _ in range(_LONGEST_UNION):
            found.append(reached.join(ends, on=["source", "object"])["element", "other"])
            anonymous = reached.join(ends, on=["source", "object"], how="anti")
            reached = (
                anonymous.join(inside, on=["source", "object"])
                .select("element", "source", object="inner")
                .unique()
            )
            if reached.is_empty():
                break
        return pl.concat(found).unique()

    parents = pl.concat([links("subClassOf", CLASS, CLASS), links("subPropertyOf", PROPERTY, PROPERTY)])
    above = parents.with_columns(steps=1)
    for steps in range(1, _LEVELS):
        further = above.filter(steps=steps).join(parents, left_on="other", right_on="element")
        above = pl.concat([above, further.select("element", other="other_right", steps=steps + 1).unique()])
    above = (
        above.filter(pl.col("element") != pl.col("other")).group_by("element", "other").agg(pl.min("steps"))
    )
    return Structure(above, links("domain", PROPERTY, CLASS), links("range", PROPERTY, CLASS))


def linked(pairs: pl.DataFrame, links: pl.DataFrame, anchors: pl.DataFrame) -> pl.Series:
    """For each pair: whether `links` lead from its two terms to the two terms of some anchor."""
    found = (
        pairs["left", "right"]
        .join(links["element", "other"], left_on="left", right_on="element")
        .join(anchors.select(other="left", partner="right"), on="other")
        .join(links.select(right="element", partner="other"), on=["right", "partner"], how="semi")
        .select("left", "right", found=True)
        .unique()
    )
    return pairs.join(found, on=["left", "right"], how="left", maintain_order="left")["found"].fill_null(
        False
    )
