"""Whether there are records to compare, or only ontologies."""

import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.vocabulary import OWL, SKOS, TYPE
from kgweld.schema.elements import statements_of, term

_HEADERS = (OWL + "Ontology", OWL + "AnnotationProperty", SKOS + "ConceptScheme", SKOS + "Collection")


def holds_instances(graph: Graph, elements: pl.DataFrame) -> bool:
    """Whether several sources describe things, and not only an ontology with its axioms and annotations."""
    terms = elements.filter("declared").select("source", subject="term")
    headers = statements_of(graph, TYPE).filter(term(graph, "object").is_in(_HEADERS))
    annotations = graph.statements.join(terms, on=["source", "subject"], how="semi")
    things = (
        graph.records.filter(term(graph, "term", "kind") != Kind.BLANK)
        .join(graph.statements.select("source", term="subject"), on=["source", "term"], how="semi")
        .join(terms.rename({"subject": "term"}), on=["source", "term"], how="anti")
        .join(annotations.select("source", term="object"), on=["source", "term"], how="anti")
        .join(headers.select("source", term="subject"), on=["source", "term"], how="anti")
    )
    plain = set(graph.records["source"].unique()) - set(terms["source"].unique())
    return len(plain | set(things["source"].unique())) > 1
