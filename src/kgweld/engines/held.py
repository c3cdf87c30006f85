"""A graph that an engine holds, and the ordinary graph that each part of it is."""

from dataclasses import dataclass

import polars as pl

from kgweld.engines.engine import Table
from kgweld.engines.parted import PART, PartEngine
from kgweld.engines.plans import union
from kgweld.graph import Graph, Source
from kgweld.graph.model import row_number
from kgweld.graph.parts import POSITIONS

TERMS = pl.Schema(
    {"term": pl.Int32, "kind": pl.Int8, "text": pl.String, "datatype": pl.String, "language": pl.String}
)
STATEMENTS = pl.Schema({**dict.fromkeys(["source", *POSITIONS, "file", "line"], pl.Int32), "order": pl.Int64})
RECORDS = pl.Schema({"record": pl.Int32, "source": pl.Int32, "term": pl.Int32, "id": pl.String})


@dataclass(frozen=True)
class HeldGraph:
    """A `Graph` with the same ids, whose row numbers are columns: `term` and `record`.

    `order` rises with a statement's row in that `Graph`, with gaps. `keys` gives each key's term.
    """

    engine: PartEngine
    sources: tuple[Source, ...]
    terms: Table
    statements: Table
    records: Table
    keys: frozenset[int] = frozenset()

    @staticmethod
    def of(graph: Graph, engine: PartEngine) -> "HeldGraph":
        """Hand over a graph that is in memory."""
        frames = (
            graph.terms.with_columns(term=row_number()).select(TERMS.names()),
            graph.statements.with_columns(order=row_number().cast(pl.Int64)),
            graph.records.with_columns(record=row_number()).select(RECORDS.names()),
        )
        terms, statements, records = (engine.materialise(engine.load(f).select(f.columns)) for f in frames)
        return HeldGraph(engine, graph.sources, terms, statements, records, graph.keys)

    def collect(self) -> Graph:
        """All of it in this process, which only a small graph allows."""
        frames = map(self.engine.collect, (self.statements, self.terms, self.records))
        return piece_of(self.sources, self.keys, *frames).graph

    def piece_tables(self, statements: Table) -> list[Table]:
        """Statements that have PART, and the terms and records of each part, to keep for several rounds."""
        engine, statements = self.engine, self.engine.materialise(statements)
        each = [statements.select(PART, "source", name).rename({name: "term"}) for name in POSITIONS]
        used = engine.distinct(union(each).drop_nulls("term"))
        terms = used.drop("source").unique().join(self.terms, on="term")
        return [statements, terms, used.join(self.records, on=["source", "term"])]


@dataclass(frozen=True)
class Piece:
    """An ordinary graph of one part, numbered from 0 in the order of the whole.

    `terms` and `records` give the id in the whole of each of its terms and records.
    """

    graph: Graph
    terms: pl.Series
    records: pl.Series

    def own_terms(self, terms: pl.Series) -> pl.Series:
        """This piece's ids for terms of the whole; null for those that it lacks."""
        return _places(self.terms, terms)

    def own_records(self, records: pl.Series) -> pl.Series:
        return _places(self.records, records)


def piece_of(
    sources: tuple[Source, ...],
    keys: frozenset[int],
    statements: pl.DataFrame,
    terms: pl.DataFrame,
    records: pl.DataFrame,
) -> Piece:
    """Rows of a held graph as a piece. `terms` must have all that the other two mention."""
    statements, terms, records = statements.sort("order"), terms.sort("term"), records.sort("record")
    ids = terms["term"]
    graph = Graph(
        sources,
        terms.select(TERMS.names()[1:]),
        statements.select("source", *(_places(ids, statements[name]) for name in POSITIONS), "file", "line"),
        records.select("source", _places(ids, records["term"]), "id"),
        frozenset(ids.is_in(list(keys)).arg_true()),
    )
    return Piece(graph, ids, records["record"])


def _places(ordered: pl.Series, wanted: pl.Series) -> pl.Series:
    places = pl.int_range(len(ordered), dtype=pl.Int32, eager=True)
    return wanted.replace_strict(ordered, places, default=None, return_dtype=pl.Int32)
