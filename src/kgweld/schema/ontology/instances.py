"""Whether there are records to compare, or only ontologies."""

import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.vocabulary import OWL, SKOS, TYPE
from kgweld.schema.elements import statements_of, term

_HEADERS = (OWL + "Ontology", OWL + "AnnotationProperty", SKOS + "ConceptScheme", SKOS + "Collection")


def holds_instances(graph: Graph, elements: pl.DataFrame) -> bool:
    """Whether several sources describe things, and not only an ontology with its axioms and annotations."""
    plain = set(graph.records["source"].unique()) - set(elements.filter("declared")["source"].unique())
    return len(plain | set(described_things(graph, elements)["source"].unique())) > 1


def described_things(graph: Graph, elements: pl.DataFrame) -> pl.DataFrame:
    """The records that something is said of, apart from those that only annotate an ontology."""
    terms = elements.filter("declared").select("source", subject="term")
    headers = statements_of(graph, TYPE).filter(term(graph, "object").is_in(_HEADERS))
    annotations = graph.statements.join(terms, on=["source", "subject"], how="semi")
    return (
        graph.records.filter(term(graph, "term", "kind") != Kind.BLANK)
        .join(graph.statements.select("source", term="subject"), on=["source", "term"], how="semi")
        .join(terms.rename({"subject": "term"}), on=["source", "term"], how="anti")
        .join(annotations.select("source", term="object"), on=["source", "term"], how="anti")
        .join(headers.select("source", term="subject"), on=["source", "term"], how="anti")
    )
