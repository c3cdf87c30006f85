"""A solved network as RDF."""

from collections.abc import Iterator
from urllib.parse import quote

import polars as pl

from kgweld.formats.rdf.ntriples import PLAIN_IRI
from kgweld.graph import Kind
from kgweld.graph.vocabulary import DEFAULT_BASE
from kgweld.reasoning.facts.terms import Terms
from kgweld.reasoning.qualitative.findings import Findings
from kgweld.reasoning.qualitative.reading import Constraints

NODES = f"{DEFAULT_BASE}/node/"
_PLACES = ["subject", "predicate", "object"]
_BATCH = 500_000


def as_triples(findings: Findings, inferred_only: bool) -> Iterator[pl.DataFrame]:
    """Batches of N-Triples terms: what the RDF sources say, then each relation that they do not."""
    graph = findings.constraints.graph
    terms = Terms(graph.terms if graph else None)
    nodes = terms.number(_node_terms(findings.constraints))
    found = pl.concat(findings.statements(inferred_only))
    properties = found["property"].unique().sort()
    triples = pl.select(
        subject=nodes.gather(found["left"]),
        predicate=found["property"].replace_strict(properties, list(map(terms.iri, properties))),
        object=nodes.gather(found["right"]),
    ).cast(pl.Int32)
    if graph:
        stated = graph.statements.select(_PLACES).unique(maintain_order=True)
        triples = triples.join(stated, on=_PLACES, how="anti", maintain_order="left")
        triples = triples if inferred_only else pl.concat([stated, triples])
    for batch in triples.iter_slices(_BATCH):
        yield pl.DataFrame([terms.spell(column) for column in batch])


def _node_terms(constraints: Constraints) -> pl.DataFrame:
    """A table's name is an IRI if it is written as one, and the end of one otherwise."""
    names = constraints.names
    is_iri, is_blank = ("<" + names + ">").str.contains(f"^{PLAIN_IRI}$"), names.str.starts_with("_:")
    if constraints.graph:
        is_iri |= names.is_in(constraints.graph.terms.filter(kind=Kind.IRI)["text"].implode())
    plain = (~is_iri & ~is_blank).arg_true()
    minted = pl.Series([NODES + quote(name, safe="") for name in names.gather(plain)], dtype=pl.String)
    return pl.select(
        kind=pl.when(is_blank).then(Kind.BLANK).otherwise(Kind.IRI),
        text=names.str.strip_prefix("_:").scatter(plain, minted),
    )
