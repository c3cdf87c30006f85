"""Rows on their way to disk: sorted into parts, or gathered into a table."""

import io
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from kgweld.engines.parted import SMALL_BYTES
from kgweld.engines.storage import part_file


class Spool:
    """The rows of one table by their part, in a file that goes when it is closed."""

    def __init__(self, batches: Iterable[pl.DataFrame], types: pl.Schema, by: str, folder: str) -> None:
        self._empty = types.to_frame().drop(by)
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (see `close`)
        self.places = defaultdict[int, list[tuple[int, int]]](list)
        for batch in batches:
            for (part,), rows in batch.partition_by(by, as_dict=True, include_key=False).items():
                rows.write_ipc_stream(packed := io.BytesIO(), compression="lz4")
                self.places[part].append((self._file.tell(), self._file.write(packed.getbuffer())))

    def rows(self, part: int) -> pl.DataFrame:
        frames = [self._empty]
        for start, size in self.places.get(part, ()):
            self._file.seek(start)
            frames.append(pl.read_ipc_stream(self._file.read(size)))
        return pl.concat(frames, rechunk=True)

    def close(self) -> None:
        self._file.close()


class Heap:
    """Gathers a table: in memory while it is small, and in the files of a folder from then on."""

    def __init__(self, folder: str, types: pl.Schema, small_rows: int) -> None:
        self.folder, self.types, self._small_rows = folder, types, small_rows
        self.rows = self._files = self._bytes = 0
        self._waiting = [types.to_frame()]

    def add(self, rows: pl.DataFrame) -> None:
        self._waiting.append(rows)
        self.rows += rows.height
        self._bytes += int(rows.estimated_size())
        if self._bytes > SMALL_BYTES:
            self._flush()

    def close(self) -> pl.DataFrame | None:
        """The table, if it is small."""
        if not self._files and self.rows <= self._small_rows:
            return pl.concat(self._waiting, rechunk=True)
        if self._waiting:
            self._flush()
        return None

    def _flush(self) -> None:
        Path(self.folder).mkdir(exist_ok=True)
        rows = pl.concat(self._waiting)
        rows.write_parquet(
            part_file(self.folder, self._files, ".parquet"),
            compression="lz4",
            row_group_size=max(1, rows.height * SMALL_BYTES // max(self._bytes, SMALL_BYTES)),
        )
        self._waiting, self._files, self._bytes = [], self._files + 1, 0
