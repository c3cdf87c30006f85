"""Items as weighted sets of features: how much two share, and which share most. Never all pairs."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix
from sparse_dot_topn import sp_matmul_topn

from kgweld.schema.matrices import Floats, Matrix, matrix, number, row_products, unit_rows

PAIRS = pl.Schema({"left": pl.Int32, "right": pl.Int32})

# The look-ups that a search may make in all, and the fewest that each item gets.
_BUDGET, _LEAST_BUDGET = 30_000_000, 300


class Sets:
    """`items` has `source` (0 or 1) and `kind`. `members` has `item` (a row of it), `feature` and `weight`.

    Without weights a feature counts once. Items of different kinds share nothing.
    """

    def __init__(self, items: pl.DataFrame, members: pl.DataFrame) -> None:
        members = members.drop_nulls("feature")
        if "weight" not in members:
            members = members["item", "feature"].unique().with_columns(weight=1.0)
        members = members.with_columns(kind=items["kind"].gather(members["item"]))
        members = members.with_columns(column=number("kind", "feature")).sort("item", "column", "weight")
        self.vectors = matrix(members["item"], members["column"], members["weight"], len(items))
        self._sources = items["source"].to_numpy()

    @cached_property
    def squares(self) -> Floats:
        """Each item's product with itself: its size, where there are no weights."""
        return np.asarray(self.vectors.multiply(self.vectors).sum(axis=1))

    def compare(self, pairs: pl.DataFrame, left: str = "left", right: str = "right") -> pl.DataFrame:
        """Add `shared`, the product of two items, with `left_size`, `right_size` and their `cosine`."""
        ours, theirs = pairs[left].to_numpy(), pairs[right].to_numpy()
        shared, sizes = row_products(self.vectors, ours, theirs), (self.squares[ours], self.squares[theirs])
        cosine = (shared / np.sqrt(np.maximum(sizes[0] * sizes[1], 1e-24))).round(9)
        return pairs.with_columns(shared=shared, left_size=sizes[0], right_size=sizes[1], cosine=cosine)

    def nearest(self, count: int = 5) -> pl.DataFrame:
        """`left`, `right`: for each item, those of the other source with the largest cosine."""
        rows = [np.flatnonzero(self._sources == source) for source in (0, 1)]
        unit = unit_rows(self.vectors)
        found = []
        for asking, offered, names in ((*rows, ("left", "right")), (*rows[::-1], ("right", "left"))):
            postings = csr_matrix(unit[offered].T)
            queries = _affordable(unit[asking], np.diff(postings.indptr))
            if queries.nnz:
                best = sp_matmul_topn(queries, postings, count, threshold=0.0).tocoo()
                found.append(pl.DataFrame({names[0]: asking[best.row], names[1]: offered[best.col]}))
        return union(*found)


def _affordable(queries: Matrix, costs: Floats) -> Matrix:
    """Each query with its rarest features, as many as its share of the budget can look up."""
    entries = queries.tocoo()
    budget = max(_LEAST_BUDGET, _BUDGET // max(queries.shape[0], 1))
    kept = (
        pl.DataFrame({"row": entries.row, "column": entries.col, "weight": entries.data})
        .with_columns(cost=costs[entries.col].astype(np.int64))
        .filter(pl.col("cost").is_between(1, budget))
        .sort("row", "cost", "column")
        .filter(pl.col("cost").cum_sum().over("row") <= budget)
    )
    places = kept["row"].to_numpy(), kept["column"].to_numpy()
    return csr_matrix((kept["weight"].to_numpy(), places), shape=queries.shape)


def union(*frames: pl.DataFrame) -> pl.DataFrame:
    """The distinct pairs of some frames."""
    pairs = [pl.DataFrame(schema=PAIRS), *(frame.select(PAIRS.names()).cast(PAIRS) for frame in frames)]
    return pl.concat(pairs).unique().sort(PAIRS.names())


def tf_idf(words: pl.DataFrame) -> pl.DataFrame:
    """`item`, `feature` and `weight`, from a row for each time that an item has a feature."""
    rarity = (1 + pl.col("item").n_unique() / pl.len().over("feature")).log()
    return words.group_by("item", "feature").len().select("item", "feature", weight=pl.col("len") * rarity)


def share(part: str | pl.Expr, whole: str | pl.Expr) -> pl.Expr:
    """A ratio that is 0 where there is no whole."""
    return (pl.coalesce(part) / pl.coalesce(whole)).fill_nan(0).fill_null(0)
