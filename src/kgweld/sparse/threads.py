"""Use every core. The heavy work is in compiled code that releases the interpreter's lock."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# With this many items for each thread all stay busy, and threads inside them would only be in the way.
PLENTY = 4
_most = ContextVar("most_threads", default=THREADS)


@contextmanager
def at_most(threads: int) -> Iterator[None]:
    """Use fewer threads inside the block, since each has working arrays of its own."""
    token = _most.set(min(threads, THREADS))
    try:
        yield
    finally:
        _most.reset(token)


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The results in the order of `items`, so that nothing depends on which thread is first."""
    items, most = list(items), _most.get()
    if min(most, len(items)) < 2:
        return [work(item) for item in items]
    inner = 1 if len(items) >= PLENTY * most else most
    pool = ThreadPoolExecutor(min(most, len(items)), initializer=_most.set, initargs=(inner,))
    try:
        return list(pool.map(work, items))
    finally:
        # After Ctrl-C or an error, work that has not started is dropped.
        pool.shutdown(wait=False, cancel_futures=True)
