"""Frames that a task leaves for a later task of its part, or for the driver, in their order and types."""

import io

import polars as pl

from kgweld.engines.parted import PART

SHELF = pl.Schema(
    {PART: pl.Int32, "owner": pl.Int32, "name": pl.String, "place": pl.Int32, "data": pl.Binary}
)
_PIECE_BYTES = 1 << 20


def shelved(part: int, **frames: pl.DataFrame) -> pl.DataFrame:
    """Rows of SHELF."""
    rows = []
    for name, frame in frames.items():
        frame.write_ipc_stream(stream := io.BytesIO(), compression="lz4")
        stream.seek(0)
        pieces = iter(lambda: stream.read(_PIECE_BYTES), b"")
        rows += [(part, part, name, place, piece) for place, piece in enumerate(pieces)]
    return pl.DataFrame(rows, SHELF, orient="row")


def unshelved(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The frames by name. Those of several parts are put one after the other."""
    frames: dict[str, list[pl.DataFrame]] = {}
    for (name, _), own in rows.sort("owner", "place").partition_by("name", "owner", as_dict=True).items():
        frames.setdefault(name, []).append(pl.read_ipc_stream(b"".join(own["data"])))
    return {name: pl.concat(each, rechunk=True) for name, each in frames.items()}
