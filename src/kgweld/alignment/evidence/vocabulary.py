"""Which words a true partner keeps. A colour or "upgrade" must be there; "Inc" or "airport" need not."""

import numpy as np

from kgweld.alignment.evidence.base import Evidence, Feature, Matches, columns
from kgweld.alignment.records.cells import Cells
from kgweld.alignment.records.sides import Side
from kgweld.alignment.records.tokens import WORDS
from kgweld.sparse.arrays import Floats, Pairs, Sparse, entry_rows, kept, row_sums, with_data
from kgweld.sparse.products import dots, entries

SAMPLE = 20_000
# A word's own rate counts as much as its column's once it has been seen this often.
SHRINKAGE = 4


class _Words:
    """The words of one side, as they fare in the other."""

    def __init__(self, cells: Cells, other: Cells) -> None:
        self.cells, self.other = cells, other
        self.words = kept(cells.tokens, cells.family[cells.tokens.indices] == WORDS)
        self.cell = entry_rows(self.words)
        column = cells.column[self.cell]
        self.kind = np.unique(column << 32 | self.words.indices, return_inverse=True)[1].astype(np.int32)
        self.column = column.astype(np.int32)

    def learn(self, matches: Pairs) -> None:
        partner = self.cells.partners(matches)[self.cell]
        tried, found = partner >= 0, np.zeros(len(partner))
        found[tried] = entries(self.other.whole, partner[tried], self.words.indices[tried])
        usual = (np.bincount(self.column, found) + 1) / (np.bincount(self.column, tried) + 2)
        # Each node is left out of its own rates, so that no match vouches for itself.
        hits, tries = (np.bincount(self.kind, own)[self.kind] - own for own in (found, tried))
        rate = (hits + SHRINKAGE * usual[self.column]) / (tries + SHRINKAGE)
        chance = (self.other.counts / self.other.size)[self.words.indices]
        self.loss = self._by_node(np.log1p(-0.99 * chance) - np.log1p(-0.99 * rate))
        self.gain = self._by_node(rate * np.log(rate / (chance + 1e-4)))
        self.total_loss = row_sums(self.loss)

    def _by_node(self, values: Floats) -> Sparse:
        return self.cells.summed(with_data(self.words, values.clip(0)), np.ones(len(self.cells.columns)))

    def measure(self, pairs: Pairs) -> tuple[Floats, Floats]:
        avoided, gained = (dots(self.other.whole, v, pairs.flipped()) for v in (self.loss, self.gain))
        return np.log1p(gained) / 2, -np.log1p((self.total_loss[pairs.left] - avoided).clip(0))


class Vocabulary(Evidence):
    def __init__(self, left: Side, right: Side) -> None:
        self._sides = _Words(left.cells, right.cells), _Words(right.cells, left.cells)
        self.features = [
            Feature("words that matching records share", f"{side} {part}", prior)
            for side in ("left", "right")
            for part, prior in (("kept", 0.2), ("lost", 0.5))
        ]

    def learn(self, matches: Matches) -> None:
        sample = matches.sample(SAMPLE)
        self._sides[0].learn(sample)
        self._sides[1].learn(sample.flipped())

    def measure(self, pairs: Pairs) -> Floats:
        return columns(pairs, *self._sides[0].measure(pairs), *self._sides[1].measure(pairs.flipped()))
