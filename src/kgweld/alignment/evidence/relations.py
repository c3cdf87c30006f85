"""Which relations of two sides correspond, read off the edges between matched nodes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import Floats, Pairs

LEAST_RATE = 0.15
# A relation's own record counts as much as the average once it has this many edges.
SHRINKAGE = 5
MOST_EDGES = 400_000
FEW_EDGES = 20


@dataclass(frozen=True)
class Relations:
    """rates: `relation`, `relation_right`, `rate`. An inverse is simply another relation.
    carried: for each side and relation, how often the other side links the same two nodes at all.
    tried, found: the edges between matched nodes on the side that has fewer, and those that both sides have.
    """

    rates: pl.DataFrame
    carried: tuple[Floats, Floats]
    tried: int
    found: int


def presence(left: Side, right: Side, matches: Pairs) -> float:
    """How often a match's open neighbours seem to have partners: 1 if they all do, near 0 if none does.

    A node with one birthplace has a partner with a birthplace about as often as that place is in the other
    side too. Neighbours that are matched already show how often is usual.
    """
    rates, product = relate(left, right, matches).rates, 1.0
    for side, other, ends, (own, theirs) in (
        (left, right, matches, ("relation", "relation_right")),
        (right, left, matches.flipped(), ("relation_right", "relation")),
    ):
        pairs = pl.DataFrame({"node": ends.left, "other": ends.right}).cast(pl.Int32)
        single = side.edges.join(pairs, on="node").filter(pl.len().over("node", "relation") == 1)
        echoes = other.edges.select(other="node", echo="relation", found=True).unique()
        tried = (
            single.join(rates.select(relation=own, echo=theirs), on="relation")
            .join(echoes, on=["other", "echo"], how="left")
            .group_by("node", "relation", "neighbour")
            .agg(pl.col("found").any())
        )
        found, matched = tried["found"].to_numpy(), np.isin(tried["neighbour"].to_numpy(), ends.left)
        usual = (found[matched].sum() + 1) / (matched.sum() + 1)
        product *= min(1, (found[~matched].sum() / usual + FEW_EDGES) / ((~matched).sum() + FEW_EDGES))
    return float(product)


def relate(left: Side, right: Side, matches: Pairs) -> Relations:
    size = 2 * len(left.content.names)
    # The edges of an even spread of the matches say the same as all of them.
    stride = 1 + max(len(left.edges), len(right.edges)) // MOST_EDGES
    inner = []
    for side, nodes in (left, matches.left), (right, matches.right):
        number = np.full(side.size, -1, np.int64)
        number[nodes] = np.arange(len(nodes))
        x, y = number[side.edges["node"].to_numpy()], number[side.edges["neighbour"].to_numpy()]
        keep = (x >= 0) & (y >= 0) & (x % stride == 0)
        inner.append(
            pl.DataFrame({"edge": x[keep] << 32 | y[keep], "relation": side.edges["relation"].filter(keep)})
        )
    shared = inner[0].join(inner[1], on="edge")

    def carried(edges: pl.DataFrame) -> Floats:
        total = np.bincount(edges["relation"].to_numpy(), minlength=size)
        found = np.bincount(edges.join(shared, on="edge", how="semi")["relation"].to_numpy(), minlength=size)
        usual = (found.sum() + 1) / (total.sum() + 2)
        return np.asarray(np.minimum((found + SHRINKAGE * usual) / (total + SHRINKAGE), 0.98))

    count = pl.col("len").cast(pl.Float64)
    cosine = count / ((count.sum().over("relation") + 1) * (count.sum().over("relation_right") + 1)).sqrt()
    rates = shared.group_by("relation", "relation_right").len().with_columns(rate=cosine.sqrt())
    return Relations(
        rates.filter(pl.col("rate") > LEAST_RATE).drop("len"),
        (carried(inner[0]), carried(inner[1])),
        min(edges["edge"].n_unique() for edges in inner),
        shared["edge"].n_unique(),
    )
