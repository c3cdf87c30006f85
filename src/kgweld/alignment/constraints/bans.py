"""What may not be joined: named pairs of records, and records that differ in a key."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kgweld.sparse.arrays import Ints, Mask, Pairs


@dataclass(frozen=True)
class Bans:
    """`pairs` has `left` and `right`. Each of `keys` has `record` and its list of `keys`.

    Two records differ in a key if both have it and they share none of its values.
    """

    pairs: pl.DataFrame
    keys: tuple[pl.DataFrame, ...] = ()

    def __bool__(self) -> bool:
        return bool(len(self.pairs) or self.keys)

    def between(self, clusters: Ints, a: Ints, b: Ints) -> Mask:
        """For each two clusters, whether some record of one may not be with some record of the other."""
        banned = Pairs(*(clusters[self.pairs[end].to_numpy()] for end in ("left", "right")))
        found = Pairs.union(banned, banned.flipped()).find(Pairs(a, b)) >= 0
        for keys in self.keys:
            held = keys.select("keys", cluster=clusters[keys["record"].to_numpy()].astype(np.int64)).unique()
            asked = pl.DataFrame({"cluster": a, "other": b}).cast(pl.Int64).with_row_index()
            both = asked.join(held, on="cluster").join(held, left_on="other", right_on="cluster")
            shared = pl.col("keys").list.set_intersection("keys_right").list.len()
            found[both.filter(shared == 0)["index"].to_numpy()] = True
        return found
