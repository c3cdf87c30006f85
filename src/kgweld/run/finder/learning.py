"""Fit the finder to a run: take records out of their entities, and learn to put them back."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kgweld.run.finder.candidates import Candidates, Grouping, find_candidates
from kgweld.run.finder.features import priors
from kgweld.run.finder.index import Described, Index
from kgweld.sparse.arrays import Floats, Ints, Mask, Pairs

SAMPLE = 1000
SPREAD = 2.0
STEPS = 20
LARGEST_SCORE = 60


@dataclass(frozen=True)
class Lessons:
    """The `candidates` of some records, and which is `right`. A record counts by its `importance`.

    A record that is `joined` has a right answer, though the search may have missed it.
    """

    candidates: Candidates
    right: Mask
    joined: Mask
    importance: Floats

    def with_strangers(self, every: int) -> "Lessons":
        """As if one in `every` so many records had no entity to go back to."""
        pairs, stranger = self.candidates.pairs, np.arange(len(self.joined)) % every == 0
        kept = ~(self.right & stranger[pairs.left])
        candidates = Candidates(pairs[kept], self.candidates.features[kept])
        return Lessons(candidates, self.right[kept], self.joined & ~stranger, self.importance)


def sample_records(grouping: Grouping) -> tuple[Ints, Mask, Floats]:
    """Records, whether each is joined, and how many each stands for: matches may be scarce."""
    joined = np.bincount(grouping.group)[grouping.group] > 1
    records, importance = [], []
    for kind in np.flatnonzero(joined), np.flatnonzero(~joined):
        chosen = np.random.default_rng(0).permutation(kind)[:SAMPLE]
        records.append(chosen)
        importance.append(np.full(len(chosen), len(kind) / max(len(chosen), 1)))
    weights, chosen = np.concatenate(importance), np.concatenate(records)
    return chosen, joined[chosen], weights / weights.mean() if len(weights) else weights


def take_out(
    index: Index,
    grouping: Grouping,
    exclusive: Mask,
    altered: Callable[[Described], Described] = lambda whole: whole,
) -> Lessons:
    """The lessons that a sample of the records gives, when they ask as they are or `altered`."""
    records, joined, importance = sample_records(grouping)
    own = Pairs(np.arange(len(records)), records)
    candidates = find_candidates(index, grouping, altered(index.pooled(len(records), own)), own, exclusive)
    right = candidates.pairs.right == grouping.group[records][candidates.pairs.left]
    return Lessons(candidates, right, joined, importance)


def probabilities(asking: Ints, scores: Floats) -> Floats:
    """A record belongs to one of its candidates, or to none, whose score is 0."""
    odds = np.exp(scores.clip(max=LARGEST_SCORE))
    return np.asarray(odds / (1 + np.bincount(asking, odds)[asking]))


def fit(lessons: Lessons, used: Mask | None = None) -> Floats:
    """The weights that best give the answers for the `used` records, held near their priors."""
    asking = lessons.candidates.pairs.left
    answerable = ~lessons.joined | (np.bincount(asking, lessons.right, len(lessons.joined)) > 0)
    rows = (answerable if used is None else answerable & used)[asking]
    x, asking, right = lessons.candidates.features[rows], asking[rows], lessons.right[rows]
    importance, starts = lessons.importance[asking], np.flatnonzero(np.diff(asking, prepend=-1))
    weights = prior = priors()
    if not right.any():
        return prior

    def loss(weights: Floats) -> float:
        scores = (x @ weights).clip(max=LARGEST_SCORE)
        totals = np.log1p(np.add.reduceat(np.exp(scores), starts))
        misfit = importance[starts] @ totals - (importance * right) @ scores
        return float(misfit + ((weights - prior) ** 2).sum() / (2 * SPREAD**2))

    current = loss(weights)
    for _ in range(STEPS):
        p = probabilities(asking, x @ weights)
        gradient = (importance * (p - right)) @ x + (weights - prior) / SPREAD**2
        likely = p > 1e-5
        means = np.add.reduceat(x * p[:, None], starts)
        hessian = (x[likely].T * (importance * p)[likely]) @ x[likely] - (
            means.T * importance[starts]
        ) @ means
        step = np.linalg.solve(hessian + np.eye(len(prior)) / SPREAD**2, gradient)
        tried = (weights - step * length for length in 0.5 ** np.arange(10))
        better = next((trial for trial in tried if loss(trial) < current), weights)
        weights, before, current = better, current, loss(better)
        if before - current < 0.002 * current:
            break
    return weights.round(4)


def error_rate(lessons: Lessons, least: float) -> float:
    """Misplaced records for each one that the run joined, by weights that were fitted without them."""
    asking, half = lessons.candidates.pairs.left, np.arange(len(lessons.joined)) % 2 == 0
    odd, even = (lessons.candidates.features @ fit(lessons, used) for used in (half, ~half))
    chosen = probabilities(asking, np.where(half[asking], even, odd)) > least
    placed, rightly = (np.bincount(asking, mask, len(half)) > 0 for mask in (chosen, chosen & lessons.right))
    wrong = np.where(lessons.joined, ~rightly, placed)
    return float(lessons.importance @ wrong / (lessons.importance @ lessons.joined))
