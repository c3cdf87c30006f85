"""Triples as callers give them, numbered: sources, lists of terms, or frames of terms."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from kgweld.errors import EmptySourceError, InputError
from kgweld.formats import ReadOptions, SourceLike
from kgweld.formats.files import File
from kgweld.formats.rdf.ntriples import read_blocks
from kgweld.formats.tables import frames
from kgweld.formats.writers.ntriples import LITERAL_ESCAPES
from kgweld.graph import Graph, Kind, Source
from kgweld.graph.parts import renumbered
from kgweld.graph.vocabulary import TYPE, XSD
from kgweld.reasoning.closure import with_paths
from kgweld.reasoning.datalog.parsing import PREFIXES
from kgweld.reasoning.facts.showing import POSITIONS
from kgweld.reasoning.facts.terms import Terms

# Text, a number, a date or a truth value, or a term of rdflib or pyoxigraph.
TermLike: TypeAlias = Any
Triples: TypeAlias = (
    SourceLike | Iterable[SourceLike] | Mapping[str, SourceLike] | Iterable[Sequence[TermLike]]
)
Numbered: TypeAlias = tuple[pl.DataFrame, list[str]]

_DATATYPES = {
    **{bool: "boolean", int: "integer", float: "double"},
    **{Decimal: "decimal", date: "date", datetime: "dateTime"},
}
_SPELLINGS = {"True": "true", "False": "false", "inf": "INF", "-inf": "-INF", "nan": "NaN"}
_ESCAPES = str.maketrans(LITERAL_ESCAPES)
_REMEDY = """Write an IRI in full, a blank node as _:name, and a literal in quotes: '"Ann"', '"Ann"@en'."""
_ANY_IRI = "<kgweld:any>"


class Intake:
    """A file's blank nodes are its own, each time it is given. Those in memory go by their labels."""

    def __init__(self, read: Callable[[Any], Graph]) -> None:
        self._read, self._scopes = read, dict[str, str]()

    def first(self, triples: Triples | None) -> tuple[Terms, Numbered]:
        """As `numbered`, with a new dictionary: the reader's own, which spares numbering its terms again."""
        given = sorted_out([] if triples is None else triples)
        graph = self._graph(given)
        if isinstance(graph, pl.DataFrame):
            terms = Terms()
            return terms, (numbered_text(graph, terms), [])
        terms = Terms(self._scoped(graph, given))
        return terms, _placed(graph, graph.statements, given)

    def numbered(self, triples: Triples, terms: Terms) -> Numbered:
        """The triples as ids, and the paths of the files that they came from."""
        given = sorted_out(triples)
        graph = self._graph(given)
        if isinstance(graph, pl.DataFrame):
            return numbered_text(graph, terms), []
        return _placed(graph, renumbered(graph.statements, terms.number(self._scoped(graph, given))), given)

    def pattern(self, given: Sequence[TermLike | None], terms: Terms) -> list[int | None]:
        ids = self.numbered([[_ANY_IRI if term is None else term for term in given]], terms)[0].row(0)
        return [None if term is None else number for term, number in zip(given, ids, strict=True)]

    def _graph(self, given: Any) -> Graph | pl.DataFrame:
        """Read sources. A lone one may be a graph without triples, from which the axioms still follow."""
        if isinstance(given, pl.DataFrame):
            return given
        try:
            return self._read(given)
        except EmptySourceError as error:
            if isinstance(given, list | tuple | Mapping) and len(given) > 1:
                raise
            if not _is_rdflib(given):
                logging.getLogger("kgweld").warning(f"{error.file} has no triples.")
            return pl.DataFrame()

    def _scoped(self, graph: Graph, given: Any) -> pl.DataFrame:
        return relabelled(graph.terms, blank_scopes(graph.sources, given, self._scopes))


def blank_scopes(sources: Sequence[Source], given: Any, earlier: dict[str, str]) -> dict[str, str]:
    """What stands before the labels of each file's blank nodes. `earlier` grows by the new files."""
    return {
        f"s{s}f{f}": ""
        if _is_rdflib(given)
        else earlier.setdefault(file.sha256 or file.path, f"f{len(earlier)}_")
        for s, source in enumerate(sources)
        for f, file in enumerate(source.files)
    }


