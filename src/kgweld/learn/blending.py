"""Weights for each relation that turn several signals into one score, by a softmax regression."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import numpy.typing as npt
from threadpoolctl import threadpool_limits

from kgweld.learn.dataset import Ids, Scores
from kgweld.sparse.threads import in_parallel

Weights = npt.NDArray[np.float64]

# The blend for all relations is fitted on at most this many contests.
MOST_POOLED = 6_000
RIDGE = 0.3
MOST_STEPS, LEAST_GAIN, SHORTEST_STEP = 30, 0.05, 1e-3


class Contests(NamedTuple):
    """For each query, its answer in place 0 and then a sample of its rivals.

    signals: by query, place and signal.
    log_weights: the log of how many entities a place stands for; minus infinity if it is empty.
    """

    relations: Ids
    signals: Scores
    log_weights: Scores

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Ids | slice) -> "Contests":
        return Contests(self.relations[rows], self.signals[rows], self.log_weights[rows])


def by_relation(relations: Ids) -> list[Ids]:
    """The places of each relation that occurs."""
    order = np.argsort(relations, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(relations[order])) + 1) if len(order) else []


def blend(parts: Sequence[Contests], start: Weights, relation_count: int, shrinkage: float) -> Scores:
    """A row of weights for each relation, drawn to the blend of all as if by `shrinkage` more contests."""
    weights = np.tile(start, (relation_count, 1))
    if parts:
        contests, ridge = Contests.joined(parts), RIDGE * np.eye(len(start))
        pooled = contests.take(slice(None, None, 1 + len(contests.relations) // MOST_POOLED))
        groups = by_relation(contests.relations)
        # One thread for each product, so that sums do not depend on how many there are.
        with threadpool_limits(1, "blas"):
            weights[:], curvature = _fitted(pooled, start, ridge)
            common, pull = weights[0].copy(), ridge + curvature * shrinkage / len(pooled.relations)
            own = in_parallel(lambda rows: _fitted(contests.take(rows), common, pull)[0], groups)
        weights[np.unique(contests.relations)] = own
    return weights.astype(np.float32)


def _fitted(contests: Contests, prior: Weights, pull: Weights) -> tuple[Weights, Weights]:
    """By Newton's method. Also gives the curvature of the contests' loss."""
    margins = (contests.signals - contests.signals[:, :1]).astype(np.float64)
    flat = margins.reshape(-1, len(prior))

    def loss(weights: Weights) -> tuple[float, Weights]:
        logits = (flat @ weights).reshape(margins.shape[:2]) + contests.log_weights
        top = logits.max(1, keepdims=True)
        chances = np.exp(logits - top)
        totals = chances.sum(1, keepdims=True)
        penalty = (weights - prior) @ pull @ (weights - prior) / 2
        return float((top + np.log(totals)).sum() + penalty), chances / totals

    weights, (value, chances) = prior, loss(prior)
    for _ in range(MOST_STEPS):
        means = (chances[:, None] @ margins)[:, 0]
        spread = flat * np.sqrt(chances).reshape(-1, 1)
        curvature = spread.T @ spread - means.T @ means
        gradient = means.sum(0) + pull @ (weights - prior)
        move, length = np.linalg.solve(curvature + pull, gradient), 1.0
        if gradient @ move < LEAST_GAIN:
            break
        while (tried := loss(weights - length * move))[0] > value and length > SHORTEST_STEP:
            length /= 2
        weights, (value, chances) = weights - length * move, tried
    return weights, curvature
