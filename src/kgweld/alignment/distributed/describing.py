"""One pass over the sources: type the values, and note each record's words and the memory it will take."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import narwhals as nw
import polars as pl

from kgweld.alignment.distributed.dossiers import CELL, DOSSIERS, Outline, split_statements
from kgweld.alignment.distributed.sizing import record_bytes
from kgweld.alignment.records.content import gather_content
from kgweld.engines import Table
from kgweld.engines.held import HeldGraph, Piece
from kgweld.values import Values
from kgweld.values.text import fold

# Typing and tokenising take this many times the memory of sorting.
WEIGHT_OF_TYPING = 3
# A token that more records of a batch have singles out none.
COMMON_SHARE, COMMON = 0.02, 200

TOKENS = pl.Schema({"record": pl.Int32, "token": pl.Int64})
SIZES = pl.Schema({"record": pl.Int32, "size": pl.Int64})
RULE_KEYS = pl.Schema({"record": pl.Int32, "rule": pl.Int32, "key": pl.String, "and_key": pl.String})

Typing = Callable[[Piece], Values]
# The RULE_KEYS of a piece's records.
Keying = Callable[[Piece, Values], pl.DataFrame]


@dataclass(frozen=True)
class Described:
    """`edges` is as `split_statements` gives it. The other tables have the schemas of their names."""

    outline: Outline
    edges: Table
    dossiers: Table
    tokens: Table
    sizes: Table
    rule_keys: Table


def describe(held: HeldGraph, outline: Outline, typing: Typing, keying: Keying) -> Described:
    engine = held.engine
    values, edges = split_statements(held)
    records = held.records.join(held.terms, on="term").rename({"term": "object"})
    # Not by the number of slots: what is common in a batch must not depend on the cluster.
    batches = 1 + WEIGHT_OF_TYPING * engine.count(held.statements) // engine.part_rows
    own_edges = edges.select(nw.col(DOSSIERS.names()[:6]))
    tables = [engine.repartition(table, "record", batches) for table in (records, values, own_edges)]
    task = partial(_described, outline, typing, keying, max(engine.part_rows // batches, 2))
    return Described(outline, edges, *engine.each_part(task, tables, [DOSSIERS, TOKENS, SIZES, RULE_KEYS]))


def _described(
    outline: Outline,
    typing: Typing,
    keying: Keying,
    most_holders: int,
    _: int,
    records: pl.DataFrame,
    said: pl.DataFrame,
    edges: pl.DataFrame,
) -> list[pl.DataFrame]:
    piece = outline.piece(pl.concat([records, said], how="diagonal"))
    values = typing(piece)
    cells = values.cells.with_columns(piece.terms.gather(values.cells[name]).alias(name) for name in CELL[1:])
    said = said.join(cells.drop("item"), left_on=["source", "predicate", "object"], right_on=CELL, how="left")
    dossiers = pl.concat([records, said, edges], how="diagonal")
    sizes = dossiers.group_by("record").agg(size=record_bytes())
    return [dossiers, _tokens(piece, values, most_holders), sizes, keying(piece, values)]


def _tokens(piece: Piece, values: Values, most_holders: int) -> pl.DataFrame:
    """The words of each text that the aligner will compare, and the whole text with its words in order.

    `most_holders` is a batch's share of the rows of a task, so no token fills one.
    """
    content, token = gather_content(piece.graph, values, ()), pl.col("token")
    words = fold(content.tokens.texts).str.extract_all(r"[a-z]+|[0-9]+(?:\.[0-9]+)?").list.sort()
    texts = words.to_frame("token").select(token.list.concat(token.list.join(" ")).list.unique())
    texts = texts.with_columns(text=pl.int_range(pl.len(), dtype=pl.Int32)).explode("token")
    texts = texts.filter(token != "").with_columns(token.hash().reinterpret(signed=True))
    tokens = content.texts.join(texts, on="text").select("record", "token").unique()
    common = max(COMMON, COMMON_SHARE * len(piece.records))
    tokens = tokens.filter(pl.len().over("token") <= min(common, most_holders))
    return tokens.with_columns(piece.records.gather(tokens["record"]))
