"""A table of any size, in one file or in many with the same columns, as rows of text on an engine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from kgweld.engines import PART, PartEngine, Table
from kgweld.formats import LINE
from kgweld.formats.files import File, unix_lines
from kgweld.formats.tables import frames
from kgweld.formats.tables.delimited import END_OF_FILE, find_shape, read_rows
from kgweld.formats.tables.dialects import Dialect
from kgweld.formats.tables.grids import field_names
from kgweld.formats.tables.headers import Layout
from kgweld.run.distributed.listing import HEAD_BYTES, Listed
from kgweld.run.distributed.stretches import ACCOUNTS, account, cut, gather

PLACE = ["file", "line"]


class UnsplittableError(Exception):
    """Only a reader that sees all of this source can read it. The message says why."""


@dataclass(frozen=True)
class Rows:
    """`table` has PART, `file`, `line`, and a field for each of `names`."""

    table: Table
    names: list[str]
    parts: int

    def field(self, name: str) -> str:
        return field_names(len(self.names))[self.names.index(name)]


def named(rows: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Rows of one file, as the readers give a table."""
    table = rows.sort("line").select(*field_names(len(names)), "line")
    table.columns = [*names, LINE]
    return table


def head_of(file: File) -> bytes:
    """The first whole lines of a file, which must be one that can be cut at its line breaks."""
    head = next(file.blocks(HEAD_BYTES), b"")
    if b"\0" in head or (file.options.encoding or "").lower().replace("-", "").startswith(("utf16", "utf32")):
        raise UnsplittableError("is in UTF-16 or UTF-32")
    if head.startswith(b"```") or (len(head) == HEAD_BYTES and b"\n" not in head):
        raise UnsplittableError("does not start with plain lines")
    return head[: head.rindex(b"\n") + 1] if len(head) == HEAD_BYTES else head


def read_rows_in_parts(engine: PartEngine, source: Listed, first: int = 0) -> Rows:
    """The files must be all CSV or all Parquet. Their accounts are brought up to date."""
    shapes = [_shape(file) for file in source.files if file.options.format == "csv"]
    if len({tuple(layout.names) for _, layout in shapes}) > 1:
        raise UnsplittableError("holds tables with different columns")
    width = len(shapes[0][1].names) if shapes else 0
    stretches = cut(engine, source, first, [dialect for dialect, _ in shapes], width)
    plain = {} if shapes else _plain_columns(stretches.survey)
    fields, of = field_names(width or max(map(len, plain.values()), default=0)), stretches.of
    types = {**dict.fromkeys([PART, *PLACE], pl.Int32), **dict.fromkeys(fields, pl.String)}

    def parse(part: int, blocks: pl.DataFrame) -> list[pl.DataFrame]:
        tables, accounts = [], []
        for number, file, pieces in of(part, blocks):
            if shapes:
                text = file.decode(b"".join(pieces)).removesuffix(END_OF_FILE + "\n")
                table = read_rows(text, *shapes[number], file)
            else:
                table = frames.as_text(pl.concat(map(pl.read_ipc_stream, pieces)), plain[number])
            accounts.append(account(part, number, file, names=table.columns[:-1]))
            table.columns = [*fields, "line"]
            tables.append(
                table.with_columns(pl.col("line") + file.offset, pl.lit(part).alias(PART), file=number)
            )
        return [pl.concat(tables), pl.concat(accounts)]

    table, accounts = engine.each_part(parse, [stretches.table], [types, ACCOUNTS])
    names = {tuple(own) for own in gather(engine, accounts, source.files)[1] if own}
    if len(names) != 1:
        raise UnsplittableError("holds tables with different columns")
    return Rows(table, list(names.pop()), stretches.parts)


def _shape(file: File) -> tuple[Dialect, Layout]:
    # Only all of the file settles its encoding.
    text = unix_lines(replace(file).decode(head_of(file)))
    return find_shape(text, file)


def _plain_columns(survey: pl.DataFrame) -> dict[int, list[bool]]:
    if survey["is_nested"].any():
        raise UnsplittableError("has nested columns")
    if survey["names"].n_unique() != 1:
        raise UnsplittableError("holds tables with different columns")
    return {
        number: list(map(all, zip(*own["plain"].to_list(), strict=True)))
        for (number,), own in survey.partition_by("file", as_dict=True).items()
    }
