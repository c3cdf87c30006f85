"""The state of one comparison of two sides, which each phase of the loop advances."""

import numpy as np

from kgweld.alignment.matching.candidates import Candidates, Forbidden
from kgweld.alignment.records.sides import Side
from kgweld.alignment.scoring.weights import Model
from kgweld.sparse.arrays import Pairs

# The odds that a pair starts from when only its text speaks for it.
TEXT_INTERCEPT = -8.0
# However complete the overlap seems, this share of nodes is taken to have no partner.
LEAST_UNMATCHED = 0.02
# A tiny side is priced as if it had this many more nodes without a partner.
UNMATCHED_PRIOR = 20
LINKED_PRICE = 0.8


def match_price(matched: float, sizes: tuple[int, int]) -> float:
    """The fewer nodes are left without a partner, the less it takes to believe that two of them match."""
    unmatched = 1 - matched / (np.array(sizes) + UNMATCHED_PRIOR)
    return float(np.log(np.maximum(unmatched, LEAST_UNMATCHED)).sum())


class Comparison:
    def __init__(
        self, left: Side, right: Side, known: Pairs, forbidden: Forbidden | None = None, is_part: bool = False
    ) -> None:
        self.sides, self.is_part = (left, right), is_part
        self.candidates = Candidates((left.size, right.size), known, forbidden)
        self.model = Model({}, TEXT_INTERCEPT)
        # Whether matches are evidence for each other, as they are along edges.
        self.linked = False

    def start_again(self) -> None:
        self.candidates, self.model = self.candidates.afresh(), Model({}, TEXT_INTERCEPT)

    @property
    def matched(self) -> float:
        """The number of matches. Linked ones count for less while in doubt, or they talk each other up."""
        return float((self.candidates.probabilities ** (2 if self.linked else 1)).sum())

    @property
    def overlap(self) -> float:
        """The share of the smaller side that is matched."""
        return self.matched / min(self.candidates.sizes)

    def settle(self) -> float:
        """Score and assign the candidates, and tell what share of the matches that changed."""
        price = (LINKED_PRICE if self.linked else 1) * match_price(self.matched, self.candidates.sizes)
        return self.candidates.settle(self.model.scores(self.candidates) - np.float32(price))
