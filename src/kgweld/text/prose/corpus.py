"""Texts as a stream of passages, so that a corpus of any size is read in bounded memory."""

import codecs
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import polars as pl

from kgweld.errors import InputError
from kgweld.formats import ReadOptions, read_table
from kgweld.formats.detection import suffix_of
from kgweld.formats.encodings import detect_encoding
from kgweld.formats.files import File, unix_lines
from kgweld.formats.nested.json_records import read_json_lines
from kgweld.formats.sources import SourceLike, files_in, name_sources
from kgweld.text.prose import markup

# A passage is a document, or the part of a long one that starts at `offset`.
# `order` is its place in the corpus.
PASSAGES = pl.Schema(
    {"source": pl.String, "document": pl.String, "offset": pl.Int64, "text": pl.String, "order": pl.Int64}
)
PASSAGE_CHARACTERS = 20_000
BATCH_CHARACTERS = 1_000_000
BLOCK_BYTES = 4 << 20

LINES = (".jsonl", ".ndjson")
PROSE = (".txt", ".text", *markup.BY_SUFFIX)
_TABLES = (".csv", ".tsv", ".parquet", ".xlsx", ".json")
_FORMS = 'Give plain text, Markdown, HTML, or JSON Lines such as {"id": "a", "text": "..."}.'
# Where to cut a long document, best first.
_CUTS = (rf"\n\s*\n|{markup.BREAK}", r"[.!?]\s+(?=\w\w)|[。！？]", r"\s")

Passage = tuple[str, int, str]


class Corpus:
    """Files, folders and frames of text. It can be read any number of times."""

    def __init__(
        self,
        texts: Sequence[SourceLike] | Mapping[str, SourceLike] | SourceLike,
        options: Mapping[str, ReadOptions] | None = None,
        *,
        skip_bad_rows: bool = False,
    ) -> None:
        self.files: list[tuple[str, File]] = []
        self._frames: list[tuple[str, pl.DataFrame]] = []
        named = name_sources(cast(Any, texts))
        self.sources = [source.name for source in named]
        for source in named:
            if isinstance(source.content, Path):
                own = (options or {}).get(source.name, ReadOptions())
                self.files += [
                    (source.name, File(path, own, skip_bad_rows)) for path in _paths(source.content)
                ]
            else:
                self._frames.append((source.name, read_table(source.content)))

    def batches(self) -> Iterator[pl.DataFrame]:
        rows, size = [], 0
        for order, row in enumerate(self._passages()):
            rows.append((*row, order))
            size += len(row[-1])
            if size >= BATCH_CHARACTERS:
                yield pl.DataFrame(rows, PASSAGES, orient="row")
                rows, size = [], 0
        if rows:
            yield pl.DataFrame(rows, PASSAGES, orient="row")

    def _passages(self) -> Iterator[tuple[str, str, int, str]]:
        namesakes = Counter(file.name for _, file in self.files)
        for source, file in self.files:
            file.skipped.clear()
            passages = _read(file, file.name if namesakes[file.name] == 1 else file.label)
            yield from ((source, *passage) for passage in _some(passages, file.label))
        for source, frame in self._frames:
            yield from ((source, *passage) for passage in _some(_of_table(frame, source), source))


def sample_of(batches: Iterable[pl.DataFrame], characters: int) -> tuple[pl.DataFrame, int, bool]:
    """Passages of about that size in all, chosen and ordered by their content alone.

    Also gives the number of batches, and whether the sample is the whole corpus.
    """
    kept, count, is_whole = PASSAGES.to_frame(), 0, True
    for batch in batches:
        both = pl.concat([kept, batch]).sort(pl.struct("text", "document", "offset").hash())
        kept = both.filter(pl.col("text").str.len_chars().cum_sum().shift(fill_value=0) < characters)
        count, is_whole = count + 1, is_whole and kept.height == both.height
    return kept, count, is_whole


