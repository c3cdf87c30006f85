"""Fit the weights of the evidence: a logistic regression held near its priors, with no negative weight."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from kgweld.alignment.evidence.base import Evidence, Feature
from kgweld.alignment.matching.candidates import Candidates
from kgweld.sparse.arrays import Floats
from kgweld.sparse.logistic import fit_linear, fit_weights

MOST_ROWS = 20_000
PLAIN_LABEL, PLAIN_SCORE = 0.001, -6.0
INTERCEPT_SPREAD = 0.7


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
        chosen = np.concatenate(rows)
        fitted = fit_weights(
            np.hstack([values[chosen] for values in candidates.measured.values()]),
            labels[chosen],
            np.concatenate(counts),
            prior._vector(candidates),
            _spreads(candidates),
            self._vector(candidates),
        )
        return _model(candidates, fitted)

    def corrected(
        self,
        candidates: Candidates,
        leverage: Floats,
        odds: Floats,
        labels: Floats,
        importance: Floats,
    ) -> tuple["Model", Floats]:
        """Fit some pairs, whose log-`odds` move by `leverage` with the weights. Also gives their new odds."""
        now = self._vector(candidates)
        offsets = odds - leverage @ now
        fitted = fit_linear(leverage, offsets, labels, importance, now, _spreads(candidates), now)
        return _model(candidates, fitted), offsets + leverage @ fitted

    def _vector(self, candidates: Candidates) -> Floats:
        return np.concatenate([*map(self.of, candidates.measured), [self.intercept]])


def _spreads(candidates: Candidates) -> Floats:
    return np.array([*(feature.spread for feature in candidates.features), INTERCEPT_SPREAD])


def _model(candidates: Candidates, vector: Floats) -> Model:
    *weights, intercept = vector.round(4).tolist()
    return Model(dict(zip(candidates.features, weights, strict=True)), intercept)
