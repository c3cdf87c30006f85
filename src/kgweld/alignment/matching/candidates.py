"""The pairs that are in the running, with what has been measured of each."""

from collections.abc import Callable, Collection, Iterable

import numpy as np

from kgweld.alignment.evidence.base import CONFIDENT, Evidence, Feature, Matches
from kgweld.alignment.scoring.assignment import assign
from kgweld.sparse.arrays import Floats, Mask, Pairs, ranks
from kgweld.sparse.searching import Search
from kgweld.sparse.threads import in_parallel

# A node with a partner this likely neither searches nor is offered.
SURE = 0.95
# Doubtful matches count as evidence too, each as far as it is believed.
LEAST_BELIEF = 0.02
HOPELESS_SCORE = -9.0
# Pairs measured at once. The working arrays of wide evidence take kilobytes for each.
BLOCK = 65_000

# Which of some pairs may not be matched.
Forbidden = Callable[[Pairs], Mask]


class Candidates:
    """`pairs` is sorted; the other arrays, and each in `measured`, have a row for each pair.

    The `known` pairs keep the probability that they were given, and the `barred` ones have none.
    """

    def __init__(self, sizes: tuple[int, int], known: Pairs, forbidden: Forbidden | None = None) -> None:
        self.sizes, self._forbidden = sizes, forbidden
        self.known = self.pairs = Pairs.union(known)
        self.probabilities: Floats = np.ones(len(self.pairs))
        self.barred: Mask = np.zeros(len(self.pairs), bool)
        self.scores: Floats = np.zeros(len(self.pairs), np.float32)
        self.measured: dict[Evidence, Floats] = {}

    def afresh(self) -> "Candidates":
        """Only what is known and what is forbidden."""
        return Candidates(self.sizes, self.known, self._forbidden)

    @property
    def features(self) -> list[Feature]:
        return [feature for evidence in self.measured for feature in evidence.features]

    @property
    def matches(self) -> Matches:
        believed = self.probabilities > LEAST_BELIEF
        return Matches(self.pairs[believed], self.probabilities[believed])

    def outside(self, pairs: Pairs) -> tuple[Mask, Mask]:
        """The nodes of each side that are in none of `pairs`."""
        left, right = np.ones(self.sizes[0], bool), np.ones(self.sizes[1], bool)
        left[pairs.left] = right[pairs.right] = False
        return left, right

    def update(self, kinds: Iterable[Evidence]) -> None:
        """Let these kinds learn from the matches, propose more pairs and measure afresh."""
        kinds, matches = list(kinds), self.matches
        open_ = self.outside(self.pairs[self.probabilities > SURE])

        def proposals(evidence: Evidence) -> Pairs:
            evidence.learn(matches)
            return evidence.propose(Search(open_, open_))

        self.add(Pairs.union(Pairs.none(), *in_parallel(proposals, kinds)), kinds)

    def add(self, more: Pairs, kinds: Collection[Evidence]) -> None:
        """Take in more pairs. `kinds` measure every pair; the others in use measure only the new ones."""
        self.measured |= dict.fromkeys(kinds, np.zeros((0, 0), np.float32))
        pairs = Pairs.union(self.pairs, more)
        place = self.pairs.find(pairs)
        old = place >= 0

        def widened(before: Floats, new: Floats | float) -> Floats:
            after = np.empty((len(pairs), *before.shape[1:]), before.dtype)
            after[old], after[~old] = before, new
            return after

        found = in_parallel(
            lambda kind: _measure(kind, pairs if kind in kinds else pairs[~old]), self.measured
        )
        # One at a time, since each is held twice meanwhile.
        for evidence in reversed(self.measured):
            values = found.pop()
            self.measured[evidence] = (
                values if evidence in kinds else widened(self.measured[evidence], values)
            )
        self.probabilities, self.scores = widened(self.probabilities, 0), widened(self.scores, HOPELESS_SCORE)
        barred = np.zeros(len(pairs), bool)
        barred[old], barred[~old] = self.barred, self._forbidden(pairs[~old]) if self._forbidden else False
        self.pairs, self.barred = pairs, barred

    def fix(self, pairs: Pairs, probabilities: Floats) -> None:
        """Take some of the pairs as known. Their nodes get no further partners."""
        self.known = Pairs.union(self.known, pairs)
        self.probabilities[self.pairs.find(pairs)] = probabilities

    def bar(self, pairs: Pairs) -> None:
        """Rule these pairs out, whether they are in the running now or come later."""
        pairs, before = Pairs.union(pairs), self._forbidden
        self._forbidden = lambda more: (pairs.find(more) >= 0) | (before(more) if before else False)
        self.barred |= pairs.find(self.pairs) >= 0

    def settle(self, scores: Floats) -> float:
        """Turn scores into probabilities, and tell what share of the matches that changed."""
        left, right = self.outside(self.known)
        free = left[self.pairs.left] & right[self.pairs.right] & (scores > HOPELESS_SCORE) & ~self.barred
        before, known = self.probabilities > CONFIDENT, self.pairs.find(self.known)
        given = self.probabilities[known]
        self.scores, self.probabilities = scores, np.zeros(len(scores))
        self.probabilities[free] = assign(self.pairs[free], scores[free])
        self.probabilities[known] = given
        return float((before != (self.probabilities > CONFIDENT)).sum() / (before.sum() + 1))

    def best(self, count: int) -> Mask:
        """The pairs that are among the `count` best of either of their nodes."""
        left, right = in_parallel(
            lambda nodes: ranks(nodes, self.scores), (self.pairs.left, self.pairs.right)
        )
        return np.minimum(left, right) < count

    def keep(self, keep: Mask) -> None:
        """The known pairs are always kept."""
        keep = keep | (self.known.find(self.pairs) >= 0)
        self.pairs, self.scores = self.pairs[keep], self.scores[keep]
        self.probabilities, self.barred = self.probabilities[keep], self.barred[keep]
        for evidence, values in self.measured.items():
            self.measured[evidence] = values[keep]


def _measure(evidence: Evidence, pairs: Pairs) -> Floats:
    values = np.empty((len(pairs), len(evidence.features)), np.float32)
    for start in range(0, len(pairs), BLOCK):
        values[start : start + BLOCK] = evidence.measure(pairs[start : start + BLOCK])
    return values
