"""Use every core. The heavy work is in compiled code that releases the interpreter's lock."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The results in the order of `items`, so that nothing depends on which thread is first."""
    items = list(items)
    if len(items) < 2:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(min(THREADS, len(items)))
    try:
        return list(pool.map(work, items))
    finally:
        # After Ctrl-C or an error, work that has not started is dropped.
        pool.shutdown(wait=False, cancel_futures=True)
