"""Rows of integers as single integers. NumPy sorts those far quicker than Polars hashes the rows."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import polars as pl

Integers = npt.NDArray[np.integer]
# The lowest bit of a packed row is a flag.
ROW_BITS = 63


@dataclass(frozen=True)
class _Field:
    """A column as small numbers: its offsets from `least` or, with `listed`, its ranks among those."""

    least: int
    bits: int
    listed: Integers | None = None

    @staticmethod
    def of(column: pl.Series, *, ranked: bool) -> "_Field":
        values = column.to_numpy()
        least, span = int(values.min()), int(values.max()) - int(values.min())
        if not ranked:
            return _Field(least, span.bit_length())
        is_used = np.zeros(span + 1, dtype=bool)
        is_used[values - least] = True
        listed = np.flatnonzero(is_used)
        return _Field(least, len(listed).bit_length(), listed)

    def pack(self, column: pl.Series) -> Integers:
        offsets: Integers = (column.to_numpy() - self.least).view(np.uint32)
        if self.listed is None:
            return offsets
        ranks = np.zeros(self.listed[-1] + 1, dtype=np.uint32)
        ranks[self.listed] = np.arange(len(self.listed))
        return ranks[offsets]

    def unpack(self, packed: Integers) -> Integers:
        offsets = packed.astype(np.int32)
        offsets &= (1 << self.bits) - 1
        return (offsets if self.listed is None else self.listed.astype(np.int32)[offsets]) + self.least


def sorted_difference(rows: pl.DataFrame, known: pl.DataFrame | None = None) -> pl.DataFrame | None:
    """The distinct rows that are not known, in order. None unless a row is Int32s that fit one integer."""
    if rows.is_empty() or set(rows.dtypes) != {pl.Int32()}:
        return rows if rows.is_empty() else None
    both = (rows if known is None else pl.concat([rows, known])).rechunk()
    fields = [_Field.of(column, ranked=False) for column in both]
    for index in (1, *range(both.width)):  # The second column of a triple has the fewest values.
        if sum(field.bits for field in fields) > ROW_BITS and fields[index].listed is None:
            fields[index] = _Field.of(both[:, index], ranked=True)
    if sum(field.bits for field in fields) > ROW_BITS:
        return None
    packed = np.zeros(both.height, dtype=np.uint64)
    for field, column in zip(fields, both, strict=True):
        packed <<= field.bits
        packed |= field.pack(column)
    # With the flag set on the candidates, each sorts behind its known equal.
    packed <<= 1
    packed[: rows.height] |= 1
    packed.sort()
    is_new = (packed.astype(np.uint8) & 1).view(bool)
    packed >>= 1
    is_new[1:] &= packed[1:] != packed[:-1]
    packed, found = packed[is_new], {}
    for field, name in zip(fields[::-1], both.columns[::-1], strict=True):
        found[name] = field.unpack(packed)
        packed >>= field.bits
    return pl.DataFrame({name: found[name] for name in both.columns})
