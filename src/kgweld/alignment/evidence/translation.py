"""Names in another language, script or house style, through a dictionary learned from the matches."""

import numpy as np
from scipy import sparse

from kgweld.alignment.arrays import (
    Floats,
    Pairs,
    Sparse,
    binary,
    column_counts,
    entry_rows,
    kept,
    matrix,
    scaled,
    unit_rows,
    with_data,
)
from kgweld.alignment.evidence.base import Evidence, Feature, Matches, columns
from kgweld.alignment.products import Search, dots, nearest
from kgweld.alignment.sides import Side
from kgweld.alignment.threads import in_parallel

FOLDS = 4
SAMPLE = 40_000
LONGEST_NAME = 100
# A word predicts a token of the partner's name when it raises its chance by this much.
LEAST_RATE = 0.12
# What a name's own spelling counts for beside its translation: most names are not translated.
OWN_SPELLING = 0.3
CANDIDATES = 3
BUDGET = 600


def _translated(source: Sparse, target: Sparse, matches: Pairs) -> Sparse:
    """For each source node, how strongly its words predict each of the target's tokens.

    A node is translated by the matches outside its own fold, so that no match vouches for itself.
    """
    x, y = source[matches.left], target[matches.right]
    together, seen = (x.T @ y).tocsr(), column_counts(x)
    usual = column_counts(y) / max(len(matches), 1)
    together = kept(together, together.data >= LEAST_RATE / 2 * seen[entry_rows(together)])
    parts = []
    for fold in range(FOLDS):
        inside = matches.left % FOLDS == fold
        counts = together - (x[inside].T @ y[inside]).tocsr()
        rate = counts.data / (seen - column_counts(x[inside]) + 1)[entry_rows(counts)] - usual[counts.indices]
        table = kept(with_data(counts, rate), rate > LEAST_RATE)
        parts.append(source[fold::FOLDS] @ with_data(table, table.data**1.5))
    order = np.argsort(np.arange(source.shape[0]) % FOLDS, kind="stable")
    guess = sparse.vstack(parts, format="csr")[np.argsort(order)]
    return with_data(guess, np.minimum(guess.data, 1))


class Translation(Evidence):
    def __init__(self, left: Side, right: Side) -> None:
        tokens = left.content.tokens
        short = (tokens.texts.str.len_chars() <= LONGEST_NAME).to_numpy()
        self._words, self._pieces = [], []
        for side in left, right:
            node, text = side.texts["node"].to_numpy(), side.texts["text"].to_numpy()
            holds = matrix(node[short[text]], text[short[text]], (side.size, len(short)))
            self._words.append(binary(holds @ tokens.units))
            self._pieces.append(binary(holds @ tokens.pieces))
        self._rarity = [np.log((p.shape[0] + 1) / (column_counts(p) + 1)) for p in self._pieces]
        self._written = [
            unit_rows(scaled(p, columns=r)) for p, r in zip(self._pieces, self._rarity, strict=True)
        ]
        self.features = [Feature("translated names", way, 4.5, 0.7) for way in ("forward", "backward")]

    def learn(self, matches: Matches) -> None:
        sample = matches.sample(SAMPLE)

        def guessed(side: int) -> Sparse:
            guess = _translated(
                self._words[side], self._pieces[1 - side], sample.flipped() if side else sample
            )
            guess = guess.maximum(self._pieces[side] * np.float32(OWN_SPELLING))
            return unit_rows(scaled(guess, columns=self._rarity[1 - side]))

        self._guessed = in_parallel(guessed, range(2))

    def propose(self, search: Search) -> Pairs:
        ways = (self._guessed[0], self._written[1]), (self._written[0], self._guessed[1])
        return Pairs.union(*(nearest(*vectors, search, CANDIDATES, BUDGET) for vectors in ways))

    def measure(self, pairs: Pairs) -> Floats:
        forward = dots(self._guessed[0], self._written[1], pairs)
        return columns(pairs, forward, dots(self._guessed[1], self._written[0], pairs.flipped()))
