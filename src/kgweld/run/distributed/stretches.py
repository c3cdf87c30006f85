"""Blocks gathered into parts: stretches of files that start and end with a row, and know their first line."""

import codecs
import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from kgweld.engines import PART, PartEngine, Table
from kgweld.engines.parted import Types
from kgweld.formats.encodings import detect_encoding, is_utf8
from kgweld.formats.files import File
from kgweld.formats.tables import frames
from kgweld.formats.tables.dialects import Dialect
from kgweld.run.distributed.blocks import BYTES_PER_ROW, anywhere, read_blocks
from kgweld.run.distributed.listing import Listed

MAX_LINES = 2**31 - 1
# Of each part. A file that is all faults must not fill the driver.
MAX_SKIPPED, MAX_NOTES = 1000, 20
ACCOUNTS = {PART: pl.Int32, "account": pl.Binary}
_SURVEY: Types = {
    "file": pl.Int32,
    "block": pl.Int64,
    "bytes": pl.Int64,
    "lines": pl.Int64,
    "encoding": pl.String,
    # Whether it ends inside quotes if it starts outside them, and if it starts inside.
    "opens": pl.Boolean,
    "stays_open": pl.Boolean,
    # In that second case, the lines up to the end of the row, unless that goes on.
    "rest": pl.Int64,
    "names": pl.List(pl.String),
    "plain": pl.List(pl.Boolean),
    "is_nested": pl.Boolean,
}
_CUTS = {PART: pl.Int32, "file": pl.Int32, **dict.fromkeys(["block", "start", "stop", "offset"], pl.Int64)}


@dataclass(frozen=True)
class Stretches:
    """`table` has the blocks of each PART, which `of` makes into stretches. `survey` has a row a block."""

    table: Table
    survey: pl.DataFrame
    parts: int
    of: Callable[[int, pl.DataFrame], Iterator[tuple[int, File, list[bytes]]]]


def cut(
    engine: PartEngine, source: Listed, first: int, dialects: Sequence[Dialect] = (), width: int = 1
) -> Stretches:
    """Parts from number `first` on. CSV files have `dialects`, and a row of this many cells."""
    blocks, files = read_blocks(engine, source), [anywhere(file) for file in source.files]

    def surveyed(rows: pl.DataFrame) -> pl.DataFrame:
        found = [
            {"file": n, "block": block, **_survey(data, files[n], dialects[n] if dialects else None)}
            for n, block, data in rows.iter_rows()
        ]
        return pl.DataFrame(found, _SURVEY)

    survey = engine.collect(engine.each_batch(surveyed, blocks, _SURVEY)).sort("file", "block")
    for (number,), own in survey.partition_by("file", as_dict=True).items():
        _settle(own, source.files[number], files[number])
    cuts = pl.DataFrame(list(_cuts(engine, survey, first, width)), _CUTS, orient="row")
    last = dict(cuts.group_by("file").agg(pl.col(PART).max()).iter_rows())

    def of(part: int, rows: pl.DataFrame) -> Iterator[tuple[int, File, list[bytes]]]:
        for (number,), own in rows.sort("file", "block", "start").partition_by("file", as_dict=True).items():
            place = {"offset": own["offset"][0], "is_last": last[number] == part}
            file = replace(anywhere(files[number]), is_stretch=True, **place)
            spans = own["data", "start", "stop"].iter_rows()
            yield number, file, [_part_of(data, start, stop, file) for data, start, stop in spans]

    table = blocks.join(engine.load(cuts), on=["file", "block"])
    return Stretches(table, survey, max(last.values(), default=first - 1) + 1 - first, of)


