"""Fit the weights to this job, from its own matches.

What teaches is that a node has one partner at most: the runners-up of a sure match are known to be wrong,
and they show what a near miss looks like in these sources.
"""

import numpy as np
from scipy.special import expit, logit

from kgweld.alignment.anchors import clear_pairs
from kgweld.alignment.arrays import Floats, Mask
from kgweld.alignment.comparison import Comparison
from kgweld.alignment.evidence.base import CONFIDENT
from kgweld.alignment.evidence.likeness import Likeness
from kgweld.alignment.evidence.neighbours import LARGE
from kgweld.alignment.weights import Model

FITS = 4
SETTLED = 0.002
# Above one, so that sure matches stay sure while the doubtful ones are moved.
SHARPNESS = 1.6
# Where matches are scarcer than this, the odds of a match fall with their number.
USUAL_OVERLAP = 0.2
LEAN_AWAY = 0.4
# When the first fit disowns this share of its own anchors, the sources are as blurred as they get.
FULLY_BLURRED = 0.25
EXCUSE, MOST_EXCUSE = 3.0, 0.98
LEAN_TO_MATCH = 6.0


class Learner:
    """Starts from the comparison's model as the prior. Its labels count as `trust` matches at most."""

    def __init__(self, comparison: Comparison, likeness: Likeness, trust: float) -> None:
        self._comparison, self._likeness, self._trust = comparison, likeness, trust
        self._prior = comparison.model
        # Until a first fit measures it. Large sides hold so many look-alikes that leaning toward a match
        # pairs up their leftovers.
        self._blur = float(max(comparison.candidates.sizes) <= LARGE)

    def _fit(self, labels: Floats, importance: Floats, scarcity: float) -> float:
        comparison, prior = self._comparison, Model(self._prior.weights, self._prior.intercept - scarcity)
        comparison.model = comparison.model.refitted(
            comparison.candidates, labels, importance, prior, self._trust
        )
        return comparison.settle()

    def from_anchors(self) -> None:
        """Anchors against their rivals; nothing is assumed of the other pairs."""
        candidates = self._comparison.candidates
        anchors = candidates.probabilities > CONFIDENT
        left, right = candidates.outside(candidates.pairs[anchors])
        self._fit(anchors * 1.0, ~(left[candidates.pairs.left] & right[candidates.pairs.right]) * 1.0, 0)
        disowned = expit(-self._comparison.model.scores(candidates)[anchors]).sum() / (anchors.sum() + 1)
        self._blur = min(1.0, float(disowned) / FULLY_BLURRED)

    def from_matches(self) -> None:
        if self._likeness.coincidental:
            self._comparison.model = self._prior
            self._comparison.settle()
            return
        clear = clear_pairs(self._comparison.candidates, self._likeness)
        for fit in range(FITS):
            share = (self._comparison.matched + 3) / (min(self._comparison.candidates.sizes) + 3)
            scarcity = max(0.0, float(np.log(USUAL_OVERLAP / share)))
            if self._fit(*self._labels(clear, scarcity), scarcity) < SETTLED and fit:
                break

    def _labels(self, clear: Mask, scarcity: float) -> tuple[Floats, Floats]:
        """Each pair's label and importance.

        Where rivals look as good as winners and most nodes have partners, the losers would teach the model
        to believe nothing. There they count for less, and clear pairs are taken for matches. Where matches
        are scarce, doubtful pairs are taken for look-alikes.
        """
        candidates = self._comparison.candidates
        p, crowded = candidates.probabilities, self._comparison.overlap**2
        excuse = self._blur * min(MOST_EXCUSE, EXCUSE * crowded)
        importance = 1 - excuse * np.maximum(expit(candidates.scores) - p, 0)
        lean = self._blur * LEAN_TO_MATCH * crowded * clear - LEAN_AWAY * scarcity**2
        return expit(SHARPNESS * logit((p / importance).clip(1e-9, 1 - 1e-9)) + lean), importance
