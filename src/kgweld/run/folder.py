"""Putting a run into its folder: all of it or none, and never at the cost of a user's file.

The folder itself is never renamed or removed, as it may be a mount, a shell's working directory, or hold
other files. A run is written to a hidden draft. The old run is then moved aside, its manifest first, and
the new one moved in, its manifest last. So files of two runs never lie together, and a manifest vouches
for a whole run. A swap that was cut short is undone, at once or by whoever opens the folder next.
"""

import hashlib
import itertools
import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from kgweld.errors import InputError
from kgweld.run.output import is_among, refuse_inside_source, reporting_os_errors, sync

FORMAT, FORMAT_VERSION = "kgweld-run", 1

GRAPH = "graph.nt"
ENTITIES = "entities.csv"
CLUSTERS = "clusters.csv"
FACTS = "facts.parquet"
CONFLICTS = "conflicts.csv"
MAPPINGS = "schema.sssom.tsv"
REPORT = "report.html"
PAIRS = "pairs.parquet"
EVIDENCE = "evidence.parquet"
SKIPPED = "skipped-rows.csv"
CONTRADICTIONS = "contradictions.csv"
INFERRED = "inferred.nt"
INFERRED_SOURCES = "inferred.csv"
CONFIG = "kgweld.toml"
# Takes the place of CONFIG when that is the very file that the run was given.
INFERRED_CONFIG = "kgweld.inferred.toml"
MANIFEST = "run.json"
RESULTS = (GRAPH, ENTITIES, CLUSTERS, FACTS, CONFLICTS, MAPPINGS, REPORT, PAIRS, EVIDENCE, SKIPPED)
OUTPUTS = (*RESULTS, CONTRADICTIONS, INFERRED, INFERRED_SOURCES, CONFIG, INFERRED_CONFIG)

WORKSHOP = ".kgweld"


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """The manifest of the run in `folder`, or None if there is no run."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None


def open_run(folder: Path) -> dict[str, Any]:
    """The manifest of a run that is to be read."""
    _recover(folder)
    manifest = read_manifest(folder)
    if manifest is None:
        raise InputError(
            "this is not a run folder.", file=folder, remedy="Give the folder that `kgweld fuse -o` wrote."
        )
    _refuse_newer(folder, manifest)
    return manifest


def check_folder(folder: Path, inputs: Sequence[Path]) -> None:
    """Refuse, before any work is done, a folder where writing a run would do harm."""
    refuse_inside_source(folder, inputs)
    for name in (*OUTPUTS, MANIFEST):
        if is_among(folder / name, inputs):
            raise InputError(
                "this input would be replaced by the run's own file of that name.",
                file=folder / name,
                remedy="Copy it under another name, or choose another output folder.",
            )
    with reporting_os_errors(folder):
        if (folder / WORKSHOP).is_dir():
            with _locked(folder):
                _refuse_foreign(folder)
        else:
            _refuse_foreign(folder)


class Draft:
    """A run being written. Write its files under `path`, then call `publish`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / WORKSHOP / "draft"

    def publish(self, manifest: Mapping[str, object], *, spare: Sequence[Path] = ()) -> list[Path]:
        """Swap the draft for the old run, leaving `spare` alone. Returns where users' files were moved."""
        files = {file.name: _sha256(file) for file in sorted(self.path.iterdir())}
        whole = {"format": FORMAT, "format_version": FORMAT_VERSION, **manifest, "files": files}
        (self.path / MANIFEST).write_text(json.dumps(whole, indent=2, ensure_ascii=False) + "\n", "utf-8")
        for file in self.path.iterdir():
            sync(file)
        replaced, edited = self._old_files(files, spare)
        previous = self.path.with_name("previous")
        kept = [unused_name(self.folder / name) for name in edited]
        # Journalled, so that undoing the swap also gives the user's files their names back.
        moves = [
            *((self.folder / name, previous / name) for name in replaced),
            *((self.folder / name, place) for name, place in zip(edited, kept, strict=True)),
            *((self.path / name, self.folder / name) for name in (*files, MANIFEST)),
        ]
        previous.mkdir()
        _write_journal(self.folder, moves)
        for origin, destination in moves:
            origin.rename(destination)
        return kept

    def _old_files(self, new: Mapping[str, str], spare: Sequence[Path]) -> tuple[list[str], list[str]]:
        """The names that are the old run's own, and those in the way that a user wrote or changed."""
        manifest = read_manifest(self.folder)
        old = manifest.get("files", {}) if manifest else {}
        replaced, edited = [MANIFEST] if manifest else [], []
        for name in OUTPUTS:
            file = self.folder / name
            if (name not in old and name not in new) or not (file.exists() or file.is_symlink()):
                continue
            if is_among(file, spare):
                continue
            if file.is_file() and _sha256(file) in (old.get(name), new.get(name)):
                replaced.append(name)
            elif name in new:
                edited.append(name)
        return replaced, edited


@contextmanager
def drafting(folder: Path) -> Iterator[Draft]:
    """Write a run into `folder`. Another run into the same folder waits its turn."""
    with reporting_os_errors(folder), _locked(folder):
        _refuse_foreign(folder)
        draft = Draft(folder)
        draft.path.mkdir()
        try:
            yield draft
        finally:
            _tidy(folder)


def unused_name(file: Path) -> Path:
    """Where to keep `file` when its name is needed."""
    stem, dot, ending = file.name.partition(".")
    names = (file.with_name(f"{stem}.kept-{number}{dot}{ending}") for number in itertools.count(1))
    return next(name for name in names if not name.exists() and not name.is_symlink())


def _refuse_foreign(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError("this is a file, and a run is a folder.", file=folder, remedy="Name a folder.")
    if manifest := read_manifest(folder):
        _refuse_newer(folder, manifest)
        return
    # A dry run leaves only settings behind.
    foreign = sorted(f.name for f in folder.iterdir() if not (f.match(".*") or f.match("kgweld*.toml")))
    if foreign:
        raise InputError(
            f"this folder is not a kgweld run, and holds other files, such as {foreign[0]}.",
            file=folder,
            remedy="Choose a new or empty folder.",
        )


def _refuse_newer(folder: Path, manifest: Mapping[str, Any]) -> None:
    if manifest.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"this run has format {manifest.get('format_version')}, and this kgweld knows {FORMAT_VERSION}.",
            file=folder,
            remedy="Use the kgweld that wrote it, or another folder.",
        )


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    (folder / WORKSHOP).mkdir(parents=True, exist_ok=True)
    with FileLock(folder / WORKSHOP / "lock"):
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
    if journal.exists() and (workshop / "draft" / MANIFEST).exists():
        for move in reversed(json.loads(journal.read_text())):
            origin, destination = (folder / name for name in move)
            inside = all(
                end.parent.resolve().is_relative_to(folder.resolve()) for end in (origin, destination)
            )
            if inside and destination.exists() and not origin.exists():
                destination.rename(origin)
    journal.unlink(missing_ok=True)
    for leftover in workshop / "draft", workshop / "previous":
        if leftover.exists():
            shutil.rmtree(leftover)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
