"""Where arrays live. NumPy and torch share all that matching needs but these few operations."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
import numpy.typing as npt

Array = Any
# Fewer values than this share of all terms are sorted, and more are marked in a bitmap.
SORTED_SHARE = 1 / 256


@dataclass(frozen=True)
class Device:
    """`xp` is NumPy or torch, and `name` is a device that it knows."""

    xp: ModuleType = np
    name: str = "cpu"

    def put(self, values: npt.ArrayLike) -> Array:
        return self.xp.asarray(np.asarray(values, np.int64), device=self.name)

    def fetch(self, values: Array) -> npt.NDArray[np.int64]:
        return np.asarray(self.xp.asarray(values, device="cpu"))

    def bitmap(self, ids: Array, size: int) -> Array:
        marks = self.xp.zeros(size, dtype=self.xp.bool, device=self.name)
        marks[ids] = True
        return marks

    def distinct(self, ids: Array, size: int) -> Array:
        """Sorted."""
        if len(ids) < SORTED_SHARE * size:
            return self.xp.unique(ids)
        return self.xp.where(self.bitmap(ids, size))[0]

    def repeat(self, values: Array, counts: Array) -> Array:
        return np.repeat(values, counts) if self.xp is np else self.xp.repeat_interleave(values, counts)

    def places(self, starts: Array, counts: Array) -> Array:
        """The `counts` numbers from each start on. Their prefix sum says where each run is written."""
        shifts = self.repeat(starts + counts - counts.cumsum(0), counts)
        return shifts + self.xp.arange(len(shifts), device=self.name)
