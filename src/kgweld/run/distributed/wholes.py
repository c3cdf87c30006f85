"""The sources that are not cut: each is read by the local reader, in one task."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path

import narwhals as nw
import polars as pl

from kgweld.engines import PART, PartEngine, Table
from kgweld.engines.parted import Types, fitted
from kgweld.engines.storage import LocalStorage
from kgweld.errors import InputError
from kgweld.formats.databases.address import Address
from kgweld.formats.graph_pairs import Side
from kgweld.formats.reading import SourceReader
from kgweld.formats.sources import Named
from kgweld.graph.building import blank_homes
from kgweld.run.distributed.blocks import unpacked_size
from kgweld.run.distributed.dictionary import OWN_STATEMENTS, OWN_TERMS, own_tables
from kgweld.run.distributed.listing import Listed
from kgweld.run.distributed.stretches import ACCOUNTS
from kgweld.scratch import scratch_folder

# Reading takes about this many times a file's size in memory.
READING_GROWTH = 6
_OUTPUTS: list[Types] = [OWN_TERMS, OWN_STATEMENTS, ACCOUNTS]


@dataclass(frozen=True)
class Whole:
    """The source with this `number`, to be read as this `part`."""

    source: Listed
    number: int
    part: int


def check_fits(engine: PartEngine, source: Listed, why: str) -> None:
    content = source.reader.source.content
    if isinstance(content, Address) and not content.path and engine.name == "spark":
        remedy = "Export its tables as Parquet or CSV."
        raise InputError("a database server cannot be read on Spark.", file=str(content), remedy=remedy)
    if (needed := unpacked_size(source) * READING_GROWTH) > engine.memory:
        setting = "spark.kgweld.taskMemory" if engine.name == "spark" else "--memory-limit"
        raise InputError(
            f"this {why}, so one task must read all of it, which would take about {needed / 1e9:.1f} GB.",
            file=source.place,
            remedy=f"Give N-Triples, or a source for each table as CSV or Parquet; or raise {setting}.",
        )


def read_wholes(engine: PartEngine, wholes: Sequence[Whole]) -> Iterator[list[Table]]:
    """OWN_TERMS and OWN_STATEMENTS, and ACCOUNTS that each hold a `Source`."""
    on_disk = []
    for whole in wholes:
        reader, number, part = whole.source.reader, whole.number, whole.part
        if reader.url:
            yield _read_remote(engine, whole)
        elif isinstance(reader.source.content, Path | Side | Address):
            on_disk.append((reader, number, part))
        else:
            yield list(map(engine.load, _typed(_read(reader, number, part))))
    if on_disk:
        folder = Path.cwd()
        yield engine.each_task(lambda task: [_read_from(folder, *on_disk[task])], len(on_disk), _OUTPUTS)


def _read(reader: SourceReader, number: int, part: int) -> list[pl.DataFrame]:
    source, files = reader.read()
    parts = [(file, each) for file, own in enumerate(files) for each in own]
    report = pl.DataFrame([(part, pickle.dumps(source))], ACCOUNTS, orient="row")
    return [*own_tables(part, number, parts, blank_homes(file.path for file in source.files)), report]


def _typed(frames: list[pl.DataFrame]) -> list[pl.DataFrame]:
    return [fitted(frame, pl.Schema(types)) for frame, types in zip(frames, _OUTPUTS, strict=True)]


def _read_from(folder: Path, reader: SourceReader, number: int, part: int) -> list[pl.DataFrame]:
    """An executor has a working folder of its own, and the reports must name a path as the user did."""
    if not folder.is_dir() and not reader.source.place.is_absolute():
        remedy = "Give a path that every executor can read."
        raise InputError("an executor does not find this.", file=reader.source.place, remedy=remedy)
    with chdir(folder if folder.is_dir() else Path.cwd()):
        return _read(reader, number, part)


def _read_remote(engine: PartEngine, whole: Whole) -> list[Table]:
    reader, number, part = whole.source.reader, whole.number, whole.part
    return on_copy(
        engine,
        whole.source,
        lambda path: _read(replace(reader, source=Named(reader.source.name, path)), number, part),
        _OUTPUTS,
    )


def on_copy(
    engine: PartEngine,
    source: Listed,
    task: Callable[[Path], Sequence[pl.DataFrame]],
    outputs: Sequence[Types],
) -> list[Table]:
    """Run one task on a copy of a source that lies in another file system."""
    url, name = source.reader.url, source.reader.source.place.name
    paths = [path for path, size in engine.storage.files(url).items() if size]

    def run(_: int, files: pl.DataFrame) -> Sequence[pl.DataFrame]:
        with scratch_folder() as folder:
            for number, data in files["file", "data"].iter_rows():
                LocalStorage().write(f"{folder}/{name}{paths[number].removeprefix(url)}", data)
            return task(Path(folder, name))

    files = engine.read_remote(paths, "file").with_columns(nw.lit(0).alias(PART))
    return engine.each_part(run, [files], outputs)
