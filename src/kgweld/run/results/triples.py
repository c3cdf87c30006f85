"""The fused graph as triples."""

from collections.abc import Iterator

import polars as pl

from kgweld.formats.lifting.minting import Mint
from kgweld.formats.writers.ntriples import blank, iri, literal, term
from kgweld.graph import Kind
from kgweld.graph.model import CLASS
from kgweld.graph.vocabulary import OWL, RDF, RDFS, SAME_AS, TYPE, XSD
from kgweld.run.stages.axioms import fused_terms, inverses, subsumptions
from kgweld.run.stages.merge import Merged

BATCH = 200_000


def entity_namespace(base_iri: str) -> str:
    return Mint(base_iri, "entity").prefix


def fused_triples(merged: Merged, base_iri: str, *, axioms: bool = True) -> Iterator[pl.DataFrame]:
    """Batches of N-Triples terms: chosen facts, the mappings' `axioms`, described edges, the originals."""
    spelling = Spelling(merged, base_iri)
    for facts in merged.facts.filter(is_written(merged)).iter_slices(BATCH):
        yield spelling.triples(facts)
    if axioms:
        yield from map(as_iris, (inverses(merged.graph, merged.schema), subsumptions(merged.schema)))
    for edges in _described_edges(merged).iter_slices(BATCH):
        yield from _reified(spelling.terms(edges["edge"]), spelling.triples(edges))
    originals = merged.entities.own(merged.graph.records.select("term", entity=merged.entities.of_record))
    originals = originals.filter(merged.graph.terms["kind"].gather(originals["term"]) != Kind.BLANK)
    for batch in originals.unique().sort("entity", "term").iter_slices(BATCH):
        same = pl.select(
            s=spelling.entities.gather(batch["entity"]),
            p=iri(pl.lit(SAME_AS)),
            o=spelling.terms(batch["term"]),
        )
        yield same.filter(pl.col("s") != pl.col("o"))


def is_written(merged: Merged) -> pl.Expr:
    """Whether a fact is a triple of the fused graph. That an entity is the same as itself is none."""
    identity = pl.col("attribute").is_in(merged.attributes_of(SAME_AS)) & (
        pl.col("entity") == pl.col("target")
    )
    return pl.col("chosen") & ~identity.fill_null(False)


def as_iris(triples: pl.DataFrame) -> pl.DataFrame:
    return triples.select(iri(pl.col(place)).alias(place) for place in "spo")


class Spelling:
    """Facts as N-Triples terms. Classes and properties go by their fused IRIs, in axioms too."""

    def __init__(self, merged: Merged, base_iri: str) -> None:
        self.merged, self.fused = merged, fused_terms(merged.schema)
        self.attributes = pl.select(iri(pl.lit(merged.attributes["iri"]))).to_series()
        name = pl.col("id")
        entities = pl.when("blank").then(blank(name)).otherwise(iri(entity_namespace(base_iri) + name))
        self.entities = self._with_standard_terms(merged.entities.table.select(entities).to_series())

    def _with_standard_terms(self, entities: pl.Series) -> pl.Series:
        """rdf:nil, or a class in a list, is a record by the letter, but must keep its name."""
        records = self.merged.graph.records.with_columns(entity=self.merged.entities.of_record)
        standard = records.filter(
            pl.any_horizontal(pl.col("id").str.starts_with(space) for space in (RDF, RDFS, OWL, XSD))
            | pl.col("term").is_in(self.fused["term"].implode()),
            self.merged.graph.terms["kind"].gather(records["term"]) == Kind.IRI,
        ).unique("entity", keep="first", maintain_order=True)
        return entities.scatter(standard["entity"], self.terms(standard["term"]))

    def terms(self, numbers: pl.Series) -> pl.Series:
        terms = self.merged.graph.terms.gather(numbers).with_columns(number=numbers)
        fused = pl.col("number").replace_strict(
            self.fused["term"], self.fused["fused"], default=None, return_dtype=pl.String
        )
        # A part of a job knows each term's number in the whole, so that all parts label it alike.
        label = pl.format("b{}", "term" if "term" in terms else "number")
        return terms.select(pl.coalesce(iri(fused), term(label))).to_series()

    def triples(self, facts: pl.DataFrame) -> pl.DataFrame:
        graph = self.merged.graph
        said = graph.statements.select("subject", "predicate", "object").gather(facts["statement"])
        cells = (
            self.merged.cells.select("value", "datatype")
            .gather(facts["cell"])
            .with_columns(
                kind=facts["kind"], language=graph.terms["language"].gather(said["object"]).cast(pl.String)
            )
        )
        is_class = pl.col("kind") == CLASS
        values = cells.select(
            pl.coalesce(
                iri(pl.when(is_class).then("value")),
                literal(pl.col("value"), pl.col("datatype"), pl.col("language")),
            )
        ).to_series()
        subjects = self._or_terms(self.entities.gather(facts["entity"]), said["subject"])
        objects = self._or_terms(values.fill_null(self.entities.gather(facts["target"])), said["object"])
        return pl.DataFrame({"s": subjects, "p": self.attributes.gather(facts["attribute"]), "o": objects})

    def _or_terms(self, spelled: pl.Series, terms: pl.Series) -> pl.Series:
        missing = spelled.is_null().arg_true()
        return spelled.scatter(missing, self.terms(terms.gather(missing))) if len(missing) else spelled


def _described_edges(merged: Merged) -> pl.DataFrame:
    """The facts that are edges of a property graph and have attributes in the fused graph."""
    statements = merged.graph.statements
    loose = merged.facts.filter("chosen", pl.col("entity").is_null())
    described = statements["subject"].gather(loose["statement"]).unique()
    described = described.filter(merged.graph.terms["kind"].gather(described) == Kind.EDGE)
    edges = merged.facts.with_columns(edge=statements["graph"].gather(merged.facts["statement"]))
    return edges.filter(pl.col("edge").is_in(described.implode())).sort("edge", maintain_order=True)


def _reified(edges: pl.Series, triples: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Plain RDF reification, which every store reads, ties an edge's attributes to its fused ends."""
    parts = {
        TYPE: iri(pl.lit(RDF + "Statement")),
        RDF + "subject": pl.col("s"),
        RDF + "predicate": pl.col("p"),
        RDF + "object": pl.col("o"),
    }
    for predicate, part in parts.items():
        yield triples.select(edge=edges, predicate=iri(pl.lit(predicate)), part=part)
