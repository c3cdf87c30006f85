"""Fit the weights to this job, from its own matches.

What teaches is that a node has one partner at most: the runners-up of a sure match are known to be wrong,
and they show what a near miss looks like in these sources.
"""

from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from kgweld.alignment.anchors import clear_pairs
from kgweld.alignment.comparison import Comparison
from kgweld.alignment.evidence.base import CONFIDENT, Matches
from kgweld.alignment.evidence.likeness import Likeness
from kgweld.alignment.standouts import standouts
from kgweld.alignment.weights import Model
from kgweld.sparse.arrays import Floats, Mask

FITS = 4
SETTLED = 0.002
# Above one, so that sure matches stay sure while the doubtful ones are moved. More so when they are few.
SHARPNESS, SHARPER = 1.6, 0.4
# Where matches are scarcer than this, the odds of a match fall with their number.
USUAL_OVERLAP = 0.2
# Below this, the matches are too few to hold their own against the look-alikes.
SCARCE = 0.1
LEAN_AWAY = 0.4
# When the first fit disowns this share of its own anchors, the sources are as blurred as they get.
FULLY_BLURRED = 0.25
EXCUSE, MOST_EXCUSE = 3.0, 0.98
LEAN_TO_MATCH = 6.0
# The scores that bound the weak matches, and the fair ones.
WEAK_TO_FAIR = -2, 2, 6


class Learner:
    """Starts from the comparison's model as the prior. Its labels count as `trust` matches at most.

    `_blur` is how far true pairs are thought to score as low as look-alikes do, from 0 to 1.
    """

    def __init__(self, comparison: Comparison, likeness: Likeness, trust: float) -> None:
        self._comparison, self._likeness, self._trust = comparison, likeness, trust
        self._prior, self._blur = comparison.model, 0.0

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

    def from_growth(self) -> None:
        """Weak matches are the tail of the true ones if fair ones outnumber them, else paired leftovers."""
        candidates = self._comparison.candidates
        scores = self._prior.scores(candidates)[candidates.probabilities > CONFIDENT]
        weak, fair = np.histogram(scores, WEAK_TO_FAIR)[0]
        self._blur = float(np.clip((fair + 2) / (weak + 1) - 1, 0, 1))
        self.from_matches()

    def from_matches(self) -> None:
        if self._likeness.coincidental:
            self._comparison.model = self._prior
            self._comparison.settle()
            return
        clear = clear_pairs(self._comparison.candidates, self._likeness)
        for fit in range(FITS):
            share = (self._comparison.matched + 3) / (min(self._comparison.candidates.sizes) + 3)
            scarcity = max(0.0, float(np.log(USUAL_OVERLAP / share)))
            labels, importance = self._labels(clear, scarcity)
            if share < SCARCE:
                self._hold(labels)
            if self._fit(labels, importance, scarcity) < SETTLED and fit:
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
        odds = logit((p / importance).clip(1e-9, 1 - 1e-9))
        return expit((SHARPNESS + SHARPER * scarcity) * odds + lean), importance

    @cached_property
    def _standouts(self) -> Matches:
        return standouts(*self._comparison.sides)

    def _hold(self, labels: Floats) -> None:
        """Keep up the labels of the pairs that stand out, whatever the model has come to think of them."""
        place = self._comparison.candidates.pairs.find(self._standouts.pairs)
        least = expit(SHARPNESS * logit(self._standouts.probabilities))
        np.maximum.at(labels, place[place >= 0], least[place >= 0])
