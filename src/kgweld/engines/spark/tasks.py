"""What runs in an executor's Python: a task between Arrow batches, with users' errors sent home."""

import io
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark import AccumulatorParam

from kgweld.engines.parted import BLOCKS, PART, BatchTask, Maker, Task
from kgweld.engines.spark.arrow import Bundle, from_arrow
from kgweld.engines.spark.failures import SHARED
from kgweld.errors import InputError, KgweldError

Batches = Iterator[pa.RecordBatch]
# Numbered pieces of work, each of which gives lists of frames.
Work = Callable[[Batches], Iterator[tuple[int, Callable[[], Iterable[Sequence[pl.DataFrame]]]]]]
LINES = pl.Schema({PART: pl.Int32, "piece": pl.Int32, "text": pl.String})
PIECE_BYTES = 1 << 20
# A block's number has the place of its split in the file above this many bits.
_BLOCK_BITS = 20

Failure = tuple[int, bytes] | None


class FirstFailure(AccumulatorParam[Failure]):
    """Keeps the error of the earliest part. Raised there, it would be tried again and lose its class."""

    def zero(self, value: Failure) -> Failure:
        return None

    def addInPlace(self, value1: Failure, value2: Failure) -> Failure:
        return min(filter(None, [value1, value2]), default=None)


def guarded(work: Work, outputs: Bundle, failures: Any, sign: Path | None) -> Callable[[Batches], Batches]:
    """`sign` is a file that the driver has written where the task's rows will go."""

    def run(batches: Batches) -> Batches:
        has_failed = False
        for number, piece in work(batches):
            try:
                _check_shared(sign)
                for frames in () if has_failed else piece():
                    yield from outputs.packed(frames)
            except KgweldError as error:
                has_failed = True
                failures.add((number, pickle.dumps(error)))

    return run


def _check_shared(sign: Path | None) -> None:
    """On a disk of its own, an executor's rows would be lost without a word from Spark."""
    if sign and not sign.exists():
        raise InputError("an executor does not share this folder.", file=sign.parent, remedy=SHARED)


def on_parts(task: Task, inputs: Bundle) -> Work:
    """The rows come in the order of their PART, which is their last column."""
    types = pl.Schema({**inputs.types, PART: pl.Int32()})

    def work(batches: Batches) -> Iterator[Any]:
        frames = (from_arrow(batch, types) for batch in batches)
        pieces = (piece for frame in frames for piece in frame.partition_by(PART))
        for part, own in groupby(pieces, key=lambda piece: int(piece[PART][0])):
            rows = [pl.concat(each, rechunk=True) for each in zip(*map(inputs.unpacked, own), strict=True)]
            yield part, lambda part=part, rows=rows: [task(part, *rows)]

    return work


def on_batches(task: BatchTask, types: pl.Schema) -> Work:
    return lambda batches: ((0, lambda b=b: [[task(from_arrow(b, types))]]) for b in batches)


def on_numbers(task: Maker) -> Work:
    return lambda batches: ((n, lambda n=n: task(n)) for b in batches for n in b.column(0).to_pylist())


def in_pieces(task: Callable[..., bytes]) -> Task:
    """Spark ends each row of a text file with a line break, so the text is cut at some of its own."""

    def pieces(part: int, *frames: pl.DataFrame) -> list[pl.DataFrame]:
        stream, texts = io.BytesIO(task(part, *frames)), []
        while text := stream.read(PIECE_BYTES):
            texts.append(
                (text if text.endswith(b"\n") else text + stream.readline()).removesuffix(b"\n").decode()
            )
        return [pl.DataFrame({PART: [part] * len(texts), "piece": range(len(texts)), "text": texts}, LINES)]

    return pieces


def as_blocks(unit: str, types: pl.Schema) -> Work:
    """Rows of a file's number, its split's start, and then a line, the file, or Parquet's columns.

    Those get their `types` back, as Spark knows no time zones, nanoseconds or durations in Parquet.
    """
    flat = {name: dtype for name, dtype in types.items() if not dtype.is_nested() and dtype != pl.Null}

    def blocks(batches: Batches) -> Iterator[list[pl.DataFrame]]:
        for count, batch in enumerate(batches):
            rows = pl.DataFrame(batch)
            places = rows.columns[:2]
            for (file, start), own in rows.partition_by(places, as_dict=True, include_key=False).items():
                if unit == "rows":
                    own.columns = types.names()
                    own.cast(pl.Schema(flat)).write_ipc_stream(stream := io.BytesIO())
                    data = stream.getvalue()
                else:
                    data = b"\n".join(own.to_series().to_list()) + b"\n" * (unit == "lines")
                yield [pl.DataFrame([(file, (start << _BLOCK_BITS) + count, data)], BLOCKS, orient="row")]

    return lambda batches: iter([(0, lambda: blocks(batches))])
