"""SPARQL queries that are one basic graph pattern, answered by subgraph matching."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyoxigraph as ox

from kgweld.formats.rdf.ntriples import describe
from kgweld.reasoning.facts.terms import Terms, decode
from kgweld.run.ontology.premises import TRIPLE
from kgweld.run.query.sparql import Query
from kgweld.subgraphs.devices import Device
from kgweld.subgraphs.edges import Edges
from kgweld.subgraphs.gpsense import solutions

_MARK = "urn:kgweld:variable:"
# IRIs, strings and escapes are matched only so that nothing in them is taken for a comment or a variable.
_TOKEN = re.compile(
    r"""<[^<>\s]*>|("{3}|'{3}|"|')(?:\\.|(?!\1)[^\\])*+\1|\\.|(?P<comment>#[^\r\n]*)|[?$](?P<variable>\w+)""",
    re.DOTALL,
)
_VARIABLE = rf"<{_MARK}(\w+)>"
_SHAPE = re.compile(
    rf"""(?P<prologue>(?:\s|(?:prefix\s*[^\s:]*:|base)\s*<[^>]*>)*+)
    (?:ask|select\s*(?P<distinct>distinct|reduced)?\s*(?P<selected>\*|(?:{_VARIABLE}\s*)++))
    \s*(?:where)?\s*\{{(?P<body>.*)\}}\s*(?:limit\s*(?P<limit>\d+)\s*)?""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class BasicPattern:
    """In `triples`, a variable is its name, a blank node its label, and a term is as in N-Triples.

    `selected` is None for ASK.
    """

    triples: list[tuple[str, ...]]
    selected: list[str] | None
    distinct: bool
    limit: int | None


class PatternStore:
    """Triples to be asked about, as in `Store.of`."""

    def __init__(self, terms: Terms, triples: pl.DataFrame, device: Device) -> None:
        # An IRI that a file wrote and a table was given has two ids, and one code.
        ids = pl.DataFrame(map(terms.encode, triples[TRIPLE])).select(decode(pl.col(end)) for end in TRIPLE)
        self._terms, self._edges = terms, Edges(ids, device)
        hashes = terms.frame["text"].hash().to_numpy()
        self._by_hash = hashes.argsort()
        self._hashes = hashes[self._by_hash]

    def answer(self, asked: BasicPattern) -> bool | pl.DataFrame:
        named = sorted({node for triple in asked.triples for node in triple if node[0] in '<"'})
        ids = dict[str, str | int](zip(named, self._ids(named), strict=True))
        patterns = [(ids.get(s, s), ids.get(p, p), ids.get(o, o)) for s, p, o in asked.triples]
        count, found = solutions(self._edges, patterns, self._terms.frame.height + 1)
        columns = {
            name: self._edges.device.fetch(found[name]) for name in asked.selected or () if name in found
        }
        rows = pl.DataFrame(columns).cast(pl.Int32) if columns else pl.DataFrame(height=count)
        if asked.distinct:
            rows = rows.unique(maintain_order=True) if columns else rows.head(1)
        rows = rows.slice(0, asked.limit)
        if asked.selected is None:
            return rows.height > 0
        unbound = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
        spelled = [
            self._spelled(rows[name]) if name in columns else unbound.alias(name) for name in asked.selected
        ]
        return pl.DataFrame(spelled) if spelled else rows

    def _ids(self, tokens: list[str]) -> list[int]:
        """A term that the graph lacks gets the id after the last."""
        wanted, frame = describe(pl.Series("token", tokens, pl.String)), self._terms.frame
        hashes = wanted["text"].hash().to_numpy()
        starts, stops = (self._hashes.searchsorted(hashes, side) for side in ("left", "right"))
        alike = np.unique(self._by_hash[Device().places(starts, stops - starts)])
        return [frame.height if own is None else int(alike[own]) for own in Terms(frame[alike]).find(wanted)]

    def _spelled(self, ids: pl.Series) -> pl.Series:
        return self._terms.spell(ids).str.replace_all("\t", r"\t", literal=True)


def parse_pattern(query: Query, prefixes: Mapping[str, str]) -> BasicPattern:
    """With IRIs in the place of its variables, a basic graph pattern is Turtle."""
    refusal = query.error(
        "is more than the method gpsense answers: ASK or SELECT, with triple patterns, DISTINCT and LIMIT.",
        "Leave out --method to have all of SPARQL.",
    )
    if not (shape := _SHAPE.fullmatch(_TOKEN.sub(_marked, query.text))):
        raise refusal
    declared = "".join(f"PREFIX {name}: <{iri}>\n" for name, iri in prefixes.items())
    body = shape["body"].strip()
    turtle = f"{declared}{shape['prologue']}\n{body}{' .' if body and not body.endswith('.') else ''}"
    try:
        parsed = [
            (quad.subject, quad.predicate, quad.object) for quad in ox.parse(turtle, ox.RdfFormat.TURTLE)
        ]
    except SyntaxError:
        raise refusal from None
    if any(isinstance(node, ox.Triple) for triple in parsed for node in triple):
        raise refusal
    triples = [tuple(re.sub(rf"^{_VARIABLE}$", r"\1", str(node)) for node in triple) for triple in parsed]
    selected = None
    if shape["selected"]:
        is_all = shape["selected"] == "*"
        selected = (
            sorted(set(re.findall(_VARIABLE, body))) if is_all else re.findall(_VARIABLE, shape["selected"])
        )
    limit = min(int(shape["limit"]), 1 << 31) if shape["limit"] else None
    return BasicPattern(triples, selected, bool(shape["distinct"]), limit)


def _marked(token: re.Match[str]) -> str:
    if token["variable"]:
        return f" <{_MARK}{token['variable']}> "
    return " " if token["comment"] else token[0]
