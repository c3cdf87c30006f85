"""Replacing the files of a folder: all of them or none, and never at the cost of a user's file.

The folder itself is never renamed or removed, as it may be a mount, a shell's working directory, or hold
other files. New files are written to a hidden draft. The old ones are then moved aside, their manifest first,
and the new ones moved in, their manifest last. So old and new never lie together, and a manifest vouches
for a whole set. A swap that was cut short is undone, at once or by whoever opens the folder next.
"""

import itertools
import json
import logging
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from filelock import FileLock, Timeout

from kgweld.errors import InputError
from kgweld.run.folder.digests import sha256, size_of
from kgweld.run.folder.output import is_among, refuse_inside_source, reporting_os_errors, sync

WORKSHOP = ".kgweld"
# In the workshop, for whatever is derived from the files. It goes when they do.
CACHE = "cache"
LOCK, QUIET_SECONDS = "lock", 2
# So many files with the names of its own are no coincidence.
LEAST_OWN_FILES = 4


class _Fields(dict[str, Any]):
    """An object of a manifest, which someone may have edited."""

    def __init__(self, file: Path, command: str, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self._file, self._command = file, command

    def __missing__(self, key: str) -> NoReturn:
        remedy = f"Run `kgweld {self._command}` again."
        raise InputError(f'"{key}" is missing, so this file was changed.', file=self._file, remedy=remedy)


@dataclass(frozen=True)
class Layout:
    """A kind of folder. `tolerated` are patterns of the files that one may hold before it has a manifest."""

    noun: str
    command: str
    format: str
    version: int
    manifest: str
    outputs: tuple[str, ...]
    tolerated: tuple[str, ...] = ()

    def read_manifest(self, folder: Path) -> dict[str, Any] | None:
        """The manifest in `folder`, or None if it is no such folder."""
        try:
            file = folder / self.manifest
            manifest = json.loads(file.read_bytes(), object_hook=partial(_Fields, file, self.command))
        except (OSError, ValueError, RecursionError):
            return None
        return manifest if isinstance(manifest, dict) and manifest.get("format") == self.format else None

    def open(self, folder: Path) -> dict[str, Any]:
        """The manifest of a folder that is to be read."""
        _recover(folder)
        manifest = self.read_manifest(folder)
        if manifest is None:
            self._refuse_damaged(folder)
            raise InputError(
                f"this is not a {self.noun} folder.",
                file=folder,
                remedy=f"Give the folder that `kgweld {self.command} -o` wrote.",
            )
        self._refuse_newer(folder, manifest)
        return manifest

    def check(self, folder: Path, inputs: Sequence[Path]) -> None:
        """Refuse, before any work is done, a folder where writing would do harm."""
        refuse_inside_source(folder, inputs)
        for name in (*self.outputs, self.manifest):
            own = folder / name
            if is_among(own, inputs) or any(own.resolve() in file.resolve().parents for file in inputs):
                raise InputError(
                    f"this input would be replaced by the {self.noun}'s own file of that name.",
                    file=folder / name,
                    remedy="Copy it under another name, or choose another output folder.",
                )
        with reporting_os_errors(folder):
            if (folder / WORKSHOP).is_dir():
                with _locked(folder):
                    self._refuse_foreign(folder)
            else:
                self._refuse_foreign(folder)

    @contextmanager
    def holding(self, folder: Path, *, make: bool = False) -> Iterator[None]:
        """Keep other writers out while new files are made from the old. Only `make` makes a new folder."""
        with ExitStack() as stack:
            if make or (folder / self.manifest).exists() or (folder / WORKSHOP).is_dir():
                with reporting_os_errors(folder):
                    stack.enter_context(_locked(folder))
            yield

    @contextmanager
    def drafting(self, folder: Path) -> Iterator["Draft"]:
        """Write into `folder`. Another writer of the same folder waits its turn."""
        with reporting_os_errors(folder), _locked(folder):
            self._refuse_foreign(folder)
            draft = Draft(folder, self)
            draft.path.mkdir()
            try:
                yield draft
            finally:
                _tidy(folder)

    def _refuse_foreign(self, folder: Path) -> None:
        if not folder.exists():
            return
        if not folder.is_dir():
            raise InputError(
                f"this is a file, and a {self.noun} is a folder.", file=folder, remedy="Name a folder."
            )
        if manifest := self.read_manifest(folder):
            self._refuse_newer(folder, manifest)
            return
        self._refuse_damaged(folder)
        foreign = sorted(f.name for f in folder.iterdir() if not any(map(f.match, (".*", *self.tolerated))))
        if foreign:
            raise InputError(
                f"this folder is not a kgweld {self.noun}, and holds other files, such as {foreign[0]}.",
                file=folder,
                remedy="Choose a new or empty folder.",
            )

    def _refuse_damaged(self, folder: Path) -> None:
        """A folder without a manifest that can be read, which has the other files of one."""
        if sum(os.path.exists(folder / name) for name in self.outputs) >= LEAST_OWN_FILES:  # noqa: PTH110
            raise self._damaged(folder)

    def _damaged(self, folder: Path) -> InputError:
        return InputError(
            f"this file of the {self.noun} is missing, damaged or may not be read.",
            file=folder / self.manifest,
            remedy=f"Restore it, or {self.command} into a new folder."
            + "".join(f" Copy {name} there first." for name in self.tolerated if (folder / name).exists()),
        )

    def _refuse_newer(self, folder: Path, manifest: Mapping[str, Any]) -> None:
        if (found := manifest.get("format_version")) != self.version:
            raise InputError(
                f"this {self.noun} has format {found}, and this kgweld knows {self.version}.",
                file=folder,
                remedy="Use the kgweld that wrote it, or another folder.",
            )
        if not isinstance(manifest.get("files"), dict):
            raise self._damaged(folder)


class Draft:
    """Files being written. Write its files under `path`, then call `publish`.

    One of them may be a folder of parts, which their writers have synced. `hashes` are those already known.
    """

    def __init__(self, folder: Path, layout: Layout) -> None:
        self.folder, self.layout = folder, layout
        self.path = folder / WORKSHOP / "draft"
        self.hashes: Mapping[Path, str] = {}

    def publish(self, manifest: Mapping[str, object], *, spare: Sequence[Path] = ()) -> list[Path]:
        """Swap the draft for the old files, leaving `spare` alone. Returns where users' files were moved."""
        layout = self.layout
        files = {file.name: sha256(file, self.hashes) for file in sorted(self.path.iterdir())}
        whole = {"format": layout.format, "format_version": layout.version, **manifest, "files": files}
        whole["sizes"] = {name: size_of(self.path / name) for name in files}
        text = json.dumps(whole, indent=2, ensure_ascii=False) + "\n"
        (self.path / layout.manifest).write_text(text, "utf-8")
        for file in filter(Path.is_file, self.path.iterdir()):
            sync(file)
        replaced, edited = self._old_files(files, spare)
        previous = self.path.with_name("previous")
        kept = [unused_name(self.folder / name) for name in edited]
        # Journalled, so that undoing the swap also gives the user's files their names back.
        moves = [
            *((self.folder / name, previous / name) for name in replaced),
            *((self.folder / name, place) for name, place in zip(edited, kept, strict=True)),
            *((self.path / name, self.folder / name) for name in (*files, layout.manifest)),
        ]
        previous.mkdir()
        _write_journal(self.folder, moves)
        for origin, destination in moves:
            origin.rename(destination)
        shutil.rmtree(self.folder / WORKSHOP / CACHE, ignore_errors=True)
        return kept

    def _old_files(self, new: Mapping[str, str], spare: Sequence[Path]) -> tuple[list[str], list[str]]:
        """The names that are the old manifest's own, and those in the way that a user wrote or changed."""
        manifest = self.layout.read_manifest(self.folder)
        old = manifest.get("files", {}) if manifest else {}
        replaced, edited = [self.layout.manifest] if manifest else [], []
        for name in self.layout.outputs:
            file = self.folder / name
            if (name not in old and name not in new) or not (file.exists() or file.is_symlink()):
                continue
            if is_among(file, spare):
                continue
            if (file.is_file() or file.is_dir()) and sha256(file, self.hashes) in (
                old.get(name),
                new.get(name),
            ):
                replaced.append(name)
            elif name in new:
                edited.append(name)
        return replaced, edited


def unused_name(file: Path) -> Path:
    """Where to keep `file` when its name is needed."""
    stem, dot, ending = file.name.partition(".")
    names = (file.with_name(f"{stem}.kept-{number}{dot}{ending}") for number in itertools.count(1))
    return next(name for name in names if not name.exists() and not name.is_symlink())


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    (folder / WORKSHOP).mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / WORKSHOP / LOCK, is_singleton=True)
    try:
        held = lock.acquire(timeout=QUIET_SECONDS)
    except Timeout:
        logging.getLogger("kgweld").warning("waiting for another job that is writing into %s.", folder)
        held = lock.acquire()
    with held:
        _tidy(folder)
        yield


def _recover(folder: Path) -> None:
    if (folder / WORKSHOP / "journal").exists():
        with reporting_os_errors(folder), _locked(folder):
            pass


def _write_journal(folder: Path, moves: Sequence[tuple[Path, Path]]) -> None:
    draft = folder / WORKSHOP / "journal.draft"
    draft.write_text(json.dumps([[str(end.relative_to(folder)) for end in move] for move in moves]))
    sync(draft)
    draft.replace(draft.with_name("journal"))


def _tidy(folder: Path) -> None:
    """Undo a swap whose last move was not made, then clear the workshop."""
    workshop = folder / WORKSHOP
    journal = workshop / "journal"
    moves = json.loads(journal.read_text()) if journal.exists() else []
    if moves and (folder / moves[-1][0]).exists():
        for move in reversed(moves):
            origin, destination = (folder / name for name in move)
            inside = all(
                end.parent.resolve().is_relative_to(folder.resolve()) for end in (origin, destination)
            )
            if inside and destination.exists() and not origin.exists():
                destination.rename(origin)
    for file in journal, journal.with_suffix(".draft"):
        file.unlink(missing_ok=True)
    for leftover in workshop / "draft", workshop / "previous":
        if leftover.exists():
            shutil.rmtree(leftover)
