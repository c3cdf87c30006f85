"""Some entities of a held graph, as the ordinary graph that the stages take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import narwhals as nw
import polars as pl

from kgweld.alignment import Alignment
from kgweld.engines import Table, union
from kgweld.engines.held import RECORDS, STATEMENTS, TERMS, HeldGraph, Piece, piece_of
from kgweld.engines.parted import PART
from kgweld.graph import Graph, Source
from kgweld.graph.model import row_number
from kgweld.run.folder.partitions import width_of
from kgweld.run.stages.entities import Entities

_OF_ENTITY = ("place", "blank", "own", "name", "first_name")


def part_at(place: str, parts: int) -> nw.Expr:
    """PART, for a column of entities' places."""
    return (nw.col(place) // width_of(parts)).cast(nw.Int32).alias(PART)


def one_part(table: Table) -> Table:
    return table.with_columns(nw.lit(0, nw.Int32).alias(PART))


def piece_tables(graph: HeldGraph, statements: Table, members: Table) -> list[Table]:
    """As the graph's own, with the records `members` too, though no statement of their PART names them."""
    nothing = {name: nw.lit(None, nw.Int64 if name == "order" else nw.Int32) for name in STATEMENTS}
    mentions = members.select(PART, **nothing | {"source": nw.col("source"), "subject": nw.col("term")})
    tables = graph.piece_tables(union([statements.select(PART, *STATEMENTS), mentions]))
    return [tables[0].drop_nulls("predicate"), *tables[1:]]


def collect_rows(graph: HeldGraph, statements: Table, members: Table) -> list[pl.DataFrame]:
    """The statements, terms and records of a piece that is small enough for this process."""
    tables = piece_tables(graph, one_part(statements), one_part(members))
    return [graph.engine.collect(table.drop(PART)) for table in tables]


def records_only(sources: tuple[Source, ...], records: pl.DataFrame | None = None) -> Piece:
    records = RECORDS.to_frame() if records is None else records
    return piece_of(sources, frozenset(), STATEMENTS.to_frame(), TERMS.to_frame(), records)


@dataclass(frozen=True)
class Portion:
    """A piece with its entities. Of one that it only links to, it has just the records that it names."""

    piece: Piece
    entities: Entities
    alignment: Alignment

    @classmethod
    def of(cls, piece: Piece, placed: pl.DataFrame) -> "Portion":
        """`placed` are the piece's records, with what `identify_in_parts` adds."""
        placed = placed.sort("record")
        table = placed.select(pl.col("entity").alias("id"), *(name for name in _OF_ENTITY if name in placed))
        table = table.unique("id").sort("id")
        of_record = table["id"].search_sorted(placed["entity"]).cast(pl.Int32).alias("entity")
        clusters = placed.select("entity", "probability", record=row_number())
        clusters = clusters.select(
            "record", entity=pl.min("record").over("entity"), probability="probability"
        )
        alignment = Alignment(clusters, pl.DataFrame(), pl.DataFrame(), None, None)
        return cls(piece, Entities(table, of_record), alignment)

    @classmethod
    def of_rows(
        cls, sources: tuple[Source, ...], keys: frozenset[int], rows: Sequence[pl.DataFrame]
    ) -> "Portion":
        return cls.of(piece_of(sources, keys, *rows), rows[-1])

    @cached_property
    def graph(self) -> Graph:
        """Each of its terms has its number in the whole as `term`."""
        return replace(self.piece.graph, terms=self.piece.graph.terms.with_columns(term=self.piece.terms))
