"""The matches two and three steps away, which still agree where the two graphs state different edges."""

import numpy as np

from kgweld.alignment.evidence.base import Evidence, Feature, Matches
from kgweld.alignment.evidence.neighbours import LARGE, SPREAD
from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import Floats, Pairs, matrix, row_sums, scaled
from kgweld.sparse.products import dense_dots
from kgweld.sparse.threads import in_parallel

# Wider vectors are less noisy, but on large graphs they outgrow the cache and take most of the time.
SPARSE_WIDTH, WIDTH, LARGE_WIDTH = 256, 128, 48
FEW_EDGES = 100_000
# A step through a hub says less: it is weighted by the hub's degree to this power.
HUB_POWER = -0.45


def _unit(vectors: Floats) -> Floats:
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1e-6
    return vectors


class Surroundings(Evidence):
    """Each match gets a random vector, the same on both sides, which is then spread along the edges."""

    def __init__(self, left: Side, right: Side) -> None:
        self._sizes = left.size, right.size
        self._steps = [
            scaled(s.adjacent, columns=(row_sums(s.adjacent) + 1) ** HUB_POWER) for s in (left, right)
        ]
        width = SPARSE_WIDTH if max(len(left.edges), len(right.edges)) <= FEW_EDGES else WIDTH
        width = LARGE_WIDTH if max(self._sizes) > LARGE else width
        self._signs = np.random.default_rng(0).integers(0, 2, (right.size, width), np.int8) * 2 - 1
        self.features = [Feature("neighbours of neighbours", "cosine", 4.0, SPREAD)]

    def learn(self, matches: Matches) -> None:
        partner = matrix(matches.pairs.left, matches.pairs.right, self._sizes, matches.probabilities)

        def spread(side: int) -> Floats:
            step = self._steps[side]
            first = scaled(step, columns=row_sums(partner.T)) if side else step @ partner
            two = _unit(step @ (first @ self._signs.astype(np.float32)))
            two += _unit(step @ two)
            return _unit(two)

        self._vectors: list[Floats] = []  # frees the last round's before the next are made
        self._vectors = in_parallel(spread, range(2))

    def measure(self, pairs: Pairs) -> Floats:
        return dense_dots(self._vectors[0], self._vectors[1], pairs)[:, None]
