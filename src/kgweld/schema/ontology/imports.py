"""`owl:imports`, which is looked for among the given files and never fetched."""

import logging
from collections.abc import Collection

import polars as pl

from kgweld.graph import Graph
from kgweld.graph.vocabulary import OWL, TYPE
from kgweld.schema.elements import statements_of, term

_log = logging.getLogger("kgweld")


def _ontologies(graph: Graph, statements: pl.DataFrame, place: str) -> dict[str, list[int]]:
    """The ontologies named in this place, whatever their scheme and last mark, with their sources."""
    iri = term(graph, place).str.replace(r"^https:", "http:").str.strip_chars_end("/#")
    return dict(statements.group_by(iri=iri).agg(pl.col("source").unique().sort()).sort("iri").rows())


def imported(graph: Graph) -> dict[str, list[int]]:
    return _ontologies(graph, statements_of(graph, OWL + "imports"), "object")


def provided(graph: Graph) -> dict[str, list[int]]:
    headers = statements_of(graph, TYPE).filter(term(graph, "object") == OWL + "Ontology")
    versions = statements_of(graph, OWL + "versionIRI").with_columns(subject="object")
    return _ontologies(graph, pl.concat([headers, versions]), "subject")


def report_imports(graph: Graph, elsewhere: Collection[str] = ()) -> None:
    """Warn of each imported ontology that no given file is."""
    wanted = imported(graph)
    for iri in sorted(wanted.keys() - {*provided(graph), *elsewhere}) if wanted else ():
        _log.warning(
            "%s, imported by %s, is not among the given files and is not fetched. "
            "To use it, put both files in a folder and give that as the source.",
            iri,
            " and ".join(graph.sources[source].name for source in wanted[iri]),
        )
