"""The pairs that are in the running, with what has been measured of each."""

from collections.abc import Collection, Iterable

import numpy as np

from kgweld.alignment.assignment import assign
from kgweld.alignment.evidence.base import CONFIDENT, Evidence, Feature, Matches
from kgweld.sparse.arrays import Floats, Mask, Pairs, ranks
from kgweld.sparse.products import Search
from kgweld.sparse.threads import in_parallel

# A node with a partner this likely neither searches nor is offered.
SURE = 0.95
# Doubtful matches count as evidence too, each as far as it is believed.
LEAST_BELIEF = 0.02
HOPELESS_SCORE = -9.0
# Pairs measured at once. The working arrays of wide evidence take kilobytes for each.
BLOCK = 65_000


class Candidates:
    """`pairs` is sorted; `scores`, `probabilities` and each array in `measured` have a row for each pair."""

    def __init__(self, sizes: tuple[int, int], known: Pairs) -> None:
        self.sizes = sizes
        self.known = self.pairs = Pairs.union(known)
        self.probabilities: Floats = np.ones(len(self.pairs))
        self.scores: Floats = np.zeros(len(self.pairs), np.float32)
        self.measured: dict[Evidence, Floats] = {}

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
        self.pairs = pairs

    def settle(self, scores: Floats) -> float:
        """Turn scores into probabilities, and tell what share of the matches that changed."""
        left, right = self.outside(self.known)
        free = left[self.pairs.left] & right[self.pairs.right] & (scores > HOPELESS_SCORE)
        before = self.probabilities > CONFIDENT
        self.scores, self.probabilities = scores, np.zeros(len(scores))
        self.probabilities[free] = assign(self.pairs[free], scores[free])
        self.probabilities[self.pairs.find(self.known)] = 1
        return float((before != (self.probabilities > CONFIDENT)).sum() / (before.sum() + 1))

    def best(self, count: int) -> Mask:
        """The pairs that are among the `count` best of either of their nodes."""
        left, right = in_parallel(
            lambda nodes: ranks(nodes, self.scores), (self.pairs.left, self.pairs.right)
        )
        return np.minimum(left, right) < count

    def keep(self, keep: Mask) -> None:
        self.pairs, self.scores, self.probabilities = (
            self.pairs[keep],
            self.scores[keep],
            self.probabilities[keep],
        )
        for evidence, values in self.measured.items():
            self.measured[evidence] = values[keep]


def _measure(evidence: Evidence, pairs: Pairs) -> Floats:
    values = np.empty((len(pairs), len(evidence.features)), np.float32)
    for start in range(0, len(pairs), BLOCK):
        values[start : start + BLOCK] = evidence.measure(pairs[start : start + BLOCK])
    return values
