"""Loops that numba compiles only when they are needed, since importing it takes longer than a small job."""

from collections.abc import Callable
from functools import cache
from typing import Any

# Up to this many steps in all, the interpreter is done before the compiler has loaded.
WORTH_COMPILING = 300_000
_interpreted = 0


@cache
def compiled(kernel: Callable[..., Any], *, fastmath: bool = False) -> Callable[..., Any]:
    """The machine code is kept on disk, and releases the interpreter's lock."""
    import numba

    fast: Callable[..., Any] = numba.njit(cache=True, nogil=True, fastmath=fastmath)(kernel)
    return fast


def quickest(kernel: Callable[..., Any], steps: int) -> Callable[..., Any]:
    """The kernel as it is while the process has had little work for kernels, and compiled after that."""
    global _interpreted
    _interpreted += steps
    return kernel if _interpreted < WORTH_COMPILING else compiled(kernel)
