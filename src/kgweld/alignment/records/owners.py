"""Blank nodes that are told apart only by what they hang from: a price, a setting, a row of a timetable."""

import numpy as np
import polars as pl

from kgweld.alignment.matching.comparison import Comparison
from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import Ints

# Each step doubles how far an owner may be.
STEPS = 4


def follow_owners(comparison: Comparison) -> None:
    """Two such parts are one only if their owners are, however alike they look."""
    candidates = comparison.candidates
    if (
        any(side.texts.is_empty() for side in comparison.sides)
        or comparison.sides[0].content.owned.is_empty()
    ):
        return
    pairs, matches = candidates.pairs, candidates.matches.confident
    left, right = map(_owners, comparison.sides)
    a, b = left[pairs.left], right[pairs.right]
    partner = np.full(len(left), -1)
    partner[matches.left] = matches.right
    stray = (a != pairs.left) & (b != pairs.right) & (partner[a] != b)
    if stray.any():
        candidates.keep(~stray)
        comparison.settle()


def _owners(side: Side) -> Ints:
    """The node that each belongs to in the end, which for most is itself."""
    cells, owner = side.cells, np.arange(side.size)
    dependent = side.among(side.content.owned)
    dependent[cells.node[cells.names[cells.column]]] = False
    above = side.edges.filter(pl.col("relation") % 2 == 1).select("node", "neighbour").unique()
    node, neighbour = above.filter(pl.col("node").is_unique()).to_numpy().T
    owner[node] = np.where(dependent[node], neighbour, node)
    for _ in range(STEPS):
        owner = owner[owner]
    return owner
