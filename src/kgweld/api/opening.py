"""`open_run`: a finished run, read from its folder."""

import threading
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from kgweld.errors import UsageError
from kgweld.report.wording import counted
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.export.convertible import Convertible
from kgweld.run.export.finished import Finished, Stored
from kgweld.run.folder.layout import CHANGES
from kgweld.run.folder.output import PathLike

if TYPE_CHECKING:
    from kgweld.api.diffing import Diff
    from kgweld.api.fused import Fused
    from kgweld.run.finder.directory import Directory, Record


class OpenedRun(Convertible):
    """Each table is read when it is first needed, and the index is built at the first lookup."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._run, self._stored = folder, RunFolder(folder), Stored(folder)
        self.manifest: dict[str, Any] = self._run.manifest
        self._lock = threading.Lock()
        self._directory: Directory | None = None

    def __repr__(self) -> str:
        return f"OpenedRun({str(self.folder)!r})"

    @property
    def _finished(self) -> Finished:
        return self._stored

    @cached_property
    def conflicts(self) -> pl.DataFrame:
        """A row for each disputed value."""
        return self._table("conflicts")

    @property
    def clusters(self) -> pl.DataFrame:
        """`entity`, `source`, `id`, `probability`: a row for each record."""
        return self._run.clusters

    @property
    def redirects(self) -> pl.DataFrame:
        """`old`, `new` and `reason`, for each id that was ever merged, split or removed."""
        return self._run.redirects

    @property
    def counts(self) -> dict[str, int]:
        """The figures of run.json."""
        return dict(self.manifest["counts"])

    @cached_property
    def changes(self) -> "Diff | None":
        """What the last rerun changed; None after a first run."""
        from kgweld.api.diffing import diff

        return diff(self.folder) if CHANGES in self.manifest["files"] else None

    def current(self, entity: str) -> list[str]:
        """What an entity's id stands for today, if anything: itself or its heir, then what was split off."""
        return self._run.current(entity)

    def lookup(self, record: "Record", *, limit: int = 5, classes: Collection[str] = ()) -> pl.DataFrame:
        """The entities that a new record may be: `entity`, `name`, `probability` and `score`, best first.

        What the probabilities lack of 1 is the chance that it is none of them.

        Args:
            record: a name, or values by property. A key is `known_as`, a fused property's name or IRI, or
                a source's header. A value may be a list, and a link is its target's name or id.
            classes: offer only entities of these classes, by IRI or its last part.
        """
        return self.lookup_many([record], limit=limit, classes=classes).drop("record")

    def lookup_many(
        self, records: "Iterable[Record] | pl.DataFrame", *, limit: int = 5, classes: Collection[str] = ()
    ) -> pl.DataFrame:
        """The same for many records or the rows of a frame, whose position is in the column `record`."""
        if limit < 1:
            raise UsageError(f"limit must be at least 1, not {limit}.")
        with self._lock:
            if self._directory is None:
                from kgweld.run.finder.directory import Directory

                with self._stored.reading():
                    self._directory = Directory(self._run)
        return self._directory.look_up(
            _rows(records), limit, [classes] if isinstance(classes, str) else classes
        )

    def rerun(self, *, full: bool = False) -> "Fused":
        """Fuse the same sources with the same options into this folder, which must then be opened again."""
        from kgweld.api.fusing import perform
        from kgweld.run.config.job import Job

        return perform(Job.of_run(self.manifest, self.folder), self.folder, full=full)

    def summary(self) -> str:
        """What the run holds, in a line."""
        counts = self.counts
        return (
            f"{self.folder}: {counted(counts['entities'], 'entity', 'entities')} from "
            f"{counted(counts['records'], 'record')} of {counted(counts['sources'], 'source')}."
        )


def open_run(run: PathLike) -> OpenedRun:
    """Open a run folder, to look records up in it, read or convert its tables, or run it again."""
    return OpenedRun(Path(run))


def _rows(records: Any) -> list["Record"]:
    if isinstance(records, str | Mapping):
        raise UsageError("lookup_many takes a list of records, or a frame. For one record, use lookup.")
    if isinstance(records, pl.DataFrame):
        return list(records.to_dicts())
    is_pandas = hasattr(records, "itertuples")
    return list(
        records.astype(object).where(records.notna(), None).to_dict("records") if is_pandas else records
    )
