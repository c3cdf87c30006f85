"""What a method gives back: how alike the nodes of two sides are. Higher is more alike."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kgweld.alignment.methods.search import both_ways
from kgweld.sparse.arrays import Floats, Ints, Pairs, ranks
from kgweld.sparse.products import dense_dots

PAIRS_AT_ONCE = 4096


@dataclass(frozen=True, kw_only=True)
class Similarity(ABC):
    """A sum of parts, each of which people are told of by one of the `topics`.

    With an `intercept`, the method has odds of its own: that plus the parts is a pair's log-odds.
    `typical` are true pairs that were found by other means. They stand in for held-out seeds.
    `notes` are lines for the user about what the method learned.
    """

    topics: Sequence[str] = ("their embeddings are close",)
    intercept: float | None = None
    typical: Pairs = field(default_factory=Pairs.none)
    notes: Sequence[str] = ()

    @abstractmethod
    def parts(self, pairs: Pairs) -> Floats:
        """A row for each pair and a column for each topic."""

    @abstractmethod
    def nearest(self, left: Ints, right: Ints, count: int) -> tuple[Pairs, Pairs]:
        """Among these nodes, the `count` best pairs of each left one, and those of each right one."""

    def between(self, pairs: Pairs) -> Floats:
        return np.asarray(self.parts(pairs).sum(axis=1))


@dataclass(frozen=True)
class Vectors(Similarity):
    """A row for each node. `l1` is minus the distance, and `l2` minus its square.

    With `hubness`, a pair loses half of each node's mean similarity to so many neighbours (CSLS).
    """

    left: Floats
    right: Floats
    metric: str = "cosine"
    hubness: int = 0

    def parts(self, pairs: Pairs) -> Floats:
        left, right = self._offsets
        return np.asarray(self._products(pairs) + left[pairs.left] + right[pairs.right])[:, None]

    def nearest(self, left: Ints, right: Ints, count: int) -> tuple[Pairs, Pairs]:
        (a, b), (a_offsets, b_offsets) = self._rows, self._offsets
        found = both_ways(a[left], b[right], a_offsets[left], b_offsets[right], count, self.metric == "l1")
        forward, backward = (Pairs(left[pairs.left], right[pairs.right]) for pairs, _ in found)
        return forward, backward

    @cached_property
    def _rows(self) -> list[Floats]:
        sides = [np.ascontiguousarray(side, np.float32) for side in (self.left, self.right)]
        if self.metric == "cosine":
            return [side / np.linalg.norm(side, axis=1, keepdims=True).clip(1e-12) for side in sides]
        return [side * np.float32(2**0.5) for side in sides] if self.metric == "l2" else sides

    @cached_property
    def _offsets(self) -> list[Floats]:
        """What each node adds to all of its pairs."""
        (a, b), squared = self._rows, self.metric == "l2"
        own = [np.einsum("ij,ij->i", side, side) * np.float32(-0.5 * squared) for side in (a, b)]
        if not self.hubness:
            return own
        found = both_ways(a, b, own[0], own[1], self.hubness, self.metric == "l1")
        return [offsets - values.mean(axis=1) / 2 for offsets, (_, values) in zip(own, found, strict=True)]

    def _products(self, pairs: Pairs) -> Floats:
        left, right = self._rows
        if self.metric != "l1":
            return dense_dots(left, right, pairs)
        blocks = (pairs[start : start + PAIRS_AT_ONCE] for start in range(0, len(pairs) + 1, PAIRS_AT_ONCE))
        return -np.concatenate(
            [np.abs(left[block.left] - right[block.right]).sum(axis=1) for block in blocks]
        )


@dataclass(frozen=True)
class Listed(Similarity):
    """Sorted `pairs`, as `Pairs.union` gives them, with their `values` for each topic. Others have 0."""

    pairs: Pairs
    values: Floats

    def parts(self, pairs: Pairs) -> Floats:
        places, parts = self.pairs.find(pairs), np.zeros((len(pairs), len(self.topics)), np.float32)
        parts[places >= 0] = self.values.reshape(len(self.pairs), len(self.topics))[places[places >= 0]]
        return parts

    def nearest(self, left: Ints, right: Ints, count: int) -> tuple[Pairs, Pairs]:
        pairs = self.pairs[np.isin(self.pairs.left, left) & np.isin(self.pairs.right, right)]
        values = self.between(pairs).round(5)
        return pairs[ranks(pairs.left, values) < count], pairs[ranks(pairs.right, values) < count]
