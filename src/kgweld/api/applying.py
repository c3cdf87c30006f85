"""Fusing a folder's run again in another process, and saying how far it has come."""

from functools import partial
from pathlib import Path

from kgweld.progress import Listener
from kgweld.run.children import Child


class Rerun(Listener):
    """`share` takes each stage to last as long as it did in `timings`."""

    def __init__(self, timings: dict[str, float]) -> None:
        self._timings, self._child = timings, Child()
        self._open: list[str] = []
        self._done: set[str] = set()

    @property
    def stage(self) -> str:
        return next(iter(self._open), "Starting" if not self._done else "")

    @property
    def share(self) -> float:
        return sum(self._timings.get(name, 0) for name in set(self._done)) / (
            sum(self._timings.values()) or 1
        )

    def run(self, folder: Path) -> str:
        """Returns what changed, in words. The memory that it took goes with its process."""
        try:
            return self._child.call(partial(_rerun, folder), listener=self)
        finally:
            self._child.close()

    def stop(self) -> None:
        self._child.stop("the server is closing")

    def start(self, name: str, total: int | None) -> None:
        self._open.append(name)

    def finish(self, name: str) -> None:
        self._open.remove(name)
        self._done.add(name.lower())


def _rerun(folder: Path) -> str:
    from kgweld.api.opening import open_run

    open_run(folder).rerun()
    changes = open_run(folder).changes
    return changes.summary() if changes else ""
