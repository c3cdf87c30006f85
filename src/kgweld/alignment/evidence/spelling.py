"""Values of two columns that are unequal, but spelled more alike than strangers' are."""

from functools import cached_property

import numpy as np

from kgweld.alignment.records.cells import Cells
from kgweld.sparse.arrays import Floats, Ints, Pairs, Sparse, column_counts, scaled, unit_rows
from kgweld.sparse.products import dots

STRANGERS = 500
# A few letters in common beat most strangers, and still mean nothing.
LEAST_COSINE = 0.13
MISPLACED = 0.8


class Spelling:
    """The text of one column, as a view of its side's `cells`: each node's `row` there, or -1."""

    def __init__(self, cells: Cells, column: int) -> None:
        self.cells = cells
        self.own = np.flatnonzero(cells.columns[cells.column] == column)
        self.length = np.diff(cells.tokens.indptr)[self.own].sum() / max(len(self.own), 1)
        self.row = np.full(cells.size, -1, np.int32)
        self.row[cells.node[self.own]] = self.own

    @cached_property
    def counts(self) -> Ints:
        """How many nodes have each token."""
        return column_counts(self.cells.tokens[self.own])

    def vectors(self, nodes: Ints) -> Sparse:
        rows = self.row[nodes]
        return unit_rows(scaled(self.cells.tokens[rows], rows=(rows >= 0) * 1.0))


class Spellings:
    def __init__(self, left: Spelling, right: Spelling) -> None:
        self._sides = left, right
        rarity = np.log((left.cells.size + right.cells.size + 2) / (left.counts + right.counts + 1))
        self._weights = (rarity**2).astype(np.float32)
        self._masses = [side.cells.tokens @ self._weights + 1e-12 for side in self._sides]
        random = np.random.default_rng(0)
        strangers = Pairs(*(random.choice(side.own, STRANGERS) for side in self._sides))
        self._strangers = np.sort(self._cosines(strangers))

    def _cosines(self, rows: Pairs) -> Floats:
        shared = dots(self._sides[0].cells.tokens, self._sides[1].cells.tokens, rows, self._weights)
        return np.asarray(shared / np.sqrt(self._masses[0][rows.left] * self._masses[1][rows.right]))

    def _found(self, side: int, rows: Ints, others: Ints) -> Floats:
        """The share of each cell that is anywhere in a node of the other side."""
        tokens, whole = self._sides[side].cells.tokens, self._sides[1 - side].cells.whole
        return np.asarray(dots(tokens, whole, Pairs(rows, others), self._weights) / self._masses[side][rows])

    def chance(self, pairs: Pairs) -> Floats:
        """The share of strangers that are as alike; NaN for a value that is misplaced, not different."""
        rows = Pairs(self._sides[0].row[pairs.left], self._sides[1].row[pairs.right])
        written = (rows.left >= 0) & (rows.right >= 0)
        cosines = np.zeros(len(pairs))
        cosines[written] = self._cosines(rows[written])
        unlike = cosines <= LEAST_COSINE
        chance = (STRANGERS + 1 - np.searchsorted(self._strangers, cosines * ~unlike - 1e-4)) / (
            STRANGERS + 1
        )
        sought = np.flatnonzero(unlike & written)
        found = np.maximum(
            self._found(0, rows.left[sought], pairs.right[sought]),
            self._found(1, rows.right[sought], pairs.left[sought]),
        )
        chance[sought[found > MISPLACED]] = np.nan
        return chance