def relabelled(terms: pl.DataFrame, scopes: Mapping[str, str]) -> pl.DataFrame:
    places = (terms["kind"] == Kind.BLANK).arg_true()
    if places.is_empty() or not scopes:
        return terms
    scope, label = terms["text"].gather(places).str.splitn("_", 2).struct.unnest()
    labels = scope.replace_strict(scopes) + label
    return terms.with_columns(terms["text"].clone().scatter(places, labels))


def _is_rdflib(thing: Any) -> bool:
    return "rdflib" in frames.library_of(thing)


def _placed(graph: Graph, statements: pl.DataFrame, given: Any) -> Numbered:
    return (statements, []) if _is_rdflib(given) else with_paths(graph, statements)


def sorted_out(triples: Any) -> Any:
    """A frame of terms as text, or else sources."""
    if frames.library_of(triples) & {"polars", "pandas"}:
        frame = frames.as_polars(triples)
        is_triples = set(frame.columns) - {"inferred"} == set(POSITIONS)
        if is_triples and all(map(_is_predicate, frame["predicate"].head(1))):
            return frame.select(pl.col(POSITIONS).cast(pl.String))
        return [triples]
    if _is_rdflib(triples) or isinstance(triples, str | os.PathLike | Mapping):
        return triples
    items = list(triples)
    if isinstance(triples, tuple) and len(items) == 3 and _is_predicate(items[1]):
        items = [triples]
    if items and not isinstance(items[0], tuple | list) and "pyoxigraph" not in frames.library_of(items[0]):
        return items
    rows = [tuple(map(_text, item)) for item in items]
    for number, row in enumerate(rows, 1):
        if len(row) != 3:
            raise InputError(
                f"triple {number} has {len(row)} terms.", remedy="Give (subject, predicate, object)."
            )
    return pl.DataFrame(rows, dict.fromkeys(POSITIONS, pl.String), orient="row")


def _is_predicate(item: Any) -> bool:
    """Tells terms from the labels of a table, and one triple from a tuple of three paths."""
    return isinstance(item, str) and bool(re.match(r"a$|<?[A-Za-z][\w+.\-]+:", item))


def _text(term: TermLike) -> str | None:
    term = term.item() if isinstance(term, np.number | np.bool_) else term
    if term is None or type(term) is str:
        return term
    if datatype := _DATATYPES.get(type(term)):
        text = format(term, "f") if isinstance(term, Decimal) else str(term).replace(" ", "T")
        return f'"{_SPELLINGS.get(text, text)}"^^<{XSD}{datatype}>'
    if not _is_rdflib(term):
        return str(term)
    if not hasattr(term, "datatype"):
        return str(term.n3())
    suffix = f"@{term.language}" if term.language else f"^^<{term.datatype}>" if term.datatype else ""
    return f'"{str(term).translate(_ESCAPES)}"{suffix}'


def _spelled(text: pl.Expr) -> pl.Expr:
    for prefix, namespace in PREFIXES.items():
        text = text.str.replace(rf'^((?s:".*"\^\^)?){prefix}:(\w+)$', f"${{1}}<{namespace}${{2}}>")
    text = text.replace({"a": TYPE}).str.replace_many({"\n": "\\n", "\r": "\\r"})
    return text.fill_null("").str.replace(r'^([^<"_].*|)$', "<${1}>")


def numbered_text(texts: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    if texts.is_empty():
        return pl.DataFrame(schema=dict.fromkeys(POSITIONS, pl.Int32))
    lines = texts.select(
        pl.format("{} {} {} .\n", *(_spelled(pl.col(name)) for name in POSITIONS)).str.join()
    )
    file = File(Path("triples"), ReadOptions(format="ntriples"), digest="-")
    try:
        (part,) = read_blocks([lines.item().encode()], file)
    except InputError as error:
        row = texts.row((error.line or 1) - 1)
        raise InputError(f"triple {error.line}, {row}, is {error.problem}", remedy=_REMEDY) from None
    if part.statements.height != texts.height:
        raise InputError("a term holds more than one term.", remedy=_REMEDY)
    return renumbered(part.statements, terms.number(part.terms)).select(POSITIONS)
