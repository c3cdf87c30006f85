"""The file of each record's candidates in order."""

from pathlib import Path

import polars as pl

from kgweld.graph import Graph
from kgweld.run.stages.entities import named_records, write_clusters


def ranks_table(graph: Graph, ranks: pl.DataFrame) -> pl.DataFrame:
    ranks = ranks.with_columns(source=graph.records["source"].gather(ranks["candidate"]))
    ranks, names = ranks.sort("record", "source", "rank", "candidate"), named_records(graph)
    candidates = names.gather(ranks["candidate"]).select(pl.all().name.prefix("candidate_"))
    score = pl.col("score").cast(pl.Float64).round(5)
    return names.gather(ranks["record"]).hstack(candidates).hstack(ranks.select("rank", score))


def write_ranks(ranks: pl.DataFrame, path: Path) -> None:
    """As Parquet if the name says so, which is far smaller, and else as CSV."""
    if path.suffix.lower() == ".parquet":
        ranks.write_parquet(path)
    else:
        write_clusters(ranks, path)
