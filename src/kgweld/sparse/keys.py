"""Looking up whole arrays of integer keys, by binary search."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from kgweld.sparse.arrays import Ints, Mask

Keys: TypeAlias = NDArray[np.integer[Any]]


class Index:
    """Finds the rows that have a key. Keys may repeat."""

    def __init__(self, keys: Keys) -> None:
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]

    def all(self, wanted: Keys) -> tuple[Ints, Ints]:
        """Each match, as a place in `wanted` and a row."""
        asked, places = spread(*(np.searchsorted(self._keys, wanted, side) for side in ("left", "right")))
        return asked, self._order[places]

    def first(self, wanted: Keys) -> Ints:
        """The first row of each key, or -1."""
        places, is_there = find(self._keys, wanted)
        rows = np.full(wanted.shape, -1)
        rows[is_there] = self._order[places[is_there]]
        return rows

    def has(self, wanted: Keys) -> Mask:
        return find(self._keys, wanted)[1]


def find(ordered: Keys, wanted: Keys) -> tuple[Ints, Mask]:
    """Where each wanted key is or belongs among the sorted ones, and whether it is there."""
    places = np.searchsorted(ordered, wanted)
    if not len(ordered):
        return places, np.zeros(wanted.shape, bool)
    return places, ordered.take(places, mode="clip") == wanted


def spread(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every number of every range, after the place of its range."""
    lengths = np.maximum(stops - starts, 0)
    ranges = np.repeat(np.arange(len(starts)), lengths)
    return ranges, np.arange(len(ranges)) + (starts - (np.cumsum(lengths) - lengths))[ranges]


def paired(high: Keys, low: Keys) -> Ints:
    """One key from two numbers that fit in 32 bits."""
    return np.asarray((high.astype(np.int64) << 32) + low.astype(np.int64))
