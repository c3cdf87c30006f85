"""An output that is made in parts, and is whole or absent, on any file system of an engine."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from kgweld.engines import PART, PartEngine, Table
from kgweld.errors import InputError
from kgweld.run.folder.output import (
    PathLike,
    check_output,
    input_paths,
    is_among,
    refuse_inside_source,
    replacing,
    reporting_os_errors,
)
from kgweld.run.folder.partitions import join_files

_OURS = re.compile(r"part-\d{5,}\.\w+|\.part-.*\.crc")


def check_target(engine: PartEngine, output: PathLike, *inputs: object) -> None:
    """Check the output of `write_lines`."""
    check_folder(engine, output, *inputs) if engine.name == "spark" else check_output(output, *inputs)


def write_lines(
    engine: PartEngine, task: Callable[..., bytes], tables: Sequence[Table], output: PathLike, suffix: str
) -> None:
    """Write the text that a task makes of each part: on Spark as a folder of files, and else as one file."""
    # A table without rows still has its header.
    tables = [engine.load(pl.DataFrame({PART: [0]})), *tables]

    def text(part: int, _: pl.DataFrame, *frames: pl.DataFrame) -> bytes:
        return task(part, *frames)

    if engine.name == "spark":
        with published(engine, output) as folder:
            engine.write_text(text, tables, folder, suffix)
        return
    with replacing(output) as path, tempfile.TemporaryDirectory(dir=engine.scratch) as folder:
        engine.write_text(text, tables, folder, suffix)
        join_files(sorted(Path(folder).iterdir(), key=lambda file: (len(file.name), file.name)), path)


def written_files(engine: PartEngine, output: PathLike) -> list[Path] | None:
    """The files of such an output, if this process can open them."""
    if (path := engine.storage.local(os.fspath(output))) is None:
        return None
    return sorted(path.absolute().glob("part-*")) if path.is_dir() else [path.absolute()]


def check_folder(engine: PartEngine, output: PathLike, *inputs: object) -> None:
    """Refuse, before any work is done, an output that would replace an input or anything but an output."""
    path, storage = os.fspath(output).rstrip("/"), engine.storage
    if (local := storage.local(path)) is not None:
        sources = input_paths(*inputs)
        if is_among(local, sources) or any(
            each.resolve().is_relative_to(local.resolve()) for each in sources
        ):
            raise InputError("the output would replace an input.", file=path, remedy="Choose another name.")
        refuse_inside_source(local, sources)
        if local.exists() and not (local.is_dir() or local.is_file()):
            raise InputError("work in parts writes a folder of files.", file=path, remedy="Name a folder.")
    elif any(f"{a}/".startswith(f"{b}/") for url in _urls(*inputs) for a, b in ((url, path), (path, url))):
        raise InputError("the output and an input would overlap.", file=path, remedy="Choose another name.")
    with reporting_os_errors(Path(path)):
        names = [file.rpartition("/")[2] for file in storage.files(path)] if storage.is_folder(path) else []
    if strangers := [name for name in names if not _OURS.fullmatch(name)]:
        raise InputError(
            f"this folder holds {strangers[0]}, and the output would replace it all.",
            file=path,
            remedy="Choose another name.",
        )


def _urls(*inputs: object) -> Iterator[str]:
    for given in inputs:
        if isinstance(given, dict | list | tuple):
            yield from _urls(*(given.values() if isinstance(given, dict) else given))
        elif isinstance(given, str):
            yield re.sub(r"^[^/=]+=", "", given).rstrip("/")


@contextmanager
def published(engine: PartEngine, output: PathLike) -> Iterator[str]:
    """Yield a folder to fill. It becomes `output` when the block ends well, and is removed otherwise."""
    storage, path = engine.storage, os.fspath(output).rstrip("/")
    path = path if (local := storage.local(path)) is None else str(local.resolve())
    parent, slash, name = path.rpartition("/")
    old = f"{parent}{slash}.{name}.previous"

    def settle() -> None:
        """The last output gets its name back unless a new one has it, also after a job that was killed."""
        if storage.exists(old):
            storage.remove(old) if storage.exists(path) else storage.move(old, path)

    with reporting_os_errors(Path(output)), storage.temporary(parent or slash or ".") as draft:
        settle()
        yield draft
        try:
            if storage.exists(path):
                storage.move(path, old)
            storage.move(draft, path)
        finally:
            settle()
