"""Reading the files of a finished run, whether each is whole or in parts."""

from collections.abc import Callable, Collection
from pathlib import Path

import polars as pl

from kgweld.errors import InputError
from kgweld.run.folder.digests import sha256, size_of
from kgweld.run.folder.layout import FACTS, GRAPH, open_run
from kgweld.run.folder.partitions import files_about, files_of, join_files, scan_facts, scan_files
from kgweld.scratch import reporting_no_room, scratch_for

MOST_HASHED = 16 << 20


class RunFiles:
    """A run that was written in parts lists in its manifest the `graph_lines` of each."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = open_run(folder)
        self._joined: Path | None = None
        self._hashed: set[str] = set()

    def parts_of(self, name: str) -> int | None:
        lines = self.manifest.get("graph_lines")
        return len(lines) if lines and (self.folder / name).is_dir() else None

    def files(self, name: str) -> list[Path]:
        """The file that holds one of the run's tables or graphs, or the files of its parts."""
        self.require_whole(name)
        return files_of(self.folder / name, self.parts_of(name))

    def require_whole(self, name: str, *, however_large: bool = False) -> None:
        """A file that was edited or cut short would give wrong answers. Of a large one, the size must do."""
        if name in self._hashed:
            return
        path = self.folder / name
        size, digest = size_of(path), self.manifest["files"].get(name)
        if size < self.manifest["sizes"].get(name, 0):
            missing = (file for file in files_of(path, self.parts_of(name)) if not file.exists())
            raise damaged(next(missing, path))
        if digest and (however_large or (path.is_file() and size <= MOST_HASHED)):
            if not path.exists() or sha256(path) != digest:
                raise damaged(path)
            self._hashed.add(name)

    def graph_file(self) -> Path:
        """The fused graph as one file, since a blank node's label means nothing beyond its own.

        If it is in parts, that is a copy, which lasts as long as this object.
        """
        if not self.parts_of(GRAPH):
            return self.files(GRAPH)[0]
        if self._joined is None:
            with reporting_no_room():
                join_files(self.files(GRAPH), joined := scratch_for(self) / GRAPH)
            self._joined = joined
        return self._joined

    def scan(self, name: str, about: Collection[str] | None = None) -> pl.LazyFrame:
        """One of the run's tables, or at least its rows `about` some entities. CSV cells are all text."""
        self.require_whole(name)
        parts = self.parts_of(name)
        files = self.files(name) if about is None else files_about(self.folder / name, parts, about)
        if name != FACTS or not parts:
            return scan_files(files)
        scans = zip(self.files(name), scan_facts(self.folder, self.manifest["graph_lines"]), strict=True)
        return pl.concat(scan for file, scan in scans if file in files)

    def read(
        self, name: str, shape: Callable[[pl.LazyFrame], pl.LazyFrame], about: Collection[str] | None = None
    ) -> pl.DataFrame:
        """What `shape` makes of one of the run's tables."""
        try:
            return shape(self.scan(name, about)).collect()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise damaged(self.folder / name) from error


def damaged(file: Path) -> InputError:
    return InputError(
        "this file of the run is missing or was changed.", file=file, remedy="Run `kgweld fuse` again."
    )
