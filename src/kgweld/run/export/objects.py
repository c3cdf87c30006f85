"""A run as the objects of libraries that kgweld does not depend on."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

import polars as pl

from kgweld.errors import UsageError
from kgweld.graph.vocabulary import XSD
from kgweld.run.export.elements import Elements
from kgweld.run.export.finished import ASSERTED, Finished
from kgweld.run.export.property_graph import PropertyGraph
from kgweld.run.export.provenance import PROV, quads
from kgweld.run.export.rdf import prefixes_of
from kgweld.run.export.tables import terms_of


def as_pandas(table: pl.DataFrame) -> Any:
    """Whole numbers and truth values stay what they are where some are missing."""
    pandas, arrow = _libraries("pandas", "pyarrow")
    nullable = {arrow.int64(): pandas.Int64Dtype(), arrow.int32(): pandas.Int32Dtype()}
    return table.to_pandas(types_mapper=(nullable | {arrow.bool_(): pandas.BooleanDtype()}).get)


def as_networkx(run: Finished) -> Any:
    (networkx,) = _libraries("networkx")
    source, graph = PropertyGraph(run), networkx.MultiDiGraph()
    graph.add_nodes_from((node.pop("entity"), node) for node in _dictionaries(source.nodes))
    graph.add_edges_from(
        (edge.pop("subject"), edge.pop("object"), edge) for edge in _dictionaries(source.edges)
    )
    return graph


def as_rdflib(run: Finished, graph: str, *, provenance: bool) -> Any:
    if provenance and graph != ASSERTED:
        raise UsageError("With `provenance`, each kind of fact is a graph of the dataset. Leave out `graph`.")
    run.require(graph)
    (rdflib,) = _libraries("rdflib")
    whole = rdflib.Dataset() if provenance else rdflib.Graph()
    for prefix, space in (prefixes_of(run) | {"prov": PROV}).items():
        whole.bind(prefix, space)
    for batch in quads(run) if provenance else run.triples(graph):
        terms = _rdflib_terms(rdflib, pl.concat(batch).unique())
        for (name,), rows in batch.group_by(pl.col("g") if "g" in batch else pl.lit(None).alias("g")):
            part = whole.graph(terms[name]) if name else whole.default_graph if provenance else whole
            part.addN((terms[s], terms[p], terms[o], part) for s, p, o in rows.select(*"spo").iter_rows())
    return whole


def _rdflib_terms(rdflib: Any, tokens: pl.Series) -> dict[str, Any]:
    """Made here and not by its parser, which is slower and respells literals."""

    def term(text: str, datatype: str | None, language: str | None) -> Any:
        if datatype is None:
            return rdflib.BNode(text[2:]) if text.startswith("_:") else rdflib.URIRef(text)
        is_text = language or datatype == XSD + "string"
        return rdflib.Literal(text, language, None if is_text else datatype, normalize=False)

    return {token: term(*parts) for token, parts in zip(tokens, terms_of(tokens).iter_rows(), strict=True)}


def _dictionaries(elements: Elements) -> Iterator[dict[str, Any]]:
    for height, columns in elements.typed(lambda _: True):
        found: list[dict[str, Any]] = [{} for _ in range(height)]
        for name, cells in columns.items():
            for row, value in cells.iter_rows():
                found[row][name] = value
        yield from found


def _libraries(*names: str) -> list[Any]:
    try:
        return [import_module(name) for name in names]
    except ImportError:
        raise UsageError(f"This needs {' and '.join(names)}. Run: pip install {' '.join(names)}") from None