def _paths(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place]
    paths = [p for p in files_in(place) if suffix_of(File(p)) in (*PROSE, *LINES) and p.stat().st_size]
    if not paths:
        raise InputError("this folder holds no text.", file=place, remedy=_FORMS)
    return paths


def _some(passages: Iterator[Passage], place: str) -> Iterator[Passage]:
    worded = (passage for passage in passages if passage[-1].strip(f" \t\r\n{markup.FILLER}{markup.BREAK}"))
    if (first := next(worded, None)) is None:
        raise InputError(
            "has no text.", file=place, remedy="Give a file that has some, or leave this one out."
        )
    return itertools.chain([first], worded)


def _read(file: File, name: str) -> Iterator[Passage]:
    suffix = suffix_of(file)
    if suffix in _TABLES or (suffix in LINES and file.opening().startswith("[")):
        # The format "text" says what the rows are, and not how the table is stored.
        return _of_table(read_table(file.path, replace(file.options, format=None)), file.label)
    if suffix in LINES or (suffix not in PROSE and re.match(r'\{\s*"', file.opening())):
        return _of_lines(file, name)
    return _cut(name, map(markup.BY_SUFFIX.get(suffix, str), decoded(file)))


def decoded(file: File) -> Iterator[str]:
    """The file's characters, with line ends as they are, in blocks of whole lines."""
    blocks = file.blocks(BLOCK_BYTES, whole_lines=True)
    first = next(blocks, b"")
    encoding = file.options.encoding or detect_encoding(first)
    try:
        for index, text in enumerate(codecs.iterdecode(itertools.chain([first], blocks), encoding)):
            if "\0" in text or (not index and text.startswith("%PDF-")):
                raise file.error("is a binary file, not text.", _FORMS)
            yield text if index else text.removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise file.error(f"is not {encoding} text.", f"Save it as UTF-8. {_FORMS}") from None


def _of_lines(file: File, name: str) -> Iterator[Passage]:
    before = 0
    for block in map(unix_lines, decoded(file)):
        # The padding keeps the numbers of the lines.
        for item in read_json_lines(file, "\n" * before + block):
            fields = (
                {key.strip().lower(): value for key, value in item.items()} if isinstance(item, dict) else {}
            )
            line = getattr(item, "line", 0)
            if "text" in fields and isinstance(fields["text"], str | None):
                yield from _cut(_id_of(fields.get("id"), f"{name}:{line}"), [fields["text"] or ""])
            else:
                file.bad_row(line, 'this line has no "text" that is a string.', _FORMS, str(item))
        before += block.count("\n")


def _of_table(table: pl.DataFrame, name: str) -> Iterator[Passage]:
    columns = {column.strip().lower(): table[column] for column in table.columns}
    if "text" not in columns:
        raise InputError("has no column `text`.", file=name, remedy="Give the columns `id` and `text`.")
    ids = columns.get("id", itertools.repeat(None))
    for row, (id_, text) in enumerate(zip(ids, columns["text"], strict=False), 1):
        yield from _cut(_id_of(id_, f"{name}:{row}"), [text or ""])


def _id_of(given: Any, otherwise: str) -> str:
    return otherwise if given is None or given == "" else str(given)


def _cut(document: str, blocks: Iterable[str]) -> Iterator[Passage]:
    offset, rest = 0, ""
    for block in blocks:
        text, start = rest + block, 0
        while len(text) - start > PASSAGE_CHARACTERS:
            end = _cut_in(text, start + PASSAGE_CHARACTERS // 2, start + PASSAGE_CHARACTERS)
            yield document, offset + start, text[start:end]
            start = end
        offset, rest = offset + start, text[start:]
    yield document, offset, rest


def _cut_in(text: str, start: int, end: int) -> int:
    found = (re.compile(cut).search(text, start, end) for cut in _CUTS)
    return next((match.end() for match in found if match), end)
