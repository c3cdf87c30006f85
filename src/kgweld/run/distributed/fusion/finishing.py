"""From the parts in the draft to a run folder."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl

from kgweld.conflicts.reasons import KINDS
from kgweld.engines.storage import LocalStorage
from kgweld.run.distributed.fusion.shares import SCRATCH
from kgweld.run.export.tables import write_parquet
from kgweld.run.folder import layout
from kgweld.run.folder.drafts import LOCK, Draft
from kgweld.run.folder.partitions import files_of, join_files, scan_facts, scan_files
from kgweld.run.folder.state import NOTES, pack
from kgweld.run.identity import changes
from kgweld.run.update.memory import OBSTACLE

BATCH = 20_000
# These files have their rows by kind, and only then by entity.
_BY_KIND = {
    layout.CONFLICTS: ("kind", list(KINDS.categories)),
    layout.CHANGES: ("change", list(changes.KINDS)),
}


@contextmanager
def drafting(folder: Path) -> Iterator[Draft]:
    """A draft with a scratch folder. It comes before the work, so a first run that fails takes it back."""
    made = [each for each in (folder / layout.WORKSHOP, folder, *folder.parents) if not each.exists()]
    try:
        with layout.drafting(folder) as draft:
            (draft.path / SCRATCH).mkdir()
            yield draft
    except BaseException:
        with suppress(OSError):
            if made and [each.name for each in made[0].iterdir()] == [LOCK]:
                (made[0] / LOCK).unlink()
            for each in made:
                each.rmdir()
        raise


def finish_parts(draft: Path, *, has_redirects: bool) -> None:
    """Leave only what belongs to the run. A task that died may have left a hidden draft."""
    shutil.rmtree(draft / SCRATCH)
    if not has_redirects:
        shutil.rmtree(draft / layout.REDIRECTS, ignore_errors=True)
    for leftover in list(draft.rglob(".*")):
        LocalStorage().remove(str(leftover))
    (draft / layout.STATE / NOTES).write_text(json.dumps({OBSTACLE: "the last run worked in parts"}))


def join_parts(draft: Path, lines: Sequence[int]) -> None:
    """Turn each folder of parts into the one file that a whole run has, reading a part at a time."""
    for folder in sorted(filter(Path.is_dir, draft.iterdir())):
        joined, files = folder.with_name("joined"), files_of(folder, len(lines))
        if folder.name == layout.STATE:
            pack(folder, joined)
        elif folder.name in _BY_KIND:
            _join_by_kind(files, joined, *_BY_KIND[folder.name])
        elif folder.suffix == ".parquet":
            scans = (
                list(scan_facts(draft, lines))
                if folder.name == layout.FACTS
                else [scan_files([f]) for f in files]
            )
            write_parquet(_batches(scans), joined, BATCH)
        else:
            join_files(files, joined)
        shutil.rmtree(folder)
        joined.rename(folder)


def _batches(scans: Sequence[pl.LazyFrame]) -> Iterator[pl.DataFrame]:
    yield scans[0].clear().collect()
    for scan in scans:
        yield from scan.collect().iter_slices(BATCH)


def _join_by_kind(files: Sequence[Path], joined: Path, column: str, kinds: Sequence[str]) -> None:
    with joined.open("wb") as target:
        scan_files(files[:1]).clear().collect().write_csv(target)
        for kind in kinds:
            for file in files:
                scan_files([file]).filter(pl.col(column) == kind).collect().write_csv(
                    target, include_header=False
                )
