"""The best few partners of each dense row, for both sides in one pass, a block at a time."""

from collections.abc import Callable

import numpy as np

from kgweld.sparse.arrays import Floats, Ints, Pairs
from kgweld.sparse.compiling import WORTH_COMPILING, compiled

# A block's rows and products stay in the processor's cache.
BLOCK = 512


def _keep_best(
    products: Floats,
    offsets: tuple[Floats, Floats],
    starts: tuple[int, int],
    values: tuple[Floats, Floats],
    partners: tuple[Ints, Ints],
    worst: tuple[Floats, Floats],
) -> None:
    """Insert each product into the sorted lists of its row and its column. Of equals, the first stays."""
    (left_offsets, right_offsets), (left_worst, right_worst) = offsets, worst
    for row in range(products.shape[0]):
        a = starts[0] + row
        for column in range(products.shape[1]):
            b = starts[1] + column
            value = products[row, column] + left_offsets[a] + right_offsets[b]
            if value <= left_worst[a] and value <= right_worst[b]:
                continue
            for side, node, other in (0, a, b), (1, b, a):
                if value > worst[side][node]:
                    best, found = values[side][node], partners[side][node]
                    place = len(best) - 1
                    while place and best[place - 1] < value:
                        best[place], found[place] = best[place - 1], found[place - 1]
                        place -= 1
                    best[place], found[place] = value, other
                    worst[side][node] = best[-1]


def _minus_l1(left: Floats, right: Floats) -> Floats:
    out = np.empty((len(left), len(right)), np.float32)
    for a in range(len(left)):
        for b in range(len(right)):
            total = np.float32(0)
            for k in range(left.shape[1]):
                total += abs(left[a, k] - right[b, k])
            out[a, b] = -total
    return out


def both_ways(
    left: Floats, right: Floats, left_offsets: Floats, right_offsets: Floats, count: int, l1: bool
) -> list[tuple[Pairs, Floats]]:
    """For each side, the best pairs of its rows, and their values with a row for each of its rows.

    A pair's value is its inner product, or minus its `l1` distance, plus the offsets of its two rows.
    """
    small = len(left) * len(right) * (left.shape[1] if l1 else count) < WORTH_COMPILING / 10
    keep_best: Callable[..., None] = _keep_best if small else compiled(_keep_best)
    minus_l1 = _minus_l1 if small else compiled(_minus_l1, fastmath=True)
    shapes = (len(left), min(count, len(right))), (len(right), min(count, len(left)))
    values = tuple(np.full(shape, -np.inf, np.float32) for shape in shapes)
    partners = tuple(np.zeros(shape, np.int32) for shape in shapes)
    worst = tuple(np.full(size, -np.inf, np.float32) for size, _ in shapes)
    offsets = left_offsets.astype(np.float32), right_offsets.astype(np.float32)
    for a in range(0, len(left), BLOCK):
        for b in range(0, len(right), BLOCK):
            rows, columns = left[a : a + BLOCK], right[b : b + BLOCK]
            products = minus_l1(rows, columns) if l1 else rows @ columns.T
            keep_best(products, offsets, (a, b), values, partners, worst)
    own = [np.repeat(np.arange(size, dtype=np.int32), width) for size, width in shapes]
    return [
        (Pairs(own[0], partners[0].ravel()), values[0]),
        (Pairs(partners[1].ravel(), own[1]), values[1]),
    ]
