"""Where matches are scarce: the pairs that are more alike than different records are inside either source.

A model that learns from its own matches cannot tell a handful of them from the most alike of thousands of
look-alikes, and gives up on both. But look-alikes are as common inside a source as between two, so pairs
far in excess of those are matches.
"""

import numpy as np

from kgweld.alignment.evidence.likeness import BUDGET, Likeness
from kgweld.alignment.matching.anchors import unrivalled
from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import Floats, Pairs, Sparse
from kgweld.sparse.products import dots
from kgweld.sparse.searching import best_rows
from kgweld.sparse.threads import in_parallel

# A node itself, its nearest neighbour and the rivals.
NEAREST = 4
EXCESS = 3
# Twins inside a source are often duplicates, so they say nothing of how common near twins are.
TWINS = 0.99
CUTS = np.arange(0.975, 0.59, -0.025)
# A cut must gain this many pairs for each unit that it lies below a cosine of one: low ones can be luck.
LUCK = 10


def standouts(left: Side, right: Side) -> Pairs:
    # A fresh likeness: one that has learned from look-alikes weighs just the columns in which they agree.
    a, b = Likeness(left, right).vectors
    (pairs, cosines), (_, inside_a), (_, inside_b) = in_parallel(
        lambda two: _clear(*two), [(a, b), (a, a), (b, b)]
    )
    chosen = np.zeros(len(pairs), bool)
    for cuts, top in (np.array([TWINS]), np.inf), (CUTS, TWINS):
        found, one, other = (
            ((values[:, None] >= cuts) & (values[:, None] < top)).sum(axis=0)
            for values in (cosines, inside_a, inside_b)
        )
        expected = np.sqrt((one + 1) * (other + 1)) - 1
        gain = found - EXCESS * expected - LUCK * (1 - cuts)
        if gain[best := gain.argmax()] > 0:
            chosen |= (cosines >= cuts[best]) & (cosines < top)
    return pairs[chosen]


def _clear(left: Sparse, right: Sparse) -> tuple[Pairs, Floats]:
    """The pairs that have no close rival, and their cosines."""
    found = best_rows(left, right, NEAREST, BUDGET)
    if left is right:
        found = found[found.left != found.right]
    back = found if left is right else best_rows(right, left, NEAREST, BUDGET)
    pairs = Pairs.union(found, back.flipped())
    cosines = dots(left, right, pairs).round(5)
    clear = unrivalled(pairs, cosines)
    return pairs[clear], cosines[clear]
