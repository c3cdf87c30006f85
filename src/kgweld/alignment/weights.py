"""Fit the weights of the evidence: a logistic regression held near its priors, with no negative weight."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit

from kgweld.alignment.candidates import Candidates
from kgweld.alignment.evidence.base import Evidence, Feature
from kgweld.sparse.arrays import Floats

STEPS = 12
MOST_ROWS = 20_000
PLAIN_LABEL, PLAIN_SCORE = 0.001, -6.0
INTERCEPT_SPREAD = 0.7
# The intercept is the one weight that may be negative: it is fitted as its distance from this.
LOWEST_INTERCEPT = -1000.0


@dataclass(frozen=True)
class Model:
    """A pair's log-odds: the intercept plus its weighted features. A feature not listed has its prior."""

    weights: Mapping[Feature, float]
    intercept: float

    def of(self, evidence: Evidence) -> Floats:
        return np.array([self.weights.get(f, f.prior) for f in evidence.features], np.float32)

    def weighed(self, candidates: Candidates, kinds: Iterable[Evidence]) -> Floats:
        total = np.zeros(len(candidates.pairs), np.float32)
        for evidence in kinds:
            total += candidates.measured[evidence] @ self.of(evidence)
        return total

    def scores(self, candidates: Candidates) -> Floats:
        return self.weighed(candidates, candidates.measured) + np.float32(self.intercept)

    def refitted(
        self, candidates: Candidates, labels: Floats, importance: Floats, prior: "Model", trust: float
    ) -> "Model":
        """Fit soft labels. They are the model's own, so they count as `trust` matches at most."""
        importance = importance * min(1, trust / max(float(labels @ importance), 1))
        # Pairs that are plainly no match are many and teach little: a few stand for them all.
        plain = (labels < PLAIN_LABEL) & (self.scores(candidates) < PLAIN_SCORE)
        rows, counts = [], []
        for part, most in (plain, MOST_ROWS // 10), (~plain, MOST_ROWS):
            found = np.flatnonzero(part & (importance > 0))
            stride = 1 + len(found) // most
            rows.append(found[::stride])
            counts.append(importance[found[::stride]] * stride)
        chosen, features = np.concatenate(rows), candidates.features

        def vector(model: Model) -> Floats:
            return np.concatenate([*map(model.of, candidates.measured), [model.intercept]])

        fitted = _fit(
            np.hstack([values[chosen] for values in candidates.measured.values()]),
            labels[chosen],
            np.concatenate(counts),
            vector(prior),
            np.array([*(feature.spread for feature in features), INTERCEPT_SPREAD]),
            vector(self),
        ).round(4)
        return Model(dict(zip(features, fitted[:-1].tolist(), strict=True)), float(fitted[-1]))


def _fit(
    features: Floats, labels: Floats, importance: Floats, prior: Floats, spread: Floats, start: Floats
) -> Floats:
    """Newton's method with bounds. The last of `prior`, `spread`, `start` and the result is the intercept."""
    from scipy.optimize import nnls

    x = np.hstack([features, np.ones((len(features), 1), np.float32)])
    precision = 1 / spread**2
    floor = np.append(np.zeros(features.shape[1]), LOWEST_INTERCEPT)

    def loss(weights: Floats) -> float:
        scores = (x @ weights.astype(np.float32)).astype(np.float64)
        misfit = importance @ (np.logaddexp(0, scores) - labels * scores)
        return float(misfit + precision @ (weights - prior) ** 2 / 2)

    weights, current = start, loss(start)
    for _ in range(STEPS):
        p = expit(x @ weights.astype(np.float32))
        gradient = (importance * (p - labels)).astype(np.float32) @ x + precision * (weights - prior)
        curvature = importance * p * (1 - p)
        bent = curvature > 1e-4
        scaled = x[bent] * np.sqrt(curvature[bent], dtype=np.float32)[:, None]
        hessian = (scaled.T @ scaled).astype(np.float64)
        hessian += np.diag(precision + 1e-5 * hessian.diagonal())
        root = np.linalg.cholesky(hessian)
        target = solve_triangular(root, hessian @ (weights - floor) - gradient, lower=True)
        step = nnls(root.T, target, maxiter=20 * len(weights))[0] + floor - weights
        for length in 0.5 ** np.arange(12):
            if (reached := loss(weights + length * step)) < current:
                break
        else:
            break
        weights, gain, current = weights + length * step, current - reached, reached
        if gain < 0.002 * current:
            break
    return weights
