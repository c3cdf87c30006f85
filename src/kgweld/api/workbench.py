"""A run folder that is being served: the run as it is now, its decisions, and applying them."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from kgweld.api.applying import Rerun
from kgweld.api.opening import open_run
from kgweld.api.predicted import MODEL, Predicted
from kgweld.errors import InputError, KgweldError
from kgweld.progress import step
from kgweld.run.background import in_background
from kgweld.run.browsing.disputes import Conflicts
from kgweld.run.browsing.index import RunIndex
from kgweld.run.browsing.mappings import Mappings
from kgweld.run.browsing.marks import Marks
from kgweld.run.browsing.search import Search
from kgweld.run.decisions import DecisionLog
from kgweld.run.decisions.deciding import Decider
from kgweld.run.folder.layout import MANIFEST
from kgweld.run.query.endpoint.pool import Endpoint, Limits
from kgweld.run.review import read_queue

_log = logging.getLogger("kgweld")


class View:
    """One run, ready for questions."""

    def __init__(self, folder: Path, limits: Limits) -> None:
        with step("Reading the run"):
            self.index = RunIndex(folder)
        with step("Indexing"):
            self.search, self.conflicts = Search(self.index), Conflicts(self.index)
            self.mappings = Mappings(self.index)
        run = self.index.run
        self.name, self.manifest = folder.resolve().name, run.manifest
        self.sources = list(dict.fromkeys(file["source"] for file in run.manifest["inputs"]))
        self.opened, self.decider, self.endpoint = open_run(folder), Decider(run), Endpoint(run, limits)

    def resolve(self, id: str) -> str | None:
        """The entity that has this id, took it over, or has this record. None unless there is just one."""
        found = self.index.identified(id)
        if not found:
            old = id.removeprefix(self.manifest["entity_namespace"])
            return next(iter(self.index.names(self.opened.current(old))), None)
        return found[0] if len(found) == 1 or found[0] == id else None

    def record(self, given: str, entity: str) -> tuple[str, str]:
        """The record of this entity that is `given` as `SOURCE:ID`, or else its first."""
        records: list[tuple[str, str]] = self.index.members.rows([entity], "source", "id").rows()
        return next((record for record in records if ":".join(record) == given), records[0])

    def questions(self) -> pl.DataFrame:
        """The pairs that wait for an answer, the most instructive first."""
        queue = read_queue(self.index.run.folder, limit=None)
        # It may be a newer run's already.
        for side in "left", "right":
            records = self.index.records.rows(queue[f"{side}_id"], "source", "id").select(
                pl.all().name.prefix(f"{side}_")
            )
            queue = queue.join(records, on=records.columns, how="semi", maintain_order="left")
        return queue

    def marks(self) -> Marks:
        return Marks(self.index, DecisionLog(self.index.run.folder).standing())


@dataclass(frozen=True)
class Progress:
    """`pending` entries of the log are newer than the run. `error` and `summary` are of the last attempt."""

    pending: int
    working: bool
    stage: str | None
    share: float | None
    error: str | None
    summary: str | None


class Workbench:
    """Whoever replaces the run, the old one is served until the new one has been read."""

    def __init__(self, folder: Path, limits: Limits, model: Path | None = None) -> None:
        if model and not model.is_dir():
            raise InputError("this is not a folder.", file=model, remedy="Give what `kgweld train -o` wrote.")
        self.folder, self.predicted = folder, Predicted(model or folder / MODEL)
        self._limits, self._lock = limits, threading.Lock()
        self._job: Future[None] | None = None
        self._rerun: Rerun | None = None
        self._error: str | None = None
        self._summary: str | None = None
        self._closed = False
        self._view = self._read()

    @property
    def view(self) -> View:
        if self._version() not in (self._seen, None):
            self._start(self._switch)
        return self._view

    def apply(self) -> None:
        """Fuse again, with the decisions, in the background. Nothing happens if that is under way."""
        self._start(self._apply)

    def progress(self) -> Progress:
        working, rerun = self._is_working(), self._rerun
        try:
            pending, error = (
                DecisionLog(self.folder).last() - self._view.manifest.get("decisions", 0),
                self._error,
            )
        except InputError as damage:
            pending, error = 0, str(damage)
        stage = rerun.stage if rerun else "Reading the new run" if working else None
        share = rerun.share if rerun else None
        return Progress(max(pending, 0), working, stage, share, error, self._summary)

    def close(self) -> None:
        """A run that is being made is given up, and the folder keeps the last one."""
        with self._lock:
            self._closed, rerun = True, self._rerun
        self.predicted.close()
        if rerun and self._job:
            rerun.stop()
            wait([self._job])
        self._view.endpoint.close()

    def _is_working(self) -> bool:
        return self._job is not None and not self._job.done()

    def _start(self, work: Callable[[], None]) -> None:
        def reporting() -> None:
            try:
                work()
            except KgweldError as error:
                self._error = str(error)
            except Exception as error:
                self._error = f"kgweld failed: {error!r}"
                _log.exception(self._error)

        with self._lock:
            if not (self._is_working() or self._closed):
                self._error = self._summary = None
                self._job = in_background(reporting)

    def _apply(self) -> None:
        self._rerun = Rerun(self._view.manifest["timings"])
        try:
            summary = self._rerun.run(self.folder)
        finally:
            self._rerun = None
        self._switch()
        self._summary = summary

    def _switch(self) -> None:
        old, self._view = self._view, self._read()
        old.endpoint.close(at_once=False)

    def _read(self) -> View:
        """Again if the run was replaced meanwhile, so that no view mixes two."""
        while True:
            self._seen = self._version()
            view = View(self.folder, self._limits)
            if self._version() == self._seen:
                return view

    def _version(self) -> tuple[int, int] | None:
        try:
            status = (self.folder / MANIFEST).stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns
