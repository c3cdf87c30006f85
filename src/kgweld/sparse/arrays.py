"""Pairs of nodes and sparse matrices: the few shapes that matching computes with."""

from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kgweld.sparse.keys import find

Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]
# SciPy ships no types.
Sparse: TypeAlias = Any


@dataclass(frozen=True)
class Pairs:
    """Nodes of a left side beside nodes of a right side."""

    left: Ints
    right: Ints

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, np.int32), np.zeros(0, np.int32))

    @classmethod
    def union(cls, *parts: "Pairs") -> Self:
        """Each pair once, sorted by left node and then by right."""
        codes = np.sort(np.concatenate([part.codes for part in parts]))
        codes = codes[np.diff(codes, prepend=-1) > 0]
        return cls((codes >> 32).astype(np.int32), (codes & 0xFFFFFFFF).astype(np.int32))

    @property
    def codes(self) -> Ints:
        return self.left.astype(np.int64) << 32 | self.right

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, index: Ints | Mask | slice) -> "Pairs":
        return Pairs(self.left[index], self.right[index])

    def flipped(self) -> "Pairs":
        return Pairs(self.right, self.left)

    def shuffled(self) -> "Pairs":
        """The same nodes paired with strangers, to show what agreement comes by chance."""
        return Pairs(self.left, np.roll(self.right, len(self) // 2))

    def find(self, wanted: "Pairs") -> Ints:
        """Where each wanted pair is among these sorted pairs, or -1."""
        places, is_there = find(self.codes, wanted.codes)
        return np.where(is_there, places, -1)


def matrix(rows: Ints, columns: Ints, shape: tuple[int, int], data: Floats | None = None) -> Sparse:
    """A sparse matrix. Without `data` it is 1 wherever a position is named, however often."""
    values = np.ones(len(rows), np.float32) if data is None else data.astype(np.float32)
    result = sparse.csr_matrix((values, (rows, columns)), shape=shape)
    return binary(result) if data is None else result


def with_data(pattern: Sparse, data: Floats) -> Sparse:
    """The same positions holding other numbers."""
    values = data.astype(np.float32, copy=False)
    return sparse.csr_matrix((values, pattern.indices, pattern.indptr), shape=pattern.shape)


def unsigned_parts(values: Sparse) -> tuple[Any, Any, Floats]:
    """Row starts, columns and data for a kernel, which is spared a test for negative indices at each step."""
    starts, columns = (
        x.astype(np.int32, copy=False).view(np.uint32) for x in (values.indptr, values.indices)
    )
    return starts, columns, values.data.astype(np.float32, copy=False)


def binary(values: Sparse) -> Sparse:
    return with_data(values, np.ones(values.nnz, np.float32))


def entry_rows(values: Sparse) -> Ints:
    """The row of each stored entry."""
    return np.repeat(np.arange(values.shape[0], dtype=np.int32), np.diff(values.indptr))


def scaled(values: Sparse, rows: Floats | None = None, columns: Floats | None = None) -> Sparse:
    data = values.data
    if rows is not None:
        data = data * np.repeat(rows.astype(np.float32), np.diff(values.indptr))
    if columns is not None:
        data = data * columns.astype(np.float32)[values.indices]
    return with_data(values, data)


def row_sums(values: Sparse) -> Floats:
    return np.asarray(values @ np.ones(values.shape[1], np.float32))


def column_counts(values: Sparse) -> Ints:
    return np.bincount(values.indices, minlength=values.shape[1])


def unit_rows(values: Sparse) -> Sparse:
    lengths = np.sqrt(row_sums(with_data(values, values.data**2)))
    return scaled(values, rows=1 / np.maximum(lengths, 1e-12))


def kept(values: Sparse, keep: Mask) -> Sparse:
    """Only the stored entries that `keep` marks."""
    before = np.zeros(len(keep) + 1, values.indptr.dtype)
    np.cumsum(keep, out=before[1:])
    parts = values.data[keep], values.indices[keep], before[values.indptr]
    return sparse.csr_matrix(parts, shape=values.shape)


def ranks(groups: Ints, scores: Floats) -> Ints:
    """Each item's place in its group, best first; ties go to the earlier item."""
    # A float's bits sort as it does once negatives are flipped, so one integer sort does both keys.
    bits = (-scores).astype(np.float32).view(np.int32).astype(np.int64)
    keys = (groups.astype(np.int64) << 32) + np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)
    order = np.argsort(keys, kind="stable")
    sizes = np.bincount(groups)
    places = np.empty(len(groups), np.int32)
    places[order] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return places
