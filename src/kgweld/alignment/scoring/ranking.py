"""Each record's candidates in order, which is what Hits@k and MRR are taken from."""

import polars as pl

from kgweld.alignment.matching.comparison import Comparison
from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import Floats, Pairs

MOST_RANKED = 50
NO_RANKS = pl.DataFrame(
    schema={"record": pl.Int32, "candidate": pl.Int32, "rank": pl.Int32, "score": pl.Float32}
)


def ranked(own: Side, other: Side, pairs: Pairs, scores: Floats, first: Floats | float = 0.0) -> pl.DataFrame:
    """The candidates of the nodes of `own`, the left side of `pairs`, in order of `first`, then of score."""
    nodes = pl.DataFrame({"node": pairs.left, "other": pairs.right, "score": scores.round(5)})
    order = pl.struct("first", "score").rank("min", descending=True).over("node")
    nodes = nodes.with_columns(first=first).with_columns(rank=order).filter(pl.col("rank") <= MOST_RANKED)
    records = pl.DataFrame({"node": own.nodes, "record": own.records})
    candidates = pl.DataFrame({"other": other.nodes, "candidate": other.records})
    found = nodes.join(records, on="node").join(candidates, on="other")
    return found.select(NO_RANKS.columns).cast(NO_RANKS.schema)


def candidate_ranks(comparison: Comparison) -> pl.DataFrame:
    """The default's order is that of its probabilities."""
    (left, right), candidates = comparison.sides, comparison.candidates
    order = candidates.scores, candidates.probabilities.round(6)
    return pl.concat(
        [
            ranked(left, right, candidates.pairs, *order),
            ranked(right, left, candidates.pairs.flipped(), *order),
        ]
    )
