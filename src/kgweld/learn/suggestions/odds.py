"""Log-odds as a weighted sum of signs, with an offset for each relation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import expit

from kgweld.learn.dataset import Ids
from kgweld.sparse.arrays import Floats, Mask

# How far the data may easily move a weight, the intercept and a relation's offset.
WEIGHT_SPREAD, INTERCEPT_SPREAD, OFFSET_SPREAD = 0.3, 2.0, 0.5
DIGITS, OFFSET_STEPS = 3, 8


@dataclass(frozen=True)
class Odds:
    """A sign without a weight counts for nothing, and so does a relation past the end of `offsets`."""

    weights: Mapping[str, float] = field(default_factory=dict)
    intercept: float = 0.0
    offsets: tuple[float, ...] = ()

    def of(self, signs: Mapping[str, Floats], relations: Ids) -> Floats:
        total = self.intercept + np.append(self.offsets, 0)[np.minimum(relations, len(self.offsets))]
        return np.asarray(
            total + sum(self.weights[name] * own for name, own in signs.items() if name in self.weights)
        )

    def refitted(
        self,
        signs: Mapping[str, Floats],
        relations: Ids,
        labels: Mask,
        importance: Floats,
        *,
        rising: bool = False,
    ) -> Self:
        """These odds, moved as far as the rows with any `importance` demand. If `rising`, no weight falls."""
        from kgweld.sparse.logistic import fit_linear

        rows = np.flatnonzero(importance)
        labels, importance, relations = labels[rows], importance[rows], relations[rows]
        if labels.all() or not labels.any():
            return self
        x = np.column_stack([*(sign[rows] for sign in signs.values()), np.ones(len(rows))]).astype(np.float32)
        prior = np.array([*(self.weights.get(name, 0.0) for name in signs), self.intercept])
        least = prior * rising
        spread = np.append(np.full(len(signs), WEIGHT_SPREAD), INTERCEPT_SPREAD)
        found = least + fit_linear(
            x, x @ least, labels * 1.0, importance, prior - least, spread, prior - least
        )
        *weights, intercept = found.round(DIGITS).tolist()
        offsets = _offsets(x @ found, relations, labels, importance)
        return type(self)(dict(zip(signs, weights, strict=True)), intercept, tuple(offsets.tolist()))


def balanced(true: Floats, false: Floats) -> Floats:
    """Importances under which the false rows together count as much as the true ones."""
    return true + false * (true.sum() / max(false.sum(), 1e-9))


def _offsets(odds: Floats, relations: Ids, labels: Mask, importance: Floats) -> Floats:
    offsets = np.zeros(relations.max() + 1)
    for _ in range(OFFSET_STEPS):
        chances = expit(odds + offsets[relations])
        slope = np.bincount(relations, importance * (labels - chances)) - offsets / OFFSET_SPREAD**2
        curvature = np.bincount(relations, importance * chances * (1 - chances)) + 1 / OFFSET_SPREAD**2
        offsets += np.clip(slope / curvature, -0.5, 0.5)
    return offsets.round(DIGITS)
