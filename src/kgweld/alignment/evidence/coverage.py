"""How much of each column is found, and how much is missing, in the whole other record."""

import numpy as np
from scipy import sparse

from kgweld.alignment.evidence.base import Evidence, Feature, Matches
from kgweld.alignment.records.sides import Side
from kgweld.alignment.records.tokens import FAMILIES
from kgweld.sparse.arrays import Floats, Pairs
from kgweld.sparse.products import slot_dots

# The most telling columns get weights of their own; the rest share one set.
OWN_WEIGHTS = 8
# A family of tokens that few cells of a column have cannot be weighed.
LEAST_FILLED = 0.01
PARTS = "share found", "share missing", "amount found", "amount missing"
SPREAD = 0.7


class Coverage(Evidence):
    """Looks for the columns of `side` in `other`. A slot is one family of tokens in one group of columns."""

    def __init__(self, side: Side, other: Side, weights: Floats, rarity: Floats, *, flipped: bool) -> None:
        cells = side.cells
        self._other, self._rarity, self._flipped = other.cells.whole, rarity, flipped
        best, group = cells.grouped(weights, OWN_WEIGHTS)
        names = [*(side.content.names[column] for column in best), "other properties"]
        families, self._tokens = len(FAMILIES), cells.by_node
        self._width = (int(group.max()) + 1) * families
        self._slots = np.repeat(
            (group[cells.column] * families).astype(np.int8), np.diff(cells.tokens.indptr)
        )
        self._slots += cells.family[cells.tokens.indices]
        amounts = rarity[self._tokens.indices], self._slots, self._tokens.indptr
        totals = sparse.csr_matrix(amounts, (side.size, self._width)).toarray()
        self._used = np.flatnonzero((totals > 0).mean(axis=0) > LEAST_FILLED)
        self._totals = totals.take(self._used, axis=1)
        self.features = [
            Feature(f"text of {names[slot // families]}", f"{flipped} {slot} {part}", 0, SPREAD)
            for part in PARTS
            for slot in self._used
        ]

    def learn(self, matches: Matches) -> None:
        """All that there is to learn is in the weights."""

    def measure(self, pairs: Pairs) -> Floats:
        pairs = pairs.flipped() if self._flipped else pairs
        found = slot_dots(self._tokens, self._slots, self._width, self._other, pairs, self._rarity)
        found = found.take(self._used, axis=1)
        total = self._totals[pairs.left]
        missing = np.maximum(total - found, 0)
        total += 1e-6
        # NumPy's `log` is vectorised on more processors than its `log1p`.
        return np.hstack([found / total, -missing / total, np.log(1 + found) / 2, np.log(1 + missing) / -2])
