"""A logistic regression held near its priors, with no negative weight."""

import numpy as np
from scipy.special import expit

from kgweld.sparse.arrays import Floats, Mask

STEPS = 12
BLOCK_PIVOTS = 10
# The intercept is the one weight that may be negative: it is fitted as its distance from this.
LOWEST_INTERCEPT = -1000.0


def fit_weights(
    features: Floats, labels: Floats, importance: Floats, prior: Floats, spread: Floats, start: Floats
) -> Floats:
    """Newton's method with bounds. The last of `prior`, `spread`, `start` and the result is the intercept."""
    x = np.hstack([features, np.ones((len(features), 1), np.float32)])
    return fit_linear(x, np.zeros(len(x), np.float32), labels, importance, prior, spread, start)


def fit_linear(
    x: Floats,
    offsets: Floats,
    labels: Floats,
    importance: Floats,
    prior: Floats,
    spread: Floats,
    start: Floats,
) -> Floats:
    """The same for the log-odds `offsets + x @ weights`. The last column of `x` is the intercept's."""
    precision = 1 / spread**2
    floor = np.append(np.zeros(x.shape[1] - 1), LOWEST_INTERCEPT)

    def loss(weights: Floats) -> float:
        scores = (offsets + x @ weights.astype(np.float32)).astype(np.float64)
        misfit = importance @ (np.logaddexp(0, scores) - labels * scores)
        return float(misfit + precision @ (weights - prior) ** 2 / 2)

    weights, current = start, loss(start)
    for _ in range(STEPS):
        p = expit(offsets + x @ weights.astype(np.float32))
        gradient = (importance * (p - labels)).astype(np.float32) @ x + precision * (weights - prior)
        curvature = importance * p * (1 - p)
        bent = curvature > 1e-4
        scaled = x[bent] * np.sqrt(curvature[bent], dtype=np.float32)[:, None]
        hessian = (scaled.T @ scaled).astype(np.float64)
        hessian += np.diag(precision + 1e-5 * hessian.diagonal())
        height = weights - floor
        step = (
            least_nonnegative(hessian, hessian @ height - gradient, (height > 1e-9) | (gradient < 0)) - height
        )
        for length in 0.5 ** np.arange(12):
            if (reached := loss(weights + length * step)) < current:
                break
        else:
            break
        weights, gain, current = weights + length * step, current - reached, reached
        if gain < 0.002 * current:
            break
    return weights


def least_nonnegative(hessian: Floats, target: Floats, free: Mask) -> Floats:
    """The x >= 0 with the least x'Hx / 2 - target'x, by pivoting from a guess of which are `free` of zero.

    SciPy's `nnls` takes no guess, and needs a step for each weight where this needs a few in all.
    """
    for turn in range(BLOCK_PIVOTS + 20 * len(target)):
        x = np.zeros(len(target))
        x[free] = np.linalg.solve(hessian[np.ix_(free, free)], target[free])
        wrong = np.where(free, x, hessian @ x - target) < -1e-9
        if not wrong.any():
            break
        # Changing them all can go round in circles. Changing only the first cannot.
        free = free ^ (wrong if turn < BLOCK_PIVOTS else wrong & (np.cumsum(wrong) == 1))
    return x.clip(0)
