"""Products of rows, sparse or dense, without a table of all pairs."""

import numpy as np

from kgweld.sparse.arrays import Floats, Ints, Pairs, Sparse, matrix, unsigned_parts
from kgweld.sparse.compiling import quickest

HUB_EXCESS = 50
PRODUCTS_AT_ONCE = 10_000_000
_UNWEIGHTED, _WHOLE = np.zeros(0, np.float32), np.zeros(0, np.int8)


def _multiply(
    starts: Ints,
    columns: Ints,
    values: Floats,
    slots: Ints,
    other_starts: Ints,
    other_columns: Ints,
    other_values: Floats,
    weights: Floats,
    rows: Ints,
    other_rows: Ints,
    order: Ints,
    dense: Floats,
    out: Floats,
) -> None:
    loaded = -1
    for pair in order:
        other = other_rows[pair]
        if other != loaded:
            if loaded >= 0:
                for k in range(other_starts[loaded], other_starts[loaded + 1]):
                    dense[other_columns[k]] = 0
            for k in range(other_starts[other], other_starts[other + 1]):
                dense[other_columns[k]] = weights[other_columns[k]] if len(weights) else other_values[k]
            loaded = other
        entries = range(starts[rows[pair]], starts[rows[pair] + 1])
        if len(slots):
            for k in entries:
                out[pair, slots[k]] += values[k] * dense[columns[k]]
        else:
            total = np.float32(0)
            for k in entries:
                total += values[k] * dense[columns[k]]
            out[pair, 0] = total


def slot_dots(
    left: Sparse, slots: Ints, width: int, right: Sparse, pairs: Pairs, weights: Floats = _UNWEIGHTED
) -> Floats:
    """Each pair's dot product, split into `width` parts by the slot of each stored entry of `left`.

    Matrices of ones may have `weights` for their columns, which spares a weighted copy of them.
    """
    out = np.zeros((len(pairs), width), np.float32)
    work = int(np.diff(left.indptr)[pairs.left].sum() + np.diff(right.indptr)[pairs.right].sum())
    # One set of types, so that the kernel is compiled once.
    quickest(_multiply, work)(
        *unsigned_parts(left),
        slots.astype(np.int8, copy=False).view(np.uint8),
        *unsigned_parts(right),
        weights,
        *(nodes.astype(np.int32) for nodes in (pairs.left, pairs.right)),
        np.argsort(pairs.right, kind="stable"),
        np.zeros(left.shape[1], np.float32),
        out,
    )
    return out


def dots(left: Sparse, right: Sparse, pairs: Pairs, weights: Floats = _UNWEIGHTED) -> Floats:
    """The dot product of each pair's two rows."""
    # One row is loaded once and the other is read for every pair, so a hub must be the one that is loaded.
    hub = np.diff(right.indptr)[pairs.right] > np.diff(left.indptr)[pairs.left] + HUB_EXCESS
    out = np.empty(len(pairs), np.float32)
    out[hub] = slot_dots(left, _WHOLE, 1, right, pairs[hub], weights)[:, 0]
    out[~hub] = slot_dots(right, _WHOLE, 1, left, pairs[~hub].flipped(), weights)[:, 0]
    return out


def entries(values: Sparse, rows: Ints, columns: Ints) -> Floats:
    """`values[rows, columns]`, for which SciPy would read a whole unsorted row each time."""
    places = np.arange(len(rows))
    wanted = matrix(places, columns, (len(rows), values.shape[1]))
    return slot_dots(wanted, _WHOLE, 1, values, Pairs(places, rows))[:, 0]


def dense_dots(left: Floats, right: Floats, pairs: Pairs) -> Floats:
    """The same for dense rows, a cacheful at a time."""
    blocks = (pairs[start : start + 512] for start in range(0, len(pairs) + 1, 512))
    return np.concatenate([np.einsum("ij,ij->i", left[block.left], right[block.right]) for block in blocks])


def dense_nearest(queries: Floats, targets: Floats, count: int) -> tuple[Ints, Floats]:
    """Each dense row's `count` nearest targets, nearest first, and its mean product with them."""
    count, block = min(count, len(targets)), 1 + PRODUCTS_AT_ONCE // len(targets)
    rows, means = [], []
    for start in range(0, len(queries), block):
        products = (queries[start : start + block] @ targets.T).round(5)
        near = np.argpartition(-products, count - 1, axis=1)[:, :count]
        values = np.take_along_axis(products, near, axis=1)
        rows.append(np.take_along_axis(near, np.argsort(-values, kind="stable"), axis=1))
        means.append(values.mean(axis=1))
    return np.concatenate(rows), np.concatenate(means)
