"""From scores to probabilities, when a node has one partner at most."""

import numpy as np

from kgweld.sparse.arrays import Floats, Ints, Pairs

# Past this the sums below lose the "no partner" term to rounding.
LARGEST_SCORE = 28.0
ROUNDS = 15
TOLERANCE = 0.01


def _without_self(nodes: Ints, messages: Floats) -> Floats:
    return 1 + np.maximum(np.bincount(nodes, messages)[nodes] - messages, 0)


def assign(pairs: Pairs, scores: Floats) -> Floats:
    """Each pair's probability by belief propagation; a score is the log-odds against "no partner"."""
    if not len(pairs):
        return np.zeros(0)
    left, right = pairs.left.astype(np.intp), pairs.right.astype(np.intp)
    weights = np.exp(_compressed(scores.astype(np.float64)))
    free = np.ones(len(pairs))
    probabilities = np.zeros(len(pairs))
    for _ in range(ROUNDS):
        wanted = weights / _without_self(left, weights * free)
        free = 1 / _without_self(right, wanted)
        odds = wanted * free
        probabilities, before = odds / (1 + odds), probabilities
        if np.abs(probabilities - before).max() < TOLERANCE:
            break
    # Stopping early can leave a node a little more than one partner.
    totals = np.maximum(np.bincount(left, probabilities)[left], np.bincount(right, probabilities)[right])
    return probabilities / np.maximum(totals, 1)


def _compressed(scores: Floats) -> Floats:
    """Bend the highest scores under the limit without changing their order."""
    knee = LARGEST_SCORE / 2
    return np.where(scores > knee, knee + knee * np.tanh((scores - knee) / (2 * knee)), scores)
