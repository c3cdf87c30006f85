"""The graph, laid out for walking."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt
from numba import njit

from kgweld.learn.blending import by_relation
from kgweld.learn.dataset import Dataset, Ids, Triples
from kgweld.sparse.keys import find

Numbers = npt.NDArray[np.int32]
# Rows of anchor, directed relation, answer (or -1), and what is hidden of the facts between the two.
Queries = npt.NDArray[np.int64]
NOTHING, FACT, PAIR = range(3)

kernel = njit(cache=True, nogil=True, error_model="numpy")


class Links(NamedTuple):
    """A *group* is the edges that leave one entity by one directed relation.

    firsts: each entity's first group.
    labels, starts: each group's relation and first edge.
    ends: where each edge leads.
    mirrors: the group of each edge's inverse. Its ends are all that share the edge's relation and end.
    """

    firsts: Numbers
    labels: Numbers
    starts: Numbers
    ends: Numbers
    mirrors: Numbers


@kernel
def find_group(labels: Numbers, low: int, high: int, relation: int) -> int:
    """The group of a relation among those from `low` to `high`, or -1. An entity may have none."""
    size = high - low
    while size > 1:
        half = size >> 1
        low += half * (labels[low + half] <= relation)
        size -= half
    return low if size and labels[low] == relation else -1


class Index:
    """The links of a graph, and lookups in them for whole columns."""

    def __init__(self, data: Dataset) -> None:
        self.data, self.directions = data, 2 * data.relation_count
        anchors, relations, answers = data.examples.T
        keys = anchors * self.directions + relations
        order = np.argsort(keys * data.entity_count + answers)
        is_first = np.diff(keys[order], prepend=-1) > 0
        groups = np.empty(len(order), np.int64)
        groups[order] = is_first.cumsum() - 1
        self._keys, self._edges = keys[order[is_first]], (groups << 32 | answers)[order]
        self.owners, labels = np.divmod(self._keys, self.directions)
        firsts = np.searchsorted(self.owners, np.arange(data.entity_count + 1))
        starts = np.append(np.flatnonzero(is_first), len(order))
        mirrors = np.roll(groups, len(data.train))[order]
        self.links = Links(
            *(own.astype(np.int32) for own in (firsts, labels, starts, answers[order], mirrors))
        )
        self.sizes: Ids = np.diff(starts)
        # The groups of each directed relation.
        self.members = by_relation(labels)

    def inverse(self, relations: Ids) -> Ids:
        return (relations + self.data.relation_count) % self.directions

    def groups(self, anchors: Ids, relations: Ids) -> Ids:
        """-1 where the anchor lacks the relation."""
        places, is_there = find(self._keys, anchors * self.directions + relations)
        return np.where(is_there, places, -1)

    def holds(self, groups: Ids, answers: Ids) -> npt.NDArray[np.bool_]:
        return find(self._edges, groups << 32 | answers)[1]

    def asked(self, triples: Triples) -> Queries:
        """A triple that the graph has is hidden from itself."""
        is_known = self.holds(self.groups(triples[:, 0], triples[:, 1]), triples[:, 2])
        return np.ascontiguousarray(np.column_stack([triples, np.where(is_known, FACT, NOTHING)]), np.int64)
