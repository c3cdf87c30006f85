"""The terms with which an ontology is written, such as skos:altLabel. They are not among those it defines."""

import polars as pl

from kgweld.graph import Graph
from kgweld.graph.vocabulary import TYPE
from kgweld.schema.ontology.instances import described_things


def with_annotations_reserved(graph: Graph, elements: pl.DataFrame) -> pl.DataFrame:
    """A source that declares terms offers an undeclared one only if it says something of a thing with it."""
    things = described_things(graph, elements).select("source", subject="term")
    said = graph.statements.join(things, on=["source", "subject"], how="semi")
    typed = pl.col("predicate").eq_missing(graph.iri(TYPE))
    used = said.select(
        "source", term=pl.when(typed).then("object").otherwise("predicate"), used=True
    ).unique()
    annotates = pl.col("used").is_null() & ~pl.col("declared") & pl.col("declared").any().over("source")
    return (
        elements.join(used, on=["source", "term"], how="left", maintain_order="left")
        .with_columns(reserved=pl.col("reserved") | annotates)
        .drop("used")
    )
