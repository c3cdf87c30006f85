"""Amounts of memory, and the rows that fit them."""

import re

from kgweld.errors import UsageError

# What Python and the libraries take before any data is read.
BASE_BYTES = 250 << 20
MIN_MEMORY = BASE_BYTES + (50 << 20)
# A row with some text, and the copies that sorting and joining make of it.
ROW_BYTES = 1000
_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kmgt])(?:(i)?b)?", re.IGNORECASE)


def rows_for(memory: int) -> int:
    return (memory - BASE_BYTES) // ROW_BYTES


def bytes_of(size: str | int) -> int:
    """A limit on memory. As in Spark, 4g is 4 GiB; 4GB is 4,000,000,000 bytes."""
    if isinstance(size, int):
        found = size
    elif match := _SIZE.fullmatch(size.strip()):
        base = 1000 if size.strip().lower().endswith("b") and not match[3] else 1024
        found = int(float(match[1]) * base ** ("kmgt".index(match[2].lower()) + 1))
    else:
        raise UsageError(f'"{size}" is not an amount of memory. Write it as 800MB or 4GB.')
    if found < MIN_MEMORY:
        raise UsageError(f"A memory limit of {size} is too low: the least is {MIN_MEMORY >> 20}MiB.")
    return found
