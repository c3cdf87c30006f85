"""Products of sparse rows: for given pairs, and the best few for each row. Never all pairs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sparse_dot_topn import sp_matmul_topn

from kgweld.sparse.arrays import (
    Floats,
    Ints,
    Mask,
    Pairs,
    Sparse,
    entry_rows,
    kept,
)
from kgweld.sparse.compiling import compiled
from kgweld.sparse.threads import in_parallel

# Below this many multiplications, the interpreter is done before the compiler has loaded.
WORTH_COMPILING = 30_000
HUB_EXCESS = 50
QUERY_BLOCK = 50_000
PRODUCTS_AT_ONCE = 10_000_000
_UNWEIGHTED = np.zeros(0, np.float32)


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


def _unsigned(indices: Ints) -> Any:
    """Spares the kernel a test for negative indices at every step."""
    return indices.astype(np.int32, copy=False).view(np.uint32)


def slot_dots(
    left: Sparse, slots: Ints, width: int, right: Sparse, pairs: Pairs, weights: Floats = _UNWEIGHTED
) -> Floats:
    """Each pair's dot product, split into `width` parts by the slot of each stored entry of `left`.

    Matrices of ones may have `weights` for their columns, which spares a weighted copy of them.
    """
    out = np.zeros((len(pairs), width), np.float32)
    work = int(np.diff(left.indptr)[pairs.left].sum() + np.diff(right.indptr)[pairs.right].sum())
    kernel: Callable[..., None] = (
        _multiply if work < WORTH_COMPILING and not compiled.cache_info().currsize else compiled(_multiply)
    )

    # One set of types, so that the kernel is compiled once.
    def parts(values: Sparse) -> tuple[Ints, Ints, Floats]:
        return _unsigned(values.indptr), _unsigned(values.indices), values.data

    nodes = pairs.left.astype(np.int32), pairs.right.astype(np.int32)
    arguments = *parts(left), slots.astype(np.int8, copy=False).view(np.uint8), *parts(right), weights, *nodes

    kernel(*arguments, np.argsort(pairs.right, kind="stable"), np.zeros(left.shape[1], np.float32), out)
    return out


def dots(left: Sparse, right: Sparse, pairs: Pairs, weights: Floats = _UNWEIGHTED) -> Floats:
    """The dot product of each pair's two rows."""
    # One row is loaded once and the other is read for every pair, so a hub must be the one that is loaded.
    hub = np.diff(right.indptr)[pairs.right] > np.diff(left.indptr)[pairs.left] + HUB_EXCESS
    out, whole = np.empty(len(pairs), np.float32), np.zeros(0, np.int8)
    out[hub] = slot_dots(left, whole, 1, right, pairs[hub], weights)[:, 0]
    out[~hub] = slot_dots(right, whole, 1, left, pairs[~hub].flipped(), weights)[:, 0]
    return out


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


def _within_budget(queries: Sparse, costs: Ints, budget: int) -> Sparse:
    """Keep each query's rarest features, as many as can be looked up in `budget` steps."""
    cost = costs[queries.indices]
    cheap = kept(queries, (cost > 0) & (cost <= budget))
    # Features whose costs are within a factor of two stand or fall together, which saves a sort.
    cost = costs[cheap.indices]
    levels = budget.bit_length()
    cell = entry_rows(cheap).astype(np.intp) * levels + np.frexp(cost.astype(np.float32))[1] - 1
    spending = np.bincount(cell, cost, cheap.shape[0] * levels).reshape(-1, levels)
    before = np.cumsum(spending, axis=1) - spending
    return kept(cheap, ((before + spending / 2 <= budget) | (before == 0)).ravel()[cell])


class Postings:
    """Targets, ready to be searched again and again."""

    def __init__(self, targets: Sparse) -> None:
        self._postings = targets.T.tocsr()
        self._costs = np.diff(self._postings.indptr)

    def best(self, queries: Sparse, count: int, budget: int) -> Pairs:
        """For each query, the `count` targets with the largest product over its rarest features."""
        if not queries.nnz or not self._postings.nnz:
            return Pairs.none()
        found = []
        for start in range(0, queries.shape[0], QUERY_BLOCK):
            cheap = _within_budget(queries[start : start + QUERY_BLOCK], self._costs, budget)
            best = sp_matmul_topn(cheap, self._postings, count, threshold=0.0)
            found.append(Pairs(entry_rows(best) + start, best.indices[: best.indptr[-1]]))
        return Pairs.union(*found)


def best_rows(queries: Sparse, targets: Sparse, count: int, budget: int) -> Pairs:
    """`Postings.best`, for targets that are searched once."""
    return Postings(targets).best(queries, count, budget) if queries.nnz else Pairs.none()


@dataclass(frozen=True)
class Search:
    """For each side, the nodes that look for a partner and those that may be found."""

    asking: tuple[Mask, Mask]
    offered: tuple[Mask, Mask]


def nearest(left: Sparse, right: Sparse, search: Search, count: int, budget: int) -> Pairs:
    """The best few partners of each node that asks, on both sides."""
    vectors = left, right

    def one_way(side: int) -> Pairs:
        asking, offered = np.flatnonzero(search.asking[side]), np.flatnonzero(search.offered[1 - side])
        found = best_rows(vectors[side][asking], vectors[1 - side][offered], count, budget)
        found = Pairs(asking[found.left], offered[found.right])
        return found.flipped() if side else found

    return Pairs.union(*in_parallel(one_way, range(2)))
