"""Handing queries to workers, within limits."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from kgweld.errors import UsageError
from kgweld.run.children import Child, StoppedError
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.query.answers import Answer
from kgweld.run.query.endpoint import worker
from kgweld.run.query.endpoint.copy import Copy, named_graphs
from kgweld.run.query.sparql import STANDARD_PREFIXES, Query, run_prefixes

T = TypeVar("T")

WORKERS = 4
# So that a short limit on queries does not fail those that wait for a small graph to load.
LEAST_WAIT_SECONDS = 20


@dataclass(frozen=True)
class Limits:
    """What one query may take: time, a worker's memory, and the size of the answer as TSV or N-Triples."""

    seconds: float
    gigabytes: float
    megabytes: float

    def __post_init__(self) -> None:
        if not all(0 < limit < threading.TIMEOUT_MAX for limit in vars(self).values()):
            raise UsageError("The limits on a query's time, memory and size must be numbers above 0.")


class Endpoint:
    """Safe across threads. Each query under way has a worker, so callers keep to WORKERS at once."""

    def __init__(self, run: RunFolder, limits: Limits) -> None:
        self.limits, self.copy = limits, Copy(run)
        self.prefixes = run_prefixes(run.manifest) | STANDARD_PREFIXES
        self.graphs = list(named_graphs(run).values())
        self._lock, self._closed = threading.Lock(), False
        self._idle: list[Child] = []
        self._busy: set[Child] = set()

    def answer(self, query: Query, shape: Callable[[Answer], T], asked: float) -> T:
        """`shape` runs in the worker. `asked` is when the query came, by `time.monotonic`."""
        folder = self._ready(asked + max(self.limits.seconds, LEAST_WAIT_SECONDS) - time.monotonic())
        child = self._take()
        try:
            child.call(partial(worker.warm_up, folder))  # Starting is not the query's fault.
            work = partial(worker.answer, folder, query, self.prefixes, self.limits.megabytes, shape)
            return child.call(work, seconds=self.limits.seconds, gigabytes=self.limits.gigabytes)
        except StoppedError as error:
            raise StoppedError(f"The query was stopped: {error}.\nNarrow it, or add a LIMIT.") from None
        finally:
            self._give_back(child)

    def close(self, *, at_once: bool = True) -> None:
        """Unless `at_once`, the queries under way are answered."""
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()
            for child in self._busy if at_once else ():
                child.stop("the server is closing")
        self.copy.close()

    def _ready(self, patience: float) -> Path:
        if patience <= 0:
            raise StoppedError("The server is busy with other queries. Try again.")
        try:
            return self.copy.folder().result(patience)
        except TimeoutError:
            raise StoppedError("The graph is still being loaded for queries. Try again shortly.") from None

    def _take(self) -> Child:
        with self._lock:
            while self._idle and not self._idle[-1].alive:
                self._idle.pop().close()
            child = self._idle.pop() if self._idle else Child()
            self._busy.add(child)
        return child

    def _give_back(self, child: Child) -> None:
        with self._lock:
            self._busy.remove(child)
            # Memory that a large query left behind would count against the next one.
            if child.alive and not self._closed and child.gigabytes < self.limits.gigabytes / 2:
                self._idle.append(child)
            else:
                child.close()
