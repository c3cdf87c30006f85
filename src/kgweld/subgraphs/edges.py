"""A graph's triples, sorted from both ends, and those that could match a pattern."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from kgweld.engines import LocalEngine
from kgweld.subgraphs.devices import Array, Device

# A subject, a predicate and an object: each a variable's name or a term's id.
Pattern = tuple[str | int, str | int, str | int]
# For each variable or term of a pattern, the ids that it may still be. They may repeat.
Candidates = Mapping[str | int, Array]

LOW = (1 << 32) - 1
# One look-up costs about as much as reading this many edges.
LOOK_UP = 8


class Runs(NamedTuple):
    """Stretches of the edges as sorted from the subject (`end` 0) or from the object (2)."""

    size: int
    end: int
    starts: Array
    counts: Array


class Edges:
    """For each end: sorted keys of a predicate and that end, and the other ends in the same order."""

    def __init__(self, triples: pl.DataFrame, device: Device) -> None:
        """`triples` has three columns of ids, in any order and with any repeats."""
        self.device, self._keys, self._others = device, dict[int, Array](), dict[int, Array]()
        engine = LocalEngine()
        for end in 0, 2:
            rows = engine.collect(engine.distinct(engine.load(triples[:, [1, end, 2 - end]])))
            predicates, ends, others = (column.to_numpy() for column in rows.sort(pl.all()))
            self._keys[end] = device.put(predicates.astype(np.int64) << 32 | ends)
            self._others[end] = device.put(others)
        self._predicates = device.put(triples.to_series(1).unique().sort())

    def cheapest(self, pattern: Pattern, candidates: Candidates, terms: int) -> Runs:
        """The fewest edges that hold all matches: those of the predicates, or of one end's candidates."""
        device = self.device
        predicates = device.distinct(candidates.get(pattern[1], self._predicates), terms) << 32
        best = self._runs(0, predicates, 1 << 32)
        known = [end for end in (0, 2) if pattern[end] in candidates]
        for end in sorted(known, key=lambda end: len(candidates[pattern[end]])):
            nodes = candidates[pattern[end]]
            if LOOK_UP * len(nodes) * len(predicates) < best.size:
                keys = predicates[:, None] | device.distinct(nodes, terms)
                best = min(best, self._runs(end, keys.flatten(), 1), key=lambda runs: runs.size)
        return best

    def gather(self, runs: Runs) -> list[Array]:
        """Their subjects, predicates and objects."""
        if len(runs.starts) == 1:
            places = slice(start := int(runs.starts[0]), start + runs.size)
        else:
            places = self.device.places(runs.starts, runs.counts)
        keys = self._keys[runs.end][places]
        return [keys & LOW, keys >> 32, self._others[runs.end][places]][:: -1 if runs.end else 1]

    def _runs(self, end: int, keys: Array, width: int) -> Runs:
        starts, stops = (self.device.xp.searchsorted(self._keys[end], own) for own in (keys, keys + width))
        return Runs(int((stops - starts).sum()), end, starts, stops - starts)
