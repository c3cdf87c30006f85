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
from kgweld.alignment.weights import Model

FITS = 4
USUAL_OVERLAP = 0.2
SETTLED = 0.002
EXCUSE, MOST_EXCUSE = 2.0, 0.85
LEAN_TO_MATCH, LEAN_AWAY = 6.0, 0.4
# Above one, so that sure matches stay sure while the doubtful ones are moved.
SHARPNESS = 1.8


def learn_from_anchors(comparison: Comparison, prior: Model, trust: float) -> None:
    """Anchors against their rivals; nothing is assumed of the other pairs."""
    candidates = comparison.candidates
    anchors = candidates.probabilities > CONFIDENT
    left, right = candidates.outside(candidates.pairs[anchors])
    judged = ~(left[candidates.pairs.left] & right[candidates.pairs.right])
    comparison.model = comparison.model.refitted(candidates, anchors * 1.0, judged * 1.0, prior, trust)
    comparison.settle()


def learn_from_matches(comparison: Comparison, likeness: Likeness, prior: Model, trust: float) -> None:
    """`trust` is the most matches that the labels may count as, against the prior."""
    clear = clear_pairs(comparison.candidates, likeness)
    for fit in range(FITS):
        labels, start = (
            _labels(comparison, clear),
            Model(prior.weights, prior.intercept - _scarcity(comparison)),
        )
        comparison.model = comparison.model.refitted(comparison.candidates, *labels, start, trust)
        if comparison.settle() < SETTLED and fit:
            break


def _scarcity(comparison: Comparison) -> float:
    """How much lower the log-odds of a match are than usual, because there are few to be found."""
    share = (comparison.matched + 3) / (min(comparison.candidates.sizes) + 3)
    return max(0.0, float(np.log(USUAL_OVERLAP / share)))


def _labels(comparison: Comparison, clear: Mask) -> tuple[Floats, Floats]:
    """Each pair's label and importance. Left alone, a model's labels would confirm whatever it began with."""
    p, overlap = comparison.candidates.probabilities, comparison.overlap
    # Where most nodes have partners, a good pair that lost to a rival says little about how matches look.
    excuse = min(MOST_EXCUSE, EXCUSE * overlap**2)
    importance = 1 - excuse * np.maximum(expit(comparison.candidates.scores) - p, 0)
    # Where most nodes have partners, clear pairs are matches whatever the model says so far.
    # Where few have, doubtful pairs are look-alikes.
    lean = LEAN_TO_MATCH * clear * overlap**2 - LEAN_AWAY * _scarcity(comparison) ** 2
    return expit(SHARPNESS * logit((p / importance).clip(1e-9, 1 - 1e-9)) + lean), importance
