"""The cosine of two records' whole text. It needs no mapping and no matches, so it starts the search."""

import numpy as np

from kgweld.alignment.evidence.base import Evidence, Feature, Matches
from kgweld.alignment.matching.hashing import buckets, meetings
from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import Floats, Pairs, Sparse, ranks, scaled, unit_rows, with_data
from kgweld.sparse.products import dots
from kgweld.sparse.searching import Search, nearest
from kgweld.sparse.threads import in_parallel

# A text has several grams for each word, so the other families are raised.
FAMILY_WEIGHTS = np.array([1.0, 1.5, 1.5, 0.7], np.float32)
CANDIDATES = 5
BUDGET = 1500
# Tables of these sizes are also hashed. Smaller ones do not need it, and larger ones are short of memory.
HASHED = range(50_000, 500_000)
BANDS, ROWS = 24, 2
SAMPLE = 2000
# A column counts as repeated when it is at least this much so as the best one.
REPEATED = 0.25
IDENTIFYING = 1.8
WEIGHT, SPREAD = 12.0, 0.7


class Likeness(Evidence):
    """A record's vector is the sum of its cells' unit vectors, each weighted by what its column can tell."""

    def __init__(self, left: Side, right: Side) -> None:
        self.sides = left.cells, right.cells
        self.features = [Feature("overall likeness of the text", "cosine", WEIGHT, SPREAD)]
        counts = left.cells.counts + right.cells.counts
        self.rarity = np.log((left.size + right.size + 2) / (counts + 1)).astype(np.float32)
        self._emphasis = self.rarity * FAMILY_WEIGHTS[left.cells.family]
        # Whether the matches agree in so little, a town and a year say, that strangers would too.
        self.coincidental = False
        # In graphs, neighbours bring the pairs that the search misses.
        self._hashing = max(left.size, right.size) in HASHED and not (len(left.edges) and len(right.edges))
        self._carried: list[Floats]
        if left is right:
            self._carried = [np.ones(len(left.cells.columns))] * 2
            self.vectors = [self._vectors(0)] * 2
        else:
            self._carried = in_parallel(self._shared_vocabulary, range(2))
            self.vectors = in_parallel(self._vectors, range(2))

    @property
    def can_learn(self) -> bool:
        return any(len(cells.columns) > 1 for cells in self.sides)

    def weights(self, side: int) -> Floats:
        """A column counts by how varied it is, and by how much of it the other side repeats."""
        return self.sides[side].entropy * self._carried[side]

    def unit(self, cells: Sparse) -> Sparse:
        return unit_rows(scaled(cells, columns=self._emphasis))

    def _vectors(self, side: int) -> Sparse:
        cells = self.sides[side]
        return unit_rows(cells.summed(self.unit(cells.tokens), self.weights(side)))

    def _shares(self, cells: Sparse) -> Sparse:
        unit = self.unit(cells)
        return with_data(unit, unit.data**2)

    def _shared_vocabulary(self, side: int) -> Floats:
        cells, known = self.sides[side], (self.sides[1 - side].counts > 0).astype(np.float32)
        return cells.mean(self._shares(cells.tokens) @ known, slice(None)) ** 2

    def _repeated(self, side: int, pairs: Pairs) -> Floats:
        """How much more of each column turns up in a node's partner than in a stranger."""
        cells, other = self.sides[side], self.sides[1 - side].whole
        partner, stranger = cells.partners(pairs), cells.partners(pairs.shuffled())
        matched = partner >= 0
        shares, rows = self._shares(cells.tokens[matched]), np.arange(np.count_nonzero(matched))
        true, chance = (dots(shares, other, Pairs(rows, nodes[matched])) for nodes in (partner, stranger))
        return cells.mean(true - chance, matched, self._carried[side]).clip(0.01)

    def learn(self, matches: Matches) -> None:
        if self.can_learn and len(matches.confident):
            sample = matches.sample(SAMPLE)
            self._carried = [self._repeated(0, sample), self._repeated(1, sample.flipped())]
            self.coincidental = max(self._information(0), self._information(1)) < IDENTIFYING
            if self.coincidental:
                self._carried = [np.ones(len(cells.columns)) for cells in self.sides]
            self.vectors = []  # frees the last before the next are made
            self.vectors = in_parallel(self._vectors, range(2))

    def _information(self, side: int) -> float:
        """What the repeated columns tell, where 1 singles out a record and 2 a pair of records."""
        cells, carried = self.sides[side], self._carried[side]
        return float(np.where(cells.names, 2, cells.entropy)[carried > REPEATED * carried.max()].sum())

    def propose(self, search: Search) -> Pairs:
        found = nearest(self.vectors[0], self.vectors[1], search, CANDIDATES, BUDGET)
        # The first search asks for everyone, and most need no hashing.
        if not self._hashing or search.asking[0].all():
            return found
        return Pairs.union(found, self._hashed(search))

    def _hashed(self, search: Search) -> Pairs:
        """In a large source all of a record's tokens may be too common to search by. Two together are not."""
        nodes = [np.flatnonzero(asking).astype(np.int32) for asking in search.asking]
        rows = [vectors[own] for vectors, own in zip(self.vectors, nodes, strict=True)]
        met, count = meetings([buckets(rows, BANDS, ROWS, 0)])
        pairs = Pairs(nodes[0][met.left], nodes[1][met.right])[count > 1]
        cosines = self.measure(pairs)[:, 0].round(5)
        return pairs[np.maximum(ranks(pairs.left, cosines), ranks(pairs.right, cosines)) == 0]

    def measure(self, pairs: Pairs) -> Floats:
        return dots(self.vectors[0], self.vectors[1], pairs)[:, None]
