"""Tables whose text is numbered once, and whose rows are found by a key without a scan."""

from collections.abc import Iterable

import numpy as np
import polars as pl


class Shelf:
    """The rows of `frame` by a categorical `key`. A row whose key is null is never found."""

    def __init__(self, frame: pl.DataFrame, key: str | pl.Expr) -> None:
        keys = frame.select(key).to_series()
        assert isinstance(keys.dtype, pl.Categorical)
        self.frame, self._categories = frame, keys.dtype.categories
        keyed = keys.to_physical().alias("code").to_frame().with_row_index().drop_nulls()
        packed = np.sort(keyed["code"].to_numpy().astype(np.uint64) << 32 | keyed["index"].to_numpy())
        self._codes, self._rows = (packed >> 32).astype(np.uint32), packed.astype(np.uint32)

    def coded(self, keys: Iterable[str], *columns: str) -> pl.DataFrame:
        """In the order of the keys, and then of the frame. Text stays numbered, which suits many rows."""
        known = [self._categories[key] for key in dict.fromkeys(keys) if key in self._categories]
        codes = np.array(known, np.uint32)
        starts, ends = self._codes.searchsorted(codes), self._codes.searchsorted(codes, "right")
        rows = np.concatenate([self._rows[:0], *(self._rows[a:b] for a, b in zip(starts, ends, strict=True))])
        return (self.frame[list(columns)] if columns else self.frame)[rows]

    def rows(self, keys: Iterable[str], *columns: str) -> pl.DataFrame:
        return decoded(self.coded(keys, *columns))


def decoded(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.cast({pl.selectors.categorical(): pl.String})
