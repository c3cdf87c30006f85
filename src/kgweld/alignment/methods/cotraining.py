"""Co-training, and self-learning, which is co-training with one view."""

from collections.abc import Callable, Sequence

import numpy as np

from kgweld.alignment.evidence.base import Matches
from kgweld.alignment.methods.method import Task
from kgweld.alignment.methods.similarity import Similarity
from kgweld.alignment.methods.weighing import weigh
from kgweld.sparse.arrays import Pairs

# Learns, or goes on learning, from the matches so far. The known pairs are among them, with probability 1.
View = Callable[[Matches], Similarity]

# Less growth than this in a whole round ends the training.
LEAST_GROWTH = 0.002


def co_train(
    task: Task, views: Sequence[View], rounds: int, least: float
) -> tuple[list[Similarity], Matches]:
    """What each view makes of the `grown` matches when it learns a last time, and those matches."""
    matches = grown(task, views, rounds, least, Pairs.none())
    return [view(matches) for view in views], matches


def grown(task: Task, views: Sequence[View], rounds: int, least: float, start: Pairs) -> Matches:
    """The known pairs, those of `start`, and what the views add to them in so many `rounds`.

    Each view learns in turn, and adds the pairs of unmatched nodes that it gives more than `least`, which is
    one half or more.
    """
    known, started = (Matches(pairs, np.ones(len(pairs))) for pairs in (task.known, start))
    matches = _extended(known, started, least)
    for _ in range(rounds):
        before = len(matches.pairs)
        for view in views:
            matches = _extended(matches, weigh(task, view(matches)).candidates.matches, least)
        if len(matches.pairs) <= before * (1 + LEAST_GROWTH):
            break
    return matches


def _extended(matches: Matches, proposed: Matches, least: float) -> Matches:
    old, new = matches.pairs, proposed.pairs
    taken = (proposed.probabilities > least) & ~np.isin(new.left, old.left) & ~np.isin(new.right, old.right)
    pairs = Pairs(np.append(old.left, new.left[taken]), np.append(old.right, new.right[taken]))
    return Matches(pairs, np.append(matches.probabilities, proposed.probabilities[taken]))
