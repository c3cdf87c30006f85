"""A factor graph over candidate pairs: loopy belief propagation, and learning its weights."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from kgweld.sparse.arrays import Floats, Ints

_SWEEPS, _DAMPING = 20, 0.5
_STEPS, _RATE, _PRIOR_PAIRS = 15, 2.0, 10
_CLAMP = 30.0


@dataclass(frozen=True)
class FactorGraph:
    """Three kinds of factor.

    features: a row for each pair. Its own factor is exp(weights · row) when it is true.
    edges: two rows of pair numbers. An edge's factor is exp(last weight × `strengths`) when both are true.
    ends: two rows of term numbers. Of the pairs that share a term, one at most is true.
    """

    features: Floats
    edges: Ints
    strengths: Floats
    ends: Ints

    def infer(self, weights: Floats, labels: Floats | None = None) -> tuple[Floats, Floats, Floats]:
        """The chance of each pair and of each edge's two together, and the log-odds that edges add.

        `labels` are 1 or 0 for the pairs that are held fixed, and NaN for the others.
        """
        own = self.features @ weights[:-1]
        if labels is not None:
            own = np.where(np.isnan(labels), own, _CLAMP * (2 * labels - 1))
        coupling = weights[-1] * self.strengths
        # Messages are log-odds: to each end of an edge, and from each of a pair's two terms.
        along, against = np.zeros(self.edges.shape), np.zeros(self.ends.shape)
        for sweep in range(_SWEEPS + 1):
            support = np.bincount(self.edges.ravel(), along.ravel(), len(own)).astype(float)
            belief = own + support + against.sum(axis=0)
            cavity = belief[self.edges] - along
            if sweep < _SWEEPS:
                sent = np.logaddexp(0, cavity + coupling) - np.logaddexp(0, cavity)
                along += _DAMPING * (sent[::-1] - along)
                against += _DAMPING * (self._exclusion(belief - against) - against)
        apart = np.logaddexp(np.logaddexp(0, cavity[0]), cavity[1])
        return expit(belief), expit(cavity.sum(axis=0) + coupling - apart), support

    def _exclusion(self, cavity: Floats) -> Floats:
        odds = np.exp(np.minimum(cavity, _CLAMP))
        rivals = np.bincount(self.ends.ravel(), odds.ravel())[self.ends] - odds
        return -np.log1p(np.maximum(rivals, 0))

    def learn(self, prior: Floats, labels: Floats) -> Floats:
        """Gradient ascent on the labels' likelihood, drawn toward the prior weights. The first is held.

        Labels are mostly true pairs, so a free first weight, the bias, would rise until every pair was true.
        """
        weights, count = prior.copy(), np.count_nonzero(~np.isnan(labels))
        for _ in range(_STEPS if count else 0):
            gradient = self._expected(weights, labels) - self._expected(weights, None)
            gradient[0] = 0
            weights += _RATE * (gradient - (weights - prior)) / (count + _PRIOR_PAIRS)
        return weights

    def _expected(self, weights: Floats, labels: Floats | None) -> Floats:
        pairs, edges, _ = self.infer(weights, labels)
        return np.append(pairs @ self.features, edges @ self.strengths)
