"""Ids that are names, and that one source spells in two ways: "Marie Curie" and "marie curie"."""

from collections.abc import Collection

import polars as pl

from kgweld.alignment.scoring.scored import Scored
from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number

# Likely, not certain: "Turkey" and "turkey" may be two things.
PROBABILITY, SCORE = 0.95, 2.944
REASON = "their ids are one name, but for case, spacing or an article"


def respelled_ids(graph: Graph, but: Collection[int] = ()) -> Scored:
    """Only for tables and plain triples. IRIs that differ were meant to, and so were codes."""
    id_ = pl.col("id")
    rows = graph.records.with_columns(record=row_number()).filter(
        ~pl.col("source").is_in(list(but)),
        graph.terms["kind"].gather(graph.records["term"]) == Kind.ROW,
        id_.str.contains(r"\p{L}{4}") & (~id_.str.contains(r"\d") | id_.str.contains(" ")),
    )
    name = id_.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s_]+", " ")
    rows = rows.select("source", "record", name=name.str.strip_chars(" .").str.strip_prefix("the "))
    rows = rows.filter(pl.len().over("source", "name").is_between(2, 20))
    ends = rows.join(rows, on=["source", "name"]).select(left="record", right="record_right")
    ends = ends.filter(pl.col("left") < pl.col("right")).sort("left", "right")
    return Scored(
        ends.with_columns(basis=pl.lit("evidence"), probability=PROBABILITY, score=SCORE),
        ends.with_columns(evidence=pl.lit(REASON), weight=SCORE),
    )
