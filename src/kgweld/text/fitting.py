"""Linear models that start from given weights, and leave them only as far as the data demands."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from kgweld.sparse.arrays import Floats, Ints, Mask, Sparse
from kgweld.text.arrays import Hashes, logistic, mixed

FEATURE_BITS = 20
_MOST_STEPS = 40

# Rows, and a feature for each. Without rows, one for each row in order.
Feature = tuple[Ints | None, Hashes]


def hashed(features: Iterable[Feature], count: int) -> Sparse:
    """A matrix of counts. Features of different places in the list never count as the same."""
    rows, columns = [], []
    for kind, (own, hashes) in enumerate(features):
        rows.append(np.arange(count, dtype=np.int32) if own is None else own.astype(np.int32))
        columns.append((mixed(hashes, kind) >> np.uint64(64 - FEATURE_BITS)).astype(np.int32))
    places = np.concatenate(rows), np.concatenate(columns)
    ones = sparse.coo_matrix((np.ones(len(places[0]), np.float32), places), (count, 1 << FEATURE_BITS))
    # Products add up repeats by themselves, so the rows are spared a sorting.
    ones.has_canonical_format = True
    return ones.tocsr()


def fit_logistic(features: Sparse, labels: Mask, importance: Floats, prior: Floats, spread: Floats) -> Floats:
    """A column of weights for each column of `importance`, which says how much each row counts."""
    turned, wanted = features.T, labels[:, None].astype(np.float32)

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = features @ weights
        costs = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores))) - wanted * scores
        return float((importance * costs).sum(dtype=float)), turned @ (
            importance * (logistic(scores) - wanted)
        )

    squares = features.multiply(features) if hasattr(features, "multiply") else features**2
    return _minimum(
        loss, np.tile(prior[:, None], importance.shape[1]), spread[:, None], squares.T @ importance / 10
    )


def fit_choice(features: Floats, allowed: Mask, right: Mask, prior: Floats, spread: Floats) -> Floats:
    """Weights under which a softmax over each row's `allowed` options gives most to the `right` ones."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        shares = softmax(np.where(allowed, np.tensordot(weights, features, 1), -np.inf))
        won = (shares * right).sum(axis=1, keepdims=True) + 1e-12
        return -float(np.log(won).sum()), np.tensordot(features, shares - shares * right / won, 2)

    return _minimum(loss, prior, spread, (features**2).max(axis=2).sum(axis=1) / 10)


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - np.maximum(scores.max(axis=1, keepdims=True), -1e30))
    return np.asarray(odds / np.maximum(odds.sum(axis=1, keepdims=True), 1e-30))


def _minimum(
    loss: Callable[[Floats], tuple[float, Floats]], prior: Floats, spread: Floats, curvature: Floats
) -> Floats:
    """The search runs in units in which all weights curve alike, and so needs few steps."""
    unit = 1 / np.sqrt(curvature + spread**-2.0)

    def objective(steps: Floats) -> tuple[float, Floats]:
        shift = steps.reshape(prior.shape) * unit
        cost, slope = loss((prior + shift).astype(np.float32))
        return cost + float(((shift / spread) ** 2).sum()) / 2, ((slope + shift / spread**2) * unit).ravel()

    options = {"maxiter": _MOST_STEPS, "maxcor": 5, "ftol": 1e-4}
    found = minimize(objective, np.zeros(prior.size), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(prior + found.x.reshape(prior.shape) * unit, np.float32)
