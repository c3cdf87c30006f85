"""Every path of two steps that has a changed step: a sparse matrix product over relations, in parallel."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kgweld.reasoning.qualitative.calculi import LOW, LOW_BITS, Calculus
from kgweld.reasoning.qualitative.network import (
    NODE,
    NODE_BITS,
    Flags,
    Ints,
    Network,
    Offers,
    TooLarge,
    ends,
    run_starts,
)
from kgweld.sparse.compiling import compiled
from kgweld.sparse.threads import in_parallel

MOST_PAIRS = 15_000_000
MOST_PATHS = 4_000_000_000
# Up to this many pairs, the interpreter is done before the compiled kernel would be loaded.
WORTH_COMPILING = 500
_BLOCKS = 64
_MASK_BITS = 13
_MASK = (1 << _MASK_BITS) - 1


class AllPaths:
    """Offers relations to any pair of nodes, which is complete path consistency."""

    def __init__(self, calculus: Calculus, size: int) -> None:
        self.calculus, self.size = calculus, size
        self.paths_left = MOST_PATHS

    def offers(self, network: Network, changed: Flags) -> Offers:
        kernel: Callable[..., Ints] = (
            _multiply if len(network.keys) <= WORTH_COMPILING else compiled(_multiply)
        )
        rows = self._rows(network, changed)
        # Every block stops once all of them together are over a limit, which no order of threads changes.
        used = np.zeros((2, _BLOCKS), np.int64)
        limits = self.paths_left, 2 * (MOST_PAIRS - len(network.keys))

        def block(number: int) -> Ints:
            nodes = np.arange(number * self.size // _BLOCKS, (number + 1) * self.size // _BLOCKS)
            return kernel(nodes, *rows, *self.calculus.halves, used, number, *limits)

        keys, rest = np.concatenate(in_parallel(block, range(_BLOCKS))).reshape(-1, 2).T
        if (used.sum(axis=1) > limits).any():
            raise TooLarge
        self.paths_left -= int(used[0].sum())
        return Offers(keys, (rest >> _MASK_BITS).astype(np.int32), (rest & _MASK).astype(np.int16)).in_order()

    def _rows(self, network: Network, changed: Flags) -> tuple[Ints, ...]:
        """Each node's neighbours, in runs of one relation that are all changed or all not.

        Gives each node's first run, each run's label and first neighbour, and the neighbours.
        """
        low, high = ends(network.keys)
        packed = np.concatenate(
            [
                ((node << _MASK_BITS | masks) << 1 | changed) << NODE_BITS | other
                for node, other, masks in (
                    (low, high, network.masks),
                    (high, low, self.calculus.converse[network.masks]),
                )
            ]
        )
        packed.sort()
        starts = run_starts(packed >> NODE_BITS)
        runs = packed[starts] >> NODE_BITS
        first_runs = np.searchsorted(runs >> _MASK_BITS + 1, np.arange(self.size + 1))
        labels = runs & (_MASK << 1 | 1)
        return first_runs, labels, np.append(starts, len(packed)), (packed & NODE).astype(np.int32)


def _multiply(
    nodes: Ints,
    first_runs: Ints,
    labels: Ints,
    starts: Ints,
    neighbours: Ints,
    low: Any,
    high: Any,
    used: Ints,
    block: int,
    most_paths: int,
    most_offers: int,
) -> Ints:
    """The offers that narrow a pair of one of `nodes` and a higher one, as two integers each."""
    anything = low.shape[1] - 1
    held = np.full(len(first_runs), anything, np.int16)
    found = [np.int64(0)] * 0
    for a in nodes:
        begun, paths = len(found), 0
        for run in range(first_runs[a], first_runs[a + 1]):
            held[neighbours[starts[run] : starts[run + 1]]] = labels[run] >> 1
        for run in range(first_runs[a], first_runs[a + 1]):
            first = labels[run] >> 1
            for b in neighbours[starts[run] : starts[run + 1]]:
                for onward in range(first_runs[b], first_runs[b + 1]):
                    second = labels[onward] >> 1
                    offered = low[first & LOW, second] | high[first >> LOW_BITS, second]
                    # Two towns in one country may lie in any way, so a hub costs nothing.
                    if offered == anything or not (labels[run] | labels[onward]) & 1:
                        continue
                    place = starts[onward + 1] - 1
                    while place >= starts[onward] and neighbours[place] > a:
                        c = neighbours[place]
                        if held[c] & ~offered:
                            held[c] &= offered
                            found.append(a << NODE_BITS | np.int64(c))
                            found.append(np.int64(b) << _MASK_BITS | np.int64(offered))
                        place -= 1
                    paths += starts[onward + 1] - place
        held[neighbours[starts[first_runs[a]] : starts[first_runs[a + 1]]]] = anything
        for place in range(begun, len(found), 2):
            held[found[place] & NODE] = anything
        used[0, block] += paths
        used[1, block] = len(found) // 2
        if used[0].sum() > most_paths or used[1].sum() > most_offers:
            break
    return np.array(found, np.int64)
