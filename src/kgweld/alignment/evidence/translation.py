"""Names in another language, script or house style, through a dictionary learned from the matches."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from kgweld.alignment.evidence.base import Evidence, Feature, Matches, columns
from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import (
    Floats,
    Ints,
    Mask,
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
from kgweld.sparse.products import dots
from kgweld.sparse.searching import Search, nearest
from kgweld.sparse.threads import in_parallel

FOLDS = 4
BLOCK = 50_000
SAMPLE = 40_000
LONGEST_NAME = 100
# A word predicts a token of the partner's name when it raises its chance by this much.
LEAST_RATE = 0.12
# What a name's own spelling counts for beside its translation: most names are not translated.
OWN_SPELLING = 0.3
LEAST_GUESS = 0.08
CANDIDATES = 3
BUDGET = 600


def _dictionaries(x: Sparse, y: Sparse, folds: Ints, asked: Mask) -> Iterator[Sparse]:
    """For each fold, how strongly each word of `x` predicts each token of `y`, by the matches outside it.

    Only the words that are `asked` for in a fold are looked at: most are in one name, which is in one fold.
    """
    holders, usual = x.T.tocsr(), column_counts(y) / max(len(folds), 1)
    for fold in range(FOLDS):
        outside = kept(holders, (folds[holders.indices] != fold) & asked[fold][entry_rows(holders)])
        counts = outside @ y
        rate = (
            counts.data / np.repeat(np.diff(outside.indptr) + 1, np.diff(counts.indptr))
            - usual[counts.indices]
        )
        table = kept(with_data(counts, rate), rate > LEAST_RATE)
        yield with_data(table, table.data**1.5)


class Translation(Evidence):
    def __init__(self, left: Side, right: Side) -> None:
        tokens = left.content.tokens
        short = (tokens.texts.str.len_chars() <= LONGEST_NAME).to_numpy()
        self._words, self._rarity, self._written = [], [], []
        for side in left, right:
            node, text = side.texts["node"].to_numpy(), side.texts["text"].to_numpy()
            holds = matrix(node[short[text]], text[short[text]], (side.size, len(short)))
            pieces = binary(holds @ tokens.pieces)
            self._words.append(binary(holds @ tokens.units))
            self._rarity.append(np.log((side.size + 1) / (column_counts(pieces) + 1)))
            self._written.append(unit_rows(scaled(pieces, columns=self._rarity[-1])))
        self.features = [Feature("translated names", way, 4.5, 0.7) for way in ("forward", "backward")]

    def _guess(self, side: int, matches: Pairs) -> Sparse:
        """What each node's partner is likely to be called.

        A node is translated by the matches outside its own fold, so that no match vouches for itself.
        """
        words, spelling = self._words[side], self._written[side]
        x, y = words[matches.left], binary(self._written[1 - side][matches.right])
        # Each fold has its own copy of the words, so that one product serves them all.
        places = words.indices + entry_rows(words) % FOLDS * words.shape[1]
        words = sparse.csr_matrix(
            (words.data, places, words.indptr), (words.shape[0], FOLDS * words.shape[1])
        )
        asked, parts = column_counts(words).reshape(FOLDS, -1) > 0, []
        dictionaries = sparse.vstack(list(_dictionaries(x, y, matches.left % FOLDS, asked)), format="csr")
        for start in range(0, words.shape[0], BLOCK):
            guess = words[start : start + BLOCK] @ dictionaries
            guess = kept(with_data(guess, np.minimum(guess.data, 1)), guess.data > LEAST_GUESS)
            guess = guess.maximum(binary(spelling[start : start + BLOCK]) * np.float32(OWN_SPELLING))
            parts.append(unit_rows(scaled(guess, columns=self._rarity[1 - side])))
        return sparse.vstack(parts, format="csr")

    def learn(self, matches: Matches) -> None:
        sample = matches.sample(SAMPLE)
        self._guessed: list[Sparse] = []  # frees the last guesses before the next are made
        self._guessed = in_parallel(
            lambda side: self._guess(side, sample.flipped() if side else sample), range(2)
        )

    def propose(self, search: Search) -> Pairs:
        ways = (self._guessed[0], self._written[1]), (self._written[0], self._guessed[1])
        return Pairs.union(*(nearest(*vectors, search, CANDIDATES, BUDGET) for vectors in ways))

    def measure(self, pairs: Pairs) -> Floats:
        forward = dots(self._guessed[0], self._written[1], pairs)
        return columns(pairs, forward, dots(self._guessed[1], self._written[0], pairs.flipped()))
