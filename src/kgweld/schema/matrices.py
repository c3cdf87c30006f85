"""Sparse matrices from frames and back: how the matchers avoid looking at all pairs."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from kgweld.sparse.arrays import Floats, Ints, Sparse

_PRIME = 4_294_967_291
_PRODUCTS_AT_ONCE = 4_000_000


def number(*columns: str | pl.Expr) -> pl.Expr:
    """Number the distinct values of some columns from 0, in sorted order."""
    values = pl.struct(*columns) if len(columns) > 1 else pl.coalesce(*columns)
    return values.rank("dense").cast(pl.Int32) - 1


def matrix(rows: pl.Series, columns: pl.Series, weights: pl.Series | None, height: int) -> Sparse:
    """Weights at the same place add up; without weights each counts 1."""
    data = np.ones(len(rows)) if weights is None else weights.cast(pl.Float64).to_numpy()
    places = rows.to_numpy(), columns.to_numpy()
    return sparse.csr_array((data, places), shape=(height, int(places[1].max(initial=0)) + 1))


def row_products(vectors: Sparse, left: Ints, right: Ints) -> Floats:
    """The dot product of each pair of rows. For so few, `sparse.products` would not repay its compiler."""
    sizes = np.diff(vectors.indptr)
    products = [
        np.ravel(vectors[left[part]].multiply(vectors[right[part]]).sum(axis=1))
        for part in batches(sizes[left] + sizes[right])
    ]
    return np.concatenate(products, dtype=np.float64) if products else np.zeros(0)


def similar_rows(left: Sparse, right: Sparse, keep: pl.Expr) -> pl.DataFrame:
    """`left`, `right`, `score` of the rows whose dot product passes `keep`, which sees whole left rows."""
    columns = right.T.tocsr()
    work = np.minimum((left != 0) @ np.diff(columns.indptr).astype(np.int64), right.shape[0])
    found = [pl.DataFrame(schema={"left": pl.Int32, "right": pl.Int32, "score": pl.Float64})]
    for part in batches(work):
        product = (left[part] @ columns).tocoo()
        scores = {"left": product.row + part.start, "right": product.col, "score": product.data.round(9)}
        found.append(pl.DataFrame(scores).cast(found[0].schema).filter(keep))
    return pl.concat(found).sort("left", "right")


def batches(work: NDArray[Any], limit: int = _PRODUCTS_AT_ONCE) -> list[slice]:
    """Cut a sequence into runs of about `limit` work, which bounds memory."""
    starts = np.flatnonzero(np.diff(np.cumsum(work, dtype=np.int64) // limit, prepend=-1)).tolist()
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(work)], strict=False)]


def scrambled(column: str) -> pl.Expr:
    """A fixed shuffle of integers, as numbers from 0 to 1. Polars' own hash may change between versions."""
    return (pl.col(column).cast(pl.Int64) + 1) * 2_654_435_761 % _PRIME / _PRIME
