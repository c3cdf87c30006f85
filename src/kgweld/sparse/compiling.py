"""Loops that numba compiles only when they are needed, since importing it takes longer than a small job."""

from collections.abc import Callable
from functools import cache
from typing import Any


@cache
def compiled(kernel: Callable[..., Any], *, fastmath: bool = False) -> Callable[..., Any]:
    """The machine code is kept on disk, and releases the interpreter's lock."""
    import numba

    fast: Callable[..., Any] = numba.njit(cache=True, nogil=True, fastmath=fastmath)(kernel)
    return fast
