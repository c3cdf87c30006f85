"""The things to be matched: each source's properties and classes."""

import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import LABEL, OWL, RDF, RDFS, SKOS, SUB_CLASS, TYPE, local_name
from kgweld.schema.words import name_words

CLASS, PROPERTY = "class", "property"

# What a term is declared to be -> its kind, and the family within which it can be matched.
_DECLARATIONS = {
    OWL + "Class": (CLASS, None),
    RDFS + "Class": (CLASS, None),
    RDF + "Property": (PROPERTY, None),
    OWL + "FunctionalProperty": (PROPERTY, None),
    OWL + "DatatypeProperty": (PROPERTY, "data"),
    OWL + "ObjectProperty": (PROPERTY, "object"),
    OWL + "InverseFunctionalProperty": (PROPERTY, "object"),
    OWL + "SymmetricProperty": (PROPERTY, "object"),
    OWL + "TransitiveProperty": (PROPERTY, "object"),
}
_BETWEEN_CONCEPTS = (SKOS + "broader", SKOS + "narrower")
# Terms of the RDF and OWL languages have a fixed meaning, apart from those that only carry text.
_DESCRIPTIVE = (LABEL, RDFS + "comment", RDF + "value", RDFS + "seeAlso")


def statements_of(graph: Graph, *predicates: str) -> pl.DataFrame:
    """`source`, `subject`, `predicate`, `object` of the statements that use one of these IRIs."""
    found = graph.terms["text"].is_in(predicates) & (graph.terms["kind"] == Kind.IRI)
    chosen = pl.col("predicate").is_in(found.arg_true().to_list())
    return graph.statements.select("source", "subject", "predicate", "object").filter(chosen)


def term(graph: Graph, column: str, part: str = "text") -> pl.Expr:
    """The `text`, `kind` or `language` of the terms in a column."""
    return pl.lit(graph.terms[part]).gather(pl.col(column))


def list_elements(graph: Graph, *, concepts: bool = False) -> pl.DataFrame:
    """One row for each property and class of each source, numbered by `element`.

    Also `source`, `source_name`, `term`, `kind`, `uses`, `declared`, `family`, `iri`, `label`, `words` (null
    where the name says nothing), `minted` (the IRI is ours) and `reserved` (never to be matched).
    With `concepts`, SKOS concepts are classes. Otherwise they are records, as any other thing is.
    """
    typed = statements_of(graph, TYPE)
    used = pl.concat(
        frame.group_by("source", term=column).agg(uses=pl.len()).with_columns(kind=pl.lit(kind))
        for frame, column, kind in ((graph.statements, "predicate", PROPERTY), (typed, "object", CLASS))
    )
    declared = _declared(graph, typed, concepts)
    elements = (
        used.join(declared, on=["source", "term", "kind"], how="full", coalesce=True)
        .filter(~term(graph, "term", "kind").is_in([Kind.BLANK, Kind.LITERAL]))
        .join(_labels(graph, pl.concat([used["term"], declared["term"]])), on="term", how="left")
        .sort("kind", "source", "term")
        .with_columns(
            element=row_number(),
            uses=pl.col("uses").fill_null(0).cast(pl.Int64),
            declared=pl.col("declared").fill_null(False),
            source_name=pl.lit(pl.Series([source.name for source in graph.sources])).gather("source"),
            iri=term(graph, "term"),
            minted=term(graph, "term", "kind") != Kind.IRI,
        )
    )
    labels = pl.Series([label or local_name(iri) or iri for label, iri in elements["label", "iri"].rows()])
    iri = pl.col("iri")
    flags = statements_of(graph, OWL + "deprecated").filter(term(graph, "object").is_in(["true", "1"]))
    retired = pl.col("term").is_in(flags["subject"].implode()) & (pl.col("uses") == 0)
    standard = pl.any_horizontal(iri.str.starts_with(space) for space in (RDF, RDFS, OWL))
    return elements.with_columns(
        label=labels.cast(pl.String),
        words=name_words(labels.cast(pl.String)),
        reserved=(standard & ~iri.is_in(_DESCRIPTIVE)) | retired,
    )


def declared_terms(elements: pl.DataFrame) -> pl.DataFrame:
    """The elements that an ontology speaks of."""
    return elements.filter(pl.col("declared") & ~pl.col("reserved") & ~pl.col("minted"))


def _declared(graph: Graph, typed: pl.DataFrame, concepts: bool) -> pl.DataFrame:
    declarations = _DECLARATIONS | ({SKOS + "Concept": (CLASS, None)} if concepts else {})
    meanings = pl.DataFrame(
        [(iri, *meaning) for iri, meaning in declarations.items()], ["iri", "kind", "family"], orient="row"
    )
    stated = typed.with_columns(iri=term(graph, "object")).join(meanings, on="iri")
    found = [stated.select("source", "kind", "family", term="subject")]
    for predicates, kind, places in (
        ((SUB_CLASS, *(_BETWEEN_CONCEPTS if concepts else ())), CLASS, ("subject", "object")),
        ((RDFS + "domain", RDFS + "range"), PROPERTY, ("subject",)),
    ):
        implied = statements_of(graph, *predicates)
        found += [
            implied.select("source", kind=pl.lit(kind), family=pl.lit(None, pl.String), term=place)
            for place in places
        ]
    return pl.concat(found).group_by("source", "term", "kind").agg(pl.col("family").max(), declared=True)


def _labels(graph: Graph, terms: pl.Series) -> pl.DataFrame:
    """One label a term: untagged or English if there is one, as the rest of the output is."""
    language = term(graph, "object", "language").fill_null("en")
    return (
        statements_of(graph, LABEL, SKOS + "prefLabel")
        .filter(pl.col("subject").is_in(terms.implode()) & (term(graph, "object", "kind") == Kind.LITERAL))
        .select(term="subject", label=term(graph, "object"), foreign=~language.str.starts_with("en"))
        .sort("foreign", "label")
        .unique("term", keep="first")
        .drop("foreign")
    )


def with_sides(pairs: pl.DataFrame, elements: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """Add `left_COLUMN` and `right_COLUMN` from the elements that each pair names."""
    return pairs.with_columns(
        elements[column].gather(pairs[side]).alias(f"{side}_{column}")
        for side in ("left", "right")
        for column in columns
    )
