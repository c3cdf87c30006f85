"""From any method's similarity to matches: one search, one calibration and the default's assignment."""

import numpy as np

from kgweld.alignment.matching.candidates import Forbidden
from kgweld.alignment.matching.comparison import Comparison
from kgweld.alignment.methods.calibration import Resemblance, calibrated
from kgweld.alignment.methods.method import Task
from kgweld.alignment.methods.similarity import Similarity
from kgweld.sparse.arrays import Ints, Pairs

CANDIDATES = 10


def open_nodes(task: Task) -> tuple[Ints, Ints]:
    """The nodes whose partners the method was not told."""
    left, right = (np.arange(size, dtype=np.int32) for size in task.sizes)
    return np.setdiff1d(left, task.known.left), np.setdiff1d(right, task.known.right)


def weigh(task: Task, similarity: Similarity, forbidden: Forbidden | None = None) -> Comparison:
    """The held-out pairs are weighed like any others."""
    found = similarity.nearest(*open_nodes(task), CANDIDATES)
    resemblance = Resemblance(similarity, found, task.sizes)
    comparison = Comparison(task.left, task.right, task.known, forbidden)
    candidates = comparison.candidates
    candidates.add(Pairs.union(*found), [resemblance])
    comparison.model = calibrated(candidates, resemblance, task)
    candidates.settle(comparison.model.scores(candidates))
    return comparison
