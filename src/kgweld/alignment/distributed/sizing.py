"""How much memory the aligner takes, and so how many parts a job needs."""

import ctypes
import platform
from dataclasses import dataclass

import polars as pl

from kgweld.alignment.records.tokens import LONGEST_TEXT
from kgweld.errors import UsageError

# The libraries, the compiled kernels, and the aligner's working arrays of a fixed size.
FIXED_BYTES = 750_000_000
# With this many threads, and with what the allocators still hold of the part before.
RECORD_BYTES, ROW_BYTES, CHARACTER_BYTES, THREADS = 3000, 225, 120, 2
# Smaller parts have too few matches to learn from. The second holds where a number of parts is asked for.
LEAST_ROOM, LEAST_PART = 50_000_000, 1_500_000
LEAST_MEMORY = FIXED_BYTES + LEAST_ROOM
# The share of a part that is its own records, in the first round and in later ones. The rest is overlap.
FIRST_CORE, LATER_CORE = 0.65, 0.3
# The peak differs between runs, so the estimate is held to this share of the limit.
FILLED = 0.93
MOST_PARTS = 100_000


def record_bytes() -> pl.Expr:
    """For the rows of one record's dossier."""
    characters = pl.col("text").str.len_bytes().clip(upper_bound=LONGEST_TEXT).cast(pl.Int64)
    said = characters.filter(pl.col("key").is_not_null()).sum()
    return RECORD_BYTES + ROW_BYTES * pl.len().cast(pl.Int64) + CHARACTER_BYTES * said


def give_back_memory() -> None:
    """glibc keeps what NumPy has freed, which Polars, with its own allocator, cannot use."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def require_room(memory: int) -> None:
    if memory < LEAST_MEMORY:
        raise UsageError(
            f"Aligning cannot be done in {memory // 10**6}MB: even the smallest part takes "
            f"{LEAST_MEMORY // 10**6}MB. Raise --memory-limit or, on Spark, spark.kgweld.taskMemory."
        )


def require_parts(parts: int | None) -> None:
    if parts is not None and not 1 <= parts <= MOST_PARTS:
        raise UsageError(f"A job has from 1 to {MOST_PARTS:,} parts, not {parts}.")


@dataclass(frozen=True)
class Plan:
    """`parts` is their number in the first round. `room` is the bytes that one is filled to, and `most` the
    bytes that it can have.
    """

    parts: int
    room: int
    most: int

    @staticmethod
    def of(total: int, memory: int, parts: int | None) -> "Plan":
        """For records of `total` bytes. There are at least the `parts` that were asked for, unless tiny."""
        most = max(LEAST_ROOM, int(memory * FILLED) - FIXED_BYTES)
        needed = 1 if total <= most else 1 + int(total / (FIRST_CORE * most))
        parts = max(needed, min(parts or 1, total // LEAST_PART))
        return Plan(parts, min(most, int(total / (FIRST_CORE * parts))), most)

    @property
    def threads(self) -> int:
        return THREADS * (self.most // max(self.room, 1))

    def parts_later(self, open_bytes: int) -> int:
        """Later rounds place only the open records, and leave more room for the matches around them."""
        return min(self.parts, 1 + int(open_bytes / (LATER_CORE * self.room)))
