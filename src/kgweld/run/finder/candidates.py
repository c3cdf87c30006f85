"""The entities that a record may belong to, with what is measured of each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgweld.run.finder.features import measure
from kgweld.run.finder.index import Described, Index, runs
from kgweld.sparse.arrays import Floats, Ints, Mask, Pairs, matrix, ranks

CANDIDATES = 5


class Grouping:
    """Records in groups. `group` and `source` have a number for each record."""

    def __init__(self, group: Ints, source: Ints) -> None:
        self.group, self.source = group, source
        self._order = np.argsort(group, kind="stable")
        self._starts = np.searchsorted(group[self._order], np.arange(len(group) + 1))

    def members(self, groups: Ints) -> Pairs:
        """Each place in `groups` beside each record of that group."""
        owner, rows = runs(self._starts, groups)
        return Pairs(owner, self._order[rows])

    def sources(self, size: int, members: Pairs) -> Mask:
        """For each of `size` things, which sources its `members` come from."""
        held = np.zeros((size, self._source_count), bool)
        held[members.left, self.source[members.right]] = True
        return held

    @cached_property
    def _source_count(self) -> int:
        return int(self.source.max(initial=0)) + 1

    @cached_property
    def exclusive(self) -> Mask:
        """The sources that have at most one record in each group."""
        held = matrix(self.group, self.source, (len(self.group), self._source_count))
        return np.asarray(held.getnnz(axis=0) == np.bincount(self.source))


@dataclass(frozen=True)
class Candidates:
    """`pairs` has each asking thing beside a group, sorted, and `features` a row for each pair."""

    pairs: Pairs
    features: Floats


def find_candidates(
    index: Index,
    grouping: Grouping,
    asking: Described,
    own: Pairs,
    exclusive: Mask,
    *,
    also: Pairs | None = None,
    among: Mask | None = None,
    most: int = CANDIDATES,
) -> Candidates:
    """The `most` groups that are nearest each asking thing, `among` some or all. Those of `also` come first.

    `own` are the records that each thing consists of, which count as no part of any group. A group is passed
    over if it has a record of the same `exclusive` source.
    """
    own, found, also = Pairs.union(own), index.search(asking), also or Pairs.none()
    found = found[own.find(found) < 0]
    found = found if among is None else found[among[grouping.group[found.right]]]
    groups = Pairs(found.left, grouping.group[found.right])
    pairs = Pairs.union(groups, also)
    members = grouping.members(pairs.right)
    members = members[own.find(Pairs(pairs.left[members.left], members.right)) < 0]
    theirs = grouping.sources(len(pairs), members)
    shared = theirs & grouping.sources(asking.tokens.shape[0], own)[pairs.left]
    allowed = np.asarray(theirs.any(axis=1) & ~(shared & exclusive).any(axis=1))

    place, likeness = pairs.find(groups), np.zeros(len(pairs))
    np.maximum.at(likeness, place[allowed[place]], index.likeness(asking, found[allowed[place]]))
    likeness[pairs.find(also)] = np.inf
    kept = allowed & (ranks(pairs.left, np.where(allowed, likeness, -1)) < most)
    members, pairs = members[kept[members.left]], pairs[kept]
    offered = index.pooled(len(pairs), Pairs((np.cumsum(kept) - 1)[members.left], members.right))
    return Candidates(
        pairs, measure(index, asking, pairs.left, offered, np.asarray(shared[kept].any(axis=1)))
    )
