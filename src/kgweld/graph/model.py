"""The graph that every stage reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import polars as pl

# The columns that name two records as clusters.csv does, wherever a table holds pairs of them.
NAMED_PAIR = ["left_source", "left_id", "right_source", "right_id"]
# What the object of a statement is, where it is no typed value. These stand beside `ValueKind` in a `kind`.
LINK, CLASS, PLACEHOLDER, AS_IS = "link", "class", "placeholder", "other"


class Kind(IntEnum):
    """What a term is. ROW, COLUMN and EDGE are IRIs that kgweld mints for a table's parts."""

    IRI = 0
    BLANK = 1
    ROW = 2
    COLUMN = 3
    EDGE = 4
    LITERAL = 5


@dataclass(frozen=True)
class FileReport:
    """What was read from one file, and how."""

    path: str
    format: str
    sha256: str
    statements: int
    # Every reading option as it was given or inferred, under the name that the config uses.
    options: Mapping[str, object] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    # (line, problem, text) of each row that was set aside.
    skipped: tuple[tuple[int, str, str], ...] = ()
    # Whether it is a table with a statement in each row, in whatever format.
    has_triples: bool = False


@dataclass(frozen=True)
class Source:
    """A file, or a folder whose files form one source."""

    name: str
    files: tuple[FileReport, ...]


@dataclass(frozen=True)
class Graph:
    """All sources, with each term turned into an integer once.

    Every id is an Int32 and a row number: of `sources` (sorted by name), of `terms` (in an order that
    depends only on their content) or of `records` (sorted by source, then term).

    terms: `kind`, `text`, `datatype`, `language`. `text` is the IRI, the blank node's label (unique across
        sources) or the literal exactly as written, without escapes. A plain string has no datatype.
    statements: `source`, `subject`, `predicate`, `object`, `graph` (a term, or null), `file` (an index into
        the source's files) and `line` (null where the format has none). An edge of a property graph is a
        statement whose `graph` is an EDGE term; statements about that term are the edge's attributes.
    records: `source`, `term`, `id` (as `clusters.csv` spells it). An IRI in two sources is two records.
    keys: the COLUMN terms that gave rows their ids.
    """

    sources: tuple[Source, ...]
    terms: pl.DataFrame
    statements: pl.DataFrame
    records: pl.DataFrame
    keys: frozenset[int] = frozenset()

    @property
    def edge_lists(self) -> list[int]:
        """The sources that have a table of triples or of edges."""
        named = self.statements.select("source", "graph").drop_nulls()
        edged = named.filter(self.terms["kind"].gather(named["graph"]) == Kind.EDGE)["source"].unique()
        return [
            n for n, own in enumerate(self.sources) if n in edged or any(f.has_triples for f in own.files)
        ]

    def iri(self, text: str) -> int | None:
        """The term of an IRI, if the graph has it."""
        found = ((self.terms["kind"] == Kind.IRI) & (self.terms["text"] == text)).arg_true()
        return int(found[0]) if len(found) else None

    def with_records(self, frame: pl.DataFrame, term: str, name: str) -> pl.DataFrame:
        """Add column `name`: the record that column `term` is in the row's `source`, or null."""
        records = self.records.select("source", pl.col("term").alias(term), row_number().alias(name))
        return frame.join(records, on=["source", term], how="left", maintain_order="left")


def row_number() -> pl.Expr:
    """Ids are signed, which Polars' own row index is not."""
    return pl.int_range(pl.len(), dtype=pl.Int32)
