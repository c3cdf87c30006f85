"""The copy of a run's graphs that queries are answered from. It is kept until the run is replaced."""

import hashlib
import threading
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import pyoxigraph as ox

from kgweld.run.background import in_background
from kgweld.run.children import Child, StoppedError
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.folder.layout import CACHE, EXTRACTED, INFERRED, WORKSHOP
from kgweld.run.folder.output import reporting_os_errors
from kgweld.run.query.store import write_store
from kgweld.scratch import hidden_folder, scratch_folder

_NAMED = {INFERRED: "inferred", EXTRACTED: "extracted"}


def named_graphs(run: RunFolder) -> dict[str, str]:
    """The IRI for each file whose facts no source asserts."""
    base = run.manifest["entity_namespace"].removesuffix("entity/")
    return {file: f"{base}run/graph/{name}" for file, name in _NAMED.items() if file in run.manifest["files"]}


class Copy:
    """Made in the background, when it is first wanted."""

    def __init__(self, run: RunFolder) -> None:
        self._run, self._lock = run, threading.Lock()
        self._made: Future[Path] | None = None
        self._loader: Child | None = None
        self._elsewhere = ExitStack()

    def folder(self) -> "Future[Path]":
        """Starts again if the last attempt failed, or the copy was deleted."""
        with self._lock:
            made = self._made
            if made is None or (made.done() and (made.exception() or not made.result().exists())):
                made = self._made = in_background(self._make)
            return made

    def close(self) -> None:
        if self._loader and self._made:
            self._loader.stop("the run was closed")
            wait([self._made])
        self._elsewhere.close()

    def _make(self) -> Path:
        version = hashlib.sha256(repr((self._run.manifest["files"], ox.__version__)).encode()).hexdigest()
        place = self._run.folder / WORKSHOP / CACHE / f"sparql-{version[:16]}"
        try:
            return place if place.exists() else self._load(place)
        except StoppedError as error:
            raise StoppedError(f"The graph could not be loaded for queries: {error}.") from None

    def _load(self, place: Path) -> Path:
        named = {self._run.files(file)[0]: graph for file, graph in named_graphs(self._run).items()}
        with ExitStack() as stack:
            try:
                place.parent.mkdir(parents=True, exist_ok=True)
                draft = stack.enter_context(hidden_folder(place.parent, 0o700))
            except OSError:  # The run folder is read-only.
                place = self._elsewhere.enter_context(scratch_folder()) / place.name
                draft = stack.enter_context(hidden_folder(place.parent))
            self._loader = Child()
            try:
                self._loader.call(partial(_write, draft, {self._run.graph_file(): None, **named}))
            finally:
                self._loader.close()
            with suppress(OSError):  # Another server was first.
                draft.rename(place)
        return place


def _write(draft: Path, files: dict[Path, str | None]) -> None:
    with reporting_os_errors(draft):
        write_store(draft, files)
