"""Fit the weights to this job, from its own matches.

What teaches is that a node has one partner at most: the runners-up of a sure match are known to be wrong,
and they show what a near miss looks like in these sources.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from kgweld.alignment.evidence.base import CONFIDENT, Evidence
from kgweld.alignment.evidence.likeness import Likeness
from kgweld.alignment.matching.anchors import clear_pairs, take_for_matches
from kgweld.alignment.matching.comparison import Comparison
from kgweld.alignment.matching.standouts import standouts
from kgweld.alignment.scoring.weights import Model
from kgweld.sparse.arrays import Floats, Mask, Pairs

FITS = 4
SETTLED = 0.002
# Above one, so that sure matches stay sure while the doubtful ones are moved.
SHARPNESS = 1.6
# Where matches are scarcer than this, the odds of a match fall with their number.
USUAL_OVERLAP = 0.2
LEAST_STANDOUTS = 3
# A part keeps each record's likeliest partner but not all its rivals, so look-alikes pass for matches there.
# Unless some pairs stand out, scarcity counts this many times.
WARINESS_OF_PARTS = 1.5
# A pair that stands out keeps this label, unless it scores this far below the others that do.
HELD_LABEL, OUTLIER = 0.98, 10.0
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

    @property
    def _scarcity(self) -> float:
        comparison = self._comparison
        share = (comparison.matched + 3) / (min(comparison.candidates.sizes) + 3)
        scarcity = max(0.0, float(np.log(USUAL_OVERLAP / share)))
        if (
            scarcity
            and comparison.is_part
            and not comparison.linked
            and len(self._standouts) < LEAST_STANDOUTS
        ):
            return WARINESS_OF_PARTS * scarcity
        return scarcity

    def from_standouts(self, kinds: Iterable[Evidence]) -> None:
        """Where matches are scarce, most anchors were look-alikes: start again from better ones."""
        if not self._scarcity or len(self._standouts) < LEAST_STANDOUTS:
            return
        candidates = self._comparison.candidates
        candidates.add(self._standouts, [])
        take_for_matches(candidates, self._standouts.find(candidates.pairs) >= 0)
        candidates.update(kinds)
        self._comparison.model = self._prior
        self.from_anchors()
        self.from_matches()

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
            scarcity = self._scarcity
            labels, importance = self._labels(clear, scarcity)
            if scarcity:
                self._hold(labels, importance)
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
        return expit(SHARPNESS * logit((p / importance).clip(1e-9, 1 - 1e-9)) + lean), importance

    @cached_property
    def _standouts(self) -> Pairs:
        return standouts(*self._comparison.sides)

    def _hold(self, labels: Floats, importance: Floats) -> None:
        """Most of the pairs that stand out are matches, whatever the model has come to think of them."""
        candidates = self._comparison.candidates
        place = candidates.pairs.find(self._standouts)
        place = place[place >= 0]
        scores = candidates.scores[place]
        held = place[scores > np.median(scores) - OUTLIER] if len(place) else place
        labels[held] = np.maximum(labels[held], HELD_LABEL)
        importance[held] *= np.exp(self._scarcity / 2)
