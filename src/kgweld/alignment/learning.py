"""Fit the weights to this job, from its own matches.

What teaches is that a node has one partner at most: the runners-up of a sure match are known to be wrong,
and they show what a near miss looks like in these sources.
"""

import numpy as np
from scipy.special import expit, logit

from kgweld.alignment.arrays import Floats
from kgweld.alignment.comparison import Comparison
from kgweld.alignment.evidence.base import CONFIDENT
from kgweld.alignment.weights import Model

FITS = 4
SETTLED = 0.002
EXCUSE, MOST_EXCUSE = 1.5, 0.85
LEAN_TO_MATCH, LEAN_AWAY = 1.5, 0.6
# Above one, so that sure matches stay sure while the doubtful ones are moved.
SHARPNESS = 1.3


def learn_from_anchors(comparison: Comparison, prior: Model, trust: float) -> None:
    """Anchors against their rivals; nothing is assumed of the other pairs."""
    candidates = comparison.candidates
    anchors = candidates.probabilities > CONFIDENT
    left, right = candidates.outside(candidates.pairs[anchors])
    judged = ~(left[candidates.pairs.left] & right[candidates.pairs.right])
    comparison.model = comparison.model.refitted(candidates, anchors * 1.0, judged * 1.0, prior, trust)
    comparison.settle()


def learn_from_matches(comparison: Comparison, prior: Model, trust: float) -> None:
    """`trust` is the most matches that the labels may count as, against the prior."""
    for fit in range(FITS):
        comparison.model = comparison.model.refitted(
            comparison.candidates, *_labels(comparison), prior, trust
        )
        if comparison.settle() < SETTLED and fit:
            break


def _labels(comparison: Comparison) -> tuple[Floats, Floats]:
    """Each pair's label and importance. Left alone, a model's own labels would confirm whatever it began with."""
    p, overlap = comparison.candidates.probabilities, comparison.overlap
    # Where most nodes have partners, a good pair that lost to a rival says little about how matches look.
    excuse = min(MOST_EXCUSE, EXCUSE * overlap**2)
    importance = 1 - excuse * np.maximum(expit(comparison.candidates.scores) - p, 0)
    # Doubtful pairs are taken for matches where most nodes have one, and for look-alikes where few have.
    lean = LEAN_TO_MATCH * overlap - LEAN_AWAY * (1 - overlap) ** 4
    return expit(SHARPNESS * logit((p / importance).clip(1e-9, 1 - 1e-9)) + lean), importance