def _survey(data: bytes, file: File, dialect: Dialect | None) -> dict[str, Any]:
    if file.options.format == "parquet":
        rows = pl.read_ipc_stream(data)
        about = {"names": rows.columns, "plain": list(map(frames.is_plain, rows))}
        return {"bytes": len(data), "lines": rows.height, "is_nested": frames.is_nested(rows), **about}
    data = _unix(data, file)
    encoding = None if file.options.encoding or is_utf8(data) else detect_encoding(data)
    found = {"bytes": len(data), "lines": data.count(b"\n"), "encoding": encoding}
    if dialect is None or not dialect.quote:
        return found
    text = pl.Series([data.decode(file.options.encoding or encoding or "utf-8", "replace")])
    inside, row = dialect.quote + text, dialect.any_row()
    opens, stays_open = (not each.str.contains(rf"\A(?:{row})*\z").item() for each in (text, inside))
    rest = inside.str.extract(rf"\A({row})").str.count_matches("\n").item()
    return {**found, "opens": opens, "stays_open": stays_open, "rest": rest}


def _unix(data: bytes, file: File) -> bytes:
    """As `File.text` does it. In N-Triples, a lone return ends no line."""
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if file.options.format == "csv" else data
    return data if data.endswith(b"\n") else data + b"\n"


def _settle(blocks: pl.DataFrame, *accounts: File) -> None:
    """What only all the blocks of a file can tell."""
    if blocks["lines"].sum() > MAX_LINES:
        raise accounts[0].error(f"has more than {MAX_LINES:,} lines.", "Split it into a folder of files.")
    guesses = Counter(blocks["encoding"].drop_nulls()).most_common(1)
    for file in accounts:
        if not file.options.encoding and (guesses or file.options.format == "csv"):
            file.infer(encoding=guesses[0][0].lower() if guesses else "utf-8")


def _cuts(
    engine: PartEngine, survey: pl.DataFrame, part: int, width: int
) -> Iterator[tuple[int | None, ...]]:
    """Rows of _CUTS: the lines from `start` to `stop` of a block, or to its end, go to a part."""
    cells = pl.col("lines") * pl.col("names").list.len().fill_null(width)
    survey = survey.with_columns(weight=pl.max_horizontal(cells, pl.col("bytes") // BYTES_PER_ROW))
    total = int(survey["weight"].sum())
    share, load, offset, is_open, previous = total / engine.parts_for(total), 0.0, 0, False, None
    for block in survey.iter_rows(named=True):
        place = block["file"], block["block"]
        if block["file"] != previous:
            previous, offset, is_open = block["file"], 0, False
        # A block that starts inside quotes first finishes the row of the part before.
        start = block["rest"] if is_open else 0
        if load >= share and start is not None and start < block["lines"]:
            if start:
                yield part, *place, 0, start, offset
            part, load = part + 1, min(load - share, share / 2)
        else:
            start = 0
        yield part, *place, start, None, offset + start
        load, offset = load + block["weight"], offset + block["lines"]
        is_open = bool(block["stays_open" if is_open else "opens"])


def _part_of(data: bytes, start: int, stop: int | None, file: File) -> bytes:
    if file.options.format == "parquet":
        return data
    data = _unix(data, file)
    if stop:
        return data[: len(data) - len(data.split(b"\n", stop)[-1])]
    return data.split(b"\n", start)[-1].removeprefix(codecs.BOM_UTF8 * (not file.offset))


def account(
    part: int, number: int, file: File, statements: int = 0, names: Sequence[str] = ()
) -> pl.DataFrame:
    """A row of ACCOUNTS: what a task found in its stretch of a file."""
    more = len(file.skipped) - MAX_SKIPPED
    notes = file.notes + [f"{more:,} more rows from line {file.offset + 1} on were set aside."] * (more > 0)
    found = number, notes, sorted(file.skipped)[:MAX_SKIPPED], statements, list(names)
    return pl.DataFrame([(part, pickle.dumps(found))], ACCOUNTS, orient="row")


def gather(engine: PartEngine, accounts: Table, files: Sequence[File]) -> tuple[list[int], list[list[str]]]:
    """Enter the tasks' accounts in the files' own. Returns each file's statements, and its columns."""
    counts, names = [0] * len(files), [list[str]() for _ in files]
    for packed in engine.collect(accounts).sort(PART)["account"]:
        number, notes, skipped, statements, columns = pickle.loads(packed)
        file = files[number]
        file.notes = list(dict.fromkeys([*file.notes, *notes]))[:MAX_NOTES]
        file.skipped += skipped
        counts[number] += statements
        names[number] = names[number] or columns
    return counts, names
