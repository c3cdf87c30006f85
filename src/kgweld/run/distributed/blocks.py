"""Files as blocks of whole lines or rows, read by the engine's tasks."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from kgweld.engines import PartEngine, Table
from kgweld.engines.parted import BLOCKS
from kgweld.formats.files import BLOCK_BYTES, COMPRESSIONS, MAX_LINE_BYTES, File
from kgweld.formats.tables.frames import parquet_errors
from kgweld.run.distributed.listing import Listed

# A row of a part stands for this many bytes of a file, and a part is made of this many blocks.
BYTES_PER_ROW, BLOCKS_PER_PART = 100, 25
# What a compressed file, or Parquet, is taken to grow by.
UNPACKING = 8
# A file, with the first and the last of its bytes or rows, or with none if it must be read from its start.
Stretch = tuple[int, int, int | None]


def block_bytes(engine: PartEngine) -> int:
    return min(BLOCK_BYTES, engine.part_rows * BYTES_PER_ROW // BLOCKS_PER_PART)


def is_packed(file: File) -> bool:
    return file.name != file.path.name or file.path.suffix.lower() in COMPRESSIONS


def unpacked_size(source: Listed) -> int:
    grows = (is_packed(file) or file.options.format in ("parquet", "excel") for file in source.files)
    return sum(size * (UNPACKING if packed else 1) for size, packed in zip(source.sizes, grows, strict=True))


def read_blocks(engine: PartEngine, source: Listed) -> Table:
    """BLOCKS of a source's files, which are all text or all Parquet. Parquet's rows come as Arrow."""
    is_parquet = source.files[0].options.format == "parquet"
    if source.reader.url:
        return engine.read_remote([file.label for file in source.files], "rows" if is_parquet else "lines")
    files, size = [anywhere(file) for file in source.files], block_bytes(engine)
    count = engine.parts_for(unpacked_size(source) // BYTES_PER_ROW)
    stretches = list(_stretches(source, -(-sum(source.sizes) // count)))
    count = min(count, len(stretches))

    def read(task: int) -> Iterator[list[pl.DataFrame]]:
        for number, start, stop in stretches[task::count]:
            file = files[number]
            found = _rows(file, start, stop, size) if is_parquet else _lines(file, start, stop, size)
            yield from ([pl.DataFrame([(number, *block)], BLOCKS, orient="row")] for block in found)

    return engine.each_task(read, count, [BLOCKS])[0]


def anywhere(file: File) -> File:
    """A fresh account of a file, for a task that may have another working folder."""
    return replace(file, path=Path(file.path).absolute(), notes=[], skipped=[])


def _stretches(source: Listed, size: int) -> Iterator[Stretch]:
    for number, (file, whole) in enumerate(zip(source.files, source.sizes, strict=True)):
        if is_packed(file):
            yield number, 0, None
            continue
        count = -(-whole // size)
        if file.options.format == "parquet":
            with parquet_errors(file):
                whole = pl.scan_parquet(file.path, glob=False).select(pl.len()).collect().item()
        yield from ((number, whole * each // count, whole * (each + 1) // count) for each in range(count))


def _lines(file: File, start: int, stop: int | None, size: int) -> Iterator[tuple[int, bytes]]:
    """The lines that start within a stretch."""
    if stop is None:
        yield from enumerate(file.blocks(size, whole_lines=True))
        return
    try:
        with file.path.open("rb") as stream:
            if start:
                stream.seek(start - 1)
                stream.readline(MAX_LINE_BYTES)
            while (place := stream.tell()) < stop and (block := stream.read(min(size, stop - place))):
                yield place, block if block.endswith(b"\n") else block + stream.readline(MAX_LINE_BYTES)
    except OSError as error:
        remedy = "Check that it is readable, on Spark by every executor."
        raise file.error(f"cannot be read: {error.strerror}.", remedy) from None


def _rows(file: File, start: int, stop: int | None, size: int) -> Iterator[tuple[int, bytes]]:
    with parquet_errors(file):
        scan = pl.scan_parquet(io.BytesIO(file.content()) if stop is None else file.path, glob=False)
        rows = max(1, size // (10 * len(scan.collect_schema())))
        for batch in scan.slice(start, stop and stop - start).collect_batches(chunk_size=rows):
            batch.write_ipc_stream(stream := io.BytesIO())
            yield start, stream.getvalue()
            start += batch.height
