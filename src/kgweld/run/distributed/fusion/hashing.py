"""Hashing a run's files in tasks."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from kgweld.engines.parted import PART, PartEngine
from kgweld.run.folder.digests import sha256

TASKS_PER_SLOT = 4


def hash_files(engine: PartEngine, files: Sequence[Path]) -> dict[Path, str]:
    if not files:
        return {}
    paths = pl.DataFrame({"path": [str(file.absolute()) for file in files]})
    paths = paths.with_columns((pl.int_range(pl.len()) % (engine.slots * TASKS_PER_SLOT)).alias(PART))
    [hashed] = engine.each_part(_hashed, [engine.load(paths)], [{"path": pl.String, "hash": pl.String}])
    hashes = dict(engine.collect(hashed).iter_rows())
    return {file: hashes[str(file.absolute())] for file in files}


def _hashed(_: int, paths: pl.DataFrame) -> list[pl.DataFrame]:
    return [paths.with_columns(hash=pl.Series([sha256(Path(path)) for path in paths["path"]]))]
