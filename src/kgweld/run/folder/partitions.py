"""A run's tables as they lie in its folder: each one file, or a folder of that name with a file per part.

A part is a range of entity ids. Ids are hashes, so the parts are about equal, and an id shows its part.
"""

import shutil
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import polars as pl

from kgweld.run.folder.layout import FACTS

# An id's place is the number that this many of its digits spell.
PLACE_DIGITS = 10
PLACES: int = 16**PLACE_DIGITS
_MOST_INT32 = 2**31 - 1


def place_of(entity: pl.Expr) -> pl.Expr:
    """Null for what is no entity's id."""
    digits = entity.str.slice(1, PLACE_DIGITS).str.pad_end(PLACE_DIGITS, "0")
    return digits.str.to_integer(base=16, strict=False)


def width_of(parts: int) -> int:
    """How many places a part has."""
    return -(-PLACES // parts)


def part_path(table: Path, part: int) -> Path:
    return table / f"part-{part:05}{table.suffix}"


def files_of(table: Path, parts: int | None) -> list[Path]:
    """A part that is missing is listed too, so that it is not passed over in silence."""
    return [table] if parts is None else [part_path(table, part) for part in range(parts)]


def files_about(table: Path, parts: int | None, entities: Collection[str]) -> list[Path]:
    """Only the files that can hold the rows of these entities."""
    places = pl.select(place_of(pl.lit(pl.Series(list(entities), dtype=pl.String)))).to_series()
    if parts is None or places.has_nulls():
        return files_of(table, parts)
    return [part_path(table, part) for part in (places // width_of(parts)).unique().sort().to_list() or [0]]


def scan_files(files: Sequence[Path]) -> pl.LazyFrame:
    """The cells of a CSV file are all text."""
    if files[0].suffix == ".parquet":
        return pl.scan_parquet(list(files), glob=False, hive_partitioning=False)
    return pl.scan_csv(list(files), infer_schema=False, glob=False)


def scan_facts(folder: Path, lines: Sequence[int]) -> Iterator[pl.LazyFrame]:
    """Each part, with `graph_line` counted through all parts of the graph, which have so many `lines`."""
    dtype = pl.Int32 if sum(lines) <= _MOST_INT32 else pl.Int64
    for file, before in zip(files_of(folder / FACTS, len(lines)), accumulate(lines, initial=0), strict=False):
        yield scan_files([file]).with_columns(pl.col("graph_line").cast(dtype) + before)


def join_files(files: Sequence[Path], joined: Path) -> None:
    """Parts of lines as one file. A CSV file keeps the first header only."""
    with joined.open("wb") as target:
        for number, file in enumerate(files):
            with file.open("rb") as part:
                header = part.readline() if number and file.suffix == ".csv" else b""
                while header.count(b'"') % 2:
                    header += part.readline()
                shutil.copyfileobj(part, target)
