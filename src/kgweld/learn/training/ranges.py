"""Grouping relations by the entities that answer them.

A batch of one group can share rivals of the right kind: films against films, and not against countries.
A few hundred of those teach as much as thousands drawn from the whole graph.
"""

from dataclasses import dataclass

import numpy as np

from kgweld.learn.dataset import Dataset, Ids
from kgweld.sparse.arrays import Floats, Sparse, matrix, row_sums, scaled, unit_rows

ROUNDS = 5
# Entities are drawn by how often they answer, to this power.
POWER = 0.75
# The share of a group's rivals that comes from the whole graph, so that wrong kinds lose too.
FROM_ALL = 0.25


@dataclass(frozen=True)
class Ranges:
    """The group of each directed relation, and for each group how much each entity is to be drawn."""

    group_of: Ids
    sizes: Floats


def find_ranges(data: Dataset, most: int) -> Ranges:
    overall = _shares(data.degrees[None])
    if most <= 1:
        return Ranges(np.zeros(2 * data.relation_count, np.int64), overall)
    relations, answers = data.examples[:, 1], data.examples[:, 2]
    counts = matrix(relations, answers, (2 * data.relation_count, data.entity_count), np.ones(len(answers)))
    group_of = _clustered(unit_rows(counts.sqrt()), row_sums(counts), most)
    own = _shares((_members(group_of) @ counts).toarray())
    return Ranges(group_of, (1 - FROM_ALL) * own + FROM_ALL * overall)


def _clustered(profiles: Sparse, weights: Floats, most: int) -> Ids:
    """Weighted spherical k-means. Each next start is the relation with the most triples yet unexplained."""
    starts: list[int] = []
    unexplained = np.ones(len(weights))
    for _ in range(min(most, len(weights))):
        starts.append(int(np.argmax(weights * unexplained**2)))
        unexplained = np.minimum(unexplained, 1 - (profiles @ profiles[starts[-1:]].T).toarray()[:, 0])
    centres = profiles[starts]
    for _ in range(ROUNDS):
        group_of = np.unique((profiles @ centres.T).toarray().argmax(1), return_inverse=True)[1]
        centres = unit_rows(_members(group_of) @ scaled(profiles, weights))
    return group_of.astype(np.int64)


def _members(group_of: Ids) -> Sparse:
    return matrix(group_of, np.arange(len(group_of)), (int(group_of.max()) + 1, len(group_of)))


def _shares(counts: Ids) -> Floats:
    sizes = counts.astype(np.float64) ** POWER
    shares: Floats = sizes / sizes.sum(1, keepdims=True)
    return shares
