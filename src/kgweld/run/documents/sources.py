"""Which of a job's sources are prose. Whatever could be data stays data."""

import json
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgweld.errors import InputError
from kgweld.formats.detection import LOOSE_SUFFIXES, SUFFIXES, detect_format, suffix_of
from kgweld.formats.files import OPENING_BYTES, File
from kgweld.formats.sources import Named, files_in, name_sources
from kgweld.run.linking import Sources
from kgweld.run.settings import Settings

if TYPE_CHECKING:
    from kgweld.text.prose.corpus import Corpus

MARKUP = (".md", ".markdown", ".html", ".htm", ".xhtml")
# What a document may have besides its text. With any other field, it is a record.
_ABOUT = {"id", "text", "title", "url", "date", "source", "author", "lang", "language", "meta", "metadata"}
_SENTENCE_END = r"""\w[)"'”’]?[.!?]["'”’)]?(?:\s|$)|[。！？]"""
_SAMPLE_LINES = 200
# Prose has no longer stretches than this, on average, between the ends of sentences.
_LONGEST_SENTENCE = 400
_FEWEST_WORDS = 3


def set_texts_aside(sources: Sources, settings: Settings) -> tuple[Sources, Settings, "Corpus | None"]:
    """The other sources, the settings for them, and the texts if there are any."""
    named = name_sources(sources)
    texts = {source.name: source.content for source in named if _is_text(source, settings)}
    if len(texts) == len(named):
        # With nothing to link them to, lines of `id` and `text` are records to be matched.
        if not any(
            suffix_of(file) in (".jsonl", ".ndjson") for path in texts.values() for file in _files(path)
        ):
            raise InputError(
                "this is text, and there is no graph or table to link it to.",
                file=next(iter(texts.values())),
                remedy='Add a source with records, or an ontology. If this is a table, set `format = "csv"`.',
            )
        texts = {}
    if not texts:
        return sources, settings, None
    from kgweld.run.documents.reading import corpus_of

    others = {source.name: source.content for source in named if source.name not in texts}
    return others, without_sources(settings, texts), corpus_of(texts, settings)


def without_sources(settings: Settings, names: Collection[str]) -> Settings:
    return replace(
        settings, reading={name: own for name, own in settings.reading.items() if name not in names}
    )


def _is_text(source: Named, settings: Settings) -> bool:
    if not isinstance(source.content, Path):
        return False
    if (options := settings.reading.get(source.name)) and options.given().keys() - {"encoding"}:
        return options.format == "text"
    files = _files(source.content)
    return bool(files) and all(map(_is_prose, files))


def _files(place: Path) -> list[File]:
    """Of a folder, those that could be read at all."""
    if not place.is_dir():
        return [File(place)]
    files = (File(path) for path in files_in(place) if path.stat().st_size)
    return [file for file in files if suffix_of(file) in (*MARKUP, *SUFFIXES, *LOOSE_SUFFIXES)]


def _is_prose(file: File) -> bool:
    suffix = suffix_of(file)
    if suffix in MARKUP:
        return True
    if suffix not in (".txt", ".text", ".jsonl", ".ndjson"):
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
    """Whether most lines are split by a mark that prose seldom has, or the first reads as a header."""
    rows = [line for line in lines if not line.startswith("#")] or lines
    split = sum(bool(re.search(r'\S\t+\S|\||\D[,;][^\s\d"”]|\d[,;][^\s\d]|",[^\s]', row)) for row in rows)
    header = re.split(r"[,;]", rows[0])
    is_headed = (
        len(header) > 1
        and not re.search(r"[.!?。]", rows[0])
        and all(0 < len(cell.split()) <= 2 for cell in header)
    )
    return split * 2 > len(rows) or (is_headed and all(re.search("[,;]", row) for row in rows))
