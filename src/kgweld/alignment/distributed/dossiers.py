"""All that the aligner needs of each record, in one table, so that one join gathers a part."""

from dataclasses import dataclass

import narwhals as nw
import numpy as np
import polars as pl

from kgweld.engines import Table, union
from kgweld.engines.held import TERMS, HeldGraph, Piece, piece_of
from kgweld.graph import Source
from kgweld.values import Values

# A row is the record itself (no `predicate`), one of its edges (with a `neighbour`), or an item of one of
# its values. The term that `kind` to `language` describe is the `object`.
DOSSIERS = pl.Schema(
    [
        *((name, pl.Int32) for name in ("record", "source", "subject", "predicate", "object", "neighbour")),
        *list(TERMS.items())[1:],
        ("id", pl.String),
        ("key", pl.String),
        ("number", pl.Float64),
    ]
)
CELL = ["source", "property", "object"]


@dataclass(frozen=True)
class Outline:
    """What every task knows of the whole graph, which is no larger than its schema.

    properties: their rows of the terms. columns: those of `Values`.
    firsts: the first record of each source that has any, in order.
    """

    sources: tuple[Source, ...]
    keys: frozenset[int]
    properties: pl.DataFrame
    columns: pl.DataFrame
    firsts: tuple[int, ...]

    def side(self, records: pl.Series) -> pl.Series:
        """Each record's source, counting only those that have records."""
        return pl.Series("side", np.searchsorted(self.firsts, records.to_numpy(), "right") - 1, pl.Int32)

    def term(self, iri: str) -> int:
        """The term of a property, or -1."""
        return next(iter(self.properties.filter(text=iri)["term"]), -1)

    def piece(self, dossiers: pl.DataFrame) -> Piece:
        """The graph of these records, without the edges that leave it."""
        records = dossiers.filter(pl.col("predicate").is_null())
        inside = pl.col("neighbour").is_in(records["record"].implode()).fill_null(True)
        statements = dossiers.filter(pl.col("predicate").is_not_null(), inside)
        statements = statements.select("source", "subject", "predicate", "object").unique().sort(pl.all())
        unknown = dict.fromkeys(["graph", "file", "line"], pl.lit(None, pl.Int32))
        terms = dossiers.drop_nulls("kind").rename({"object": "term"}).select(TERMS.names())
        return piece_of(
            self.sources,
            self.keys,
            statements.with_columns(**unknown, order=pl.int_range(pl.len())),
            pl.concat([terms, self.properties]).unique("term"),
            records.rename({"object": "term"}),
        )

    def values(self, piece: Piece, dossiers: pl.DataFrame) -> Values:
        """The values of a piece, as they were typed when its dossiers were made."""
        cells = dossiers.drop_nulls("key").select("source", "object", "key", "number", property="predicate")
        cells = cells.unique().sort(pl.all())
        return Values(
            self.columns.with_columns(piece.own_terms(self.columns["property"])),
            cells.with_columns(piece.own_terms(cells[name]) for name in CELL[1:]),
        )


def split_statements(held: HeldGraph) -> tuple[Table, Table]:
    """The statements about records, each with its `record`: those that have a value, and the edges.

    An edge has its `neighbour`, and the `degree` and `neighbour_degree` of its two ends. Its `record` is the
    end with fewer edges, so that a hub brings no million edges to each part that needs it.
    """
    engine = held.engine
    subjects = held.records.select("source", "record", subject=nw.col("term"))
    objects = held.records.select("source", neighbour=nw.col("record"), object=nw.col("term"))
    said = held.statements.select("source", "subject", "predicate", "object")
    said = said.join(subjects, on=["source", "subject"]).join(objects, on=["source", "object"], how="left")
    said = engine.materialise(said)
    values = said.filter(nw.col("neighbour").is_null()).join(held.terms, left_on="object", right_on="term")
    return values, engine.materialise(_from_lesser_end(said.drop_nulls("neighbour")))


def _from_lesser_end(edges: Table) -> Table:
    ends = union([edges.select("record"), edges.select(record=nw.col("neighbour"))])
    degrees = ends.group_by("record").agg(degree=nw.len().cast(nw.Int32))
    theirs = degrees.select(neighbour=nw.col("record"), neighbour_degree=nw.col("degree"))
    edges = edges.join(degrees, on="record").join(theirs, on="neighbour")
    turn = nw.when(nw.col("degree") > nw.col("neighbour_degree"))
    pairs = ("record", "neighbour"), ("degree", "neighbour_degree")
    return edges.with_columns(
        turn.then(nw.col(other)).otherwise(nw.col(name)).alias(name)
        for pair in pairs
        for name, other in (pair, pair[::-1])
    )
