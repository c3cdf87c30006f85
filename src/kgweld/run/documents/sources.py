"""Which of a job's sources are prose. Whatever could be data stays data."""

import json
import logging
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgweld.errors import InputError
from kgweld.formats import ReadOptions
from kgweld.formats.detection import detect_format, is_data_file, is_documentation, suffix_of
from kgweld.formats.files import OPENING_BYTES, File
from kgweld.formats.sources import Named, files_in, name_sources
from kgweld.run.config.settings import Settings
from kgweld.run.stages.linking import Sources

if TYPE_CHECKING:
    from kgweld.text.prose.corpus import Corpus

MARKUP = (".md", ".markdown", ".html", ".htm", ".xhtml")
_LINES = (".jsonl", ".ndjson")
# What a document may have besides its text. With any other field, it is a record.
_ABOUT = {"id", "text", "title", "url", "date", "source", "author", "lang", "language", "meta", "metadata"}
_SENTENCE_END = r"""\w[)"'”’]?[.!?]["'”’)]?(?:\s|$)|[。！？]"""
_SAMPLE_LINES = 200
# Prose has no longer stretches than this, on average, between the ends of sentences.
_LONGEST_SENTENCE = 400
_FEWEST_WORDS = 3
# Tabs, pipes, a delimiter with no space after it or between quotes, a leading id, and aligned columns.
_SPLIT = r'\S\t+\S|\||\D[,;][^\s\d"”]|\d[,;][^\s\d]|",[^\s]|^"[^"]*"[,;] *"|^\d+[,;] |\w  +\w'
# So many lines may stand above a table's header, and this share of its rows are as wide as that.
_MOST_TITLES, _ALIKE = 3, 0.9

log = logging.getLogger("kgweld")


def set_texts_aside(sources: Sources, settings: Settings) -> tuple[Sources, Settings, "Corpus | None"]:
    """The other sources, the settings for them, and the texts if there are any."""
    named = name_sources(sources)
    texts = {source.name: source.content for source in named if _is_text(source, settings)}
    doubtful = [name for name, place in texts.items() if not _format(name, settings) and _has_lines(place)]
    if len(texts) == len(named):
        if not doubtful:
            raise InputError(
                "this is text, and there is no graph or table to link it to.",
                file=next(iter(texts.values())),
                remedy='Add a source with records, or an ontology. If this is a table, set `format = "csv"`.',
            )
        # With nothing to link them to, lines of `id` and `text` are records to be matched.
        texts = {name: place for name, place in texts.items() if name not in doubtful}
    else:
        for name in doubtful:
            log.warning('%s is read as text. If its lines are records, set its `format = "jsonl"`.', name)
    if not texts:
        return sources, settings, None
    from kgweld.run.documents.reading import corpus_of

    others = {source.name: source.content for source in named if source.name not in texts}
    return others, without_sources(settings, texts), corpus_of(texts, settings)


def without_sources(settings: Settings, names: Collection[str]) -> Settings:
    """The settings for the other sources. What they say of these is kept as `texts`."""
    for name in sorted({*_described(settings), *settings.as_of}.intersection(names)):
        raise InputError(
            f'"{name}" is text, so it takes no `files`, `values`, `as_of` or mappings.',
            file=settings.file,
            remedy="Delete these settings of it.",
        )
    return replace(
        settings,
        reading={name: own for name, own in settings.reading.items() if name not in names},
        texts={name: replace(settings.reading.get(name, ReadOptions()), format="text") for name in names},
    )


def _described(settings: Settings) -> set[str]:
    """The sources whose files or columns the settings speak of."""
    mapped = {member.source for group in settings.mappings for member in group.members}
    return mapped | {source for source, _ in (*settings.files, *settings.columns)}


def _format(name: str, settings: Settings) -> str | None:
    return settings.reading.get(name, ReadOptions()).format


def _is_text(source: Named, settings: Settings) -> bool:
    if not isinstance(source.content, Path):
        return False
    told = settings.reading.get(source.name, ReadOptions()).given().keys() - {"encoding"}
    if told or source.name in _described(settings):
        return _format(source.name, settings) == "text"
    files = _files(source.content)
    return bool(files) and all(map(_is_prose, files))


def _has_lines(place: Path) -> bool:
    return any(suffix_of(file) in _LINES for file in _files(place))


def _files(place: Path) -> list[File]:
    """Of a folder, those that would be read as data, and the pages beside them."""
    if not place.is_dir():
        return [File(place)]
    return [
        file
        for file in map(File, files_in(place))
        if is_data_file(file) or (suffix_of(file) in MARKUP and not is_documentation(file))
    ]


def _is_prose(file: File) -> bool:
    suffix = suffix_of(file)
    if suffix in MARKUP:
        return True
    if suffix not in (".txt", ".text", *_LINES):
        return False
    opening = next(file.blocks(OPENING_BYTES, whole_lines=True), b"")
    text = opening.decode("utf-16" if opening[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    lines = [line for line in text.splitlines() if line.strip()][:_SAMPLE_LINES]
    format_ = detect_format(file)
    return (
        _are_documents(lines)
        if format_ == "jsonl"
        else format_ == "csv" and _are_sentences(lines) and not _are_rows(lines)
    )


def _are_documents(lines: list[str]) -> bool:
    items: list[Any] = []
    for line in lines:
        try:
            items.append(json.loads(line))
        except (ValueError, RecursionError):
            continue
    if not all(isinstance(item, dict) and "text" in item and item.keys() <= _ABOUT for item in items):
        return False
    return _are_sentences([item["text"] for item in items if isinstance(item["text"], str)])


def _are_sentences(lines: list[str]) -> bool:
    """Names such as `Acme Inc.` end in stops too, but have few words in lower case."""
    text = "\n".join(lines)
    ends = len(re.findall(_SENTENCE_END, text))
    words = re.findall(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\d_]+", text)
    plain = sum(not word[0].isupper() for word in words)
    return (
        0 < len(text) <= ends * _LONGEST_SENTENCE
        and len(words) >= _FEWEST_WORDS * ends
        and plain * 4 >= len(words)
    )


def _are_rows(lines: list[str]) -> bool:
    """Whether most lines are split in a way that prose seldom is, or stand under a header."""
    rows = [line for line in lines if not line.startswith("#")] or lines
    split = sum(bool(re.search(_SPLIT, row)) for row in rows)
    return (
        split * 2 > len(rows)
        or _is_loosely_headed(rows)
        or any(_is_headed(rows[start:]) for start in range(min(len(rows), _MOST_TITLES + 1)))
    )


def _is_loosely_headed(rows: list[str]) -> bool:
    return _is_header(rows[0], most_words=2) and all(re.search("[,;]", row) for row in rows)


def _is_headed(rows: list[str]) -> bool:
    """Whether several rows follow a header, nearly all with as many cells as it has."""
    widths = [len(re.findall("[,;]", re.sub(r'"[^"]*"', "", row))) for row in rows]
    alike = widths[1:].count(widths[0])
    return _is_header(rows[0], most_words=4) and alike >= max(2, _ALIKE * (len(rows) - 1))


def _is_header(row: str, most_words: int) -> bool:
    cells = re.split(r"[,;]", row)
    is_short = all(0 < len(cell.split()) <= most_words for cell in cells)
    return len(cells) > 1 and is_short and not re.search(r"[.!?。]", row)
