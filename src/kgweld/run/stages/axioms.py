"""The sources' ontologies in the fused vocabulary, and the axioms that the mappings add to them."""

import polars as pl

from kgweld.graph import Graph
from kgweld.graph.vocabulary import OWL, SUB_CLASS, SUB_PROPERTY
from kgweld.schema import Schema

# These say nothing once both their ends have one name.
REFLEXIVE = (SUB_CLASS, SUB_PROPERTY, OWL + "equivalentClass", OWL + "equivalentProperty")


def fused_terms(schema: Schema) -> pl.DataFrame:
    """`term`, its `fused` IRI, and the `first` term that has it.

    What is said of a property does not hold of its inverse, or in another unit, so those are left out.
    """
    straight = schema.properties.filter(~pl.col("inverse"), pl.col("scale") == 1)
    terms = pl.concat(
        [schema.classes.select("fused", term="class"), straight.select("fused", term="property")]
    )
    return terms.unique("term", keep="first").with_columns(first=pl.min("term").over("fused"))


def inverses(graph: Graph, schema: Schema) -> pl.DataFrame:
    """`source`, `s`, `p`, `o` (IRIs): ties each reversed property that axioms speak of to the fused one."""
    turned = schema.properties.filter("inverse").unique("property", keep="first", maintain_order=True)
    if turned.height:
        term, statements = pl.col("property"), graph.statements
        turned = turned.filter(
            term.is_in(statements["subject"].implode()) | term.is_in(statements["object"].implode())
        )
    return turned.select(
        "source", s=graph.terms["text"].gather(turned["property"]), p=pl.lit(OWL + "inverseOf"), o="fused"
    )


def subsumptions(schema: Schema) -> pl.DataFrame:
    """`s`, `p`, `o` (IRIs): each fused class or property that the matcher found to be a kind of another."""
    found = schema.mappings.filter(pl.col("relation").is_in(["<", ">"]), ~pl.col("inverse"))
    if found.is_empty():
        return pl.DataFrame(schema=dict.fromkeys("spo", pl.String))
    terms, below = fused_terms(schema), pl.col("relation") == "<"
    left, right = (
        pl.col(side).replace_strict(terms["term"], terms["fused"], default=None) for side in ("left", "right")
    )
    triples = found.select(
        s=pl.when(below).then(left).otherwise(right),
        p=pl.when(pl.col("kind") == "class").then(pl.lit(SUB_CLASS)).otherwise(pl.lit(SUB_PROPERTY)),
        o=pl.when(below).then(right).otherwise(left),
    )
    return triples.filter(pl.col("s") != pl.col("o")).unique().sort(pl.all())
