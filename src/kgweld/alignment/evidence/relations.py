"""Which relations of two sides correspond, read off the edges between matched nodes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kgweld.alignment.arrays import Floats, Pairs
from kgweld.alignment.sides import Side

LEAST_RATE = 0.15
# A relation's own record counts as much as the average once it has this many edges.
SHRINKAGE = 5
MOST_EDGES = 400_000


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
