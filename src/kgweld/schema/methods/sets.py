"""Items as weighted sets of features: how much two share, and which share most. Never all pairs."""

from functools import cached_property

import numpy as np
import polars as pl

from kgweld.schema.matrices import matrix, row_products
from kgweld.sparse.arrays import Floats, unit_rows
from kgweld.sparse.searching import Search, nearest

PAIRS = pl.Schema({"left": pl.Int32, "right": pl.Int32})

# The look-ups that a search may make in all, and the fewest that each item gets.
_BUDGET, _LEAST_BUDGET = 60_000_000, 300


class Sets:
    """`items` has `source` (0 or 1) and `kind`. `members` has `item` (a row of it), `feature` and `weight`.

    Without weights a feature counts once. Items of different kinds share nothing.
    """

    def __init__(self, items: pl.DataFrame, members: pl.DataFrame) -> None:
        members = members.drop_nulls("feature")
        key = ["kind", "feature"]
        members = members.with_columns(kind=items["kind"].rank("dense").gather(members["item"]))
        members = members.join(members[key].unique().sort(key).with_row_index("column"), on=key)
        self.vectors = matrix(
            members["item"], members["column"], members.get_column("weight", default=None), len(items)
        )
        if "weight" not in members:
            self.vectors.data[:] = 1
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
        unit = unit_rows(self.vectors)
        sides = self._sources == 0, self._sources == 1
        budget = max(_LEAST_BUDGET, _BUDGET // max(unit.shape[0], 1))
        found = nearest(unit, unit, Search(sides, sides), count, budget)
        return pl.DataFrame({"left": found.left, "right": found.right}, PAIRS)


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
