"""Turtle, TriG, RDF/XML and JSON-LD, parsed by pyoxigraph, which fetches nothing."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import quote

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.json_records import load_json
from kgweld.formats.language_tags import is_about_language, mended
from kgweld.formats.minting import Mint
from kgweld.formats.ntriples import describe, reason, tokens_of
from kgweld.formats.xml_text import new_parser, parse_xml, xml_text
from kgweld.graph import Kind
from kgweld.graph.parts import Batch, Part, batch_of, part_of

SYNTAXES = {"turtle": "ttl", "trig": "trig", "rdfxml": "rdf", "jsonld": "jsonld"}
BATCH_STATEMENTS = 50_000
MAX_ENTITY_CHARACTERS = 1_000_000
# pyoxigraph gives a node without a label a random one of this form.
RANDOM_LABEL = r"^[a-f][0-9a-f]{23,31}$"
_NOT_IN_IRIS = re.compile(r'[\s<>"{}|\\^`%#\[\]]')
_DOCTYPE = re.compile(r"""<!DOCTYPE(?:[^\[>"']|"[^"]*"|'[^']*')*\[.*?\]\s*>""", re.DOTALL)


class _Feed(io.RawIOBase):
    """Hands the parser a line at a time, so that the line it has reached is known."""

    def __init__(self, data: bytes) -> None:
        self._next, self._ended, self.line = io.BytesIO(data).readline, True, 0

    def read(self, size: int = -1) -> bytes:
        piece = self._next(size)
        if piece:
            self.line += self._ended
            self._ended = piece[-1] == ord("\n")
        return piece


def read_document(file: File, mint: Mint) -> list[Part]:
    """Read a file in one of SYNTAXES."""
    if file.options.format == "rdfxml":
        text = _plain_xml(file)
    elif file.options.format == "jsonld":
        text = _with_vocabulary(file, mint.columns)
    else:
        text = file.unicode_text()
    # The file's own path as the base would make the result depend on where the file lies.
    base = file.options.base or mint.prefix + quote(file.name)
    try:
        try:
            # Strictly parsed, JSON-LD drops a node with a bad IRI without a word.
            batches = _parse(_Feed(text.encode()), file, base, lenient=file.options.format == "jsonld")
        except SyntaxError as error:
            if not is_about_language(error):
                raise
            batches = _parse(_Feed(text.encode()), file, base, lenient=True)
    except SyntaxError as error:
        line = None if file.options.format == "jsonld" else error.lineno
        remedy = "Correct it, or set `format` if the file is something else. Nothing after it can be trusted."
        raise file.error(f"not valid {file.options.format}: {reason(error)}.", remedy, line) from None
    except ValueError as error:
        raise file.error(f"{error}.", "Set `base` to an absolute IRI.") from None
    return [_with_stable_labels(part_of(batches, describe))] if batches else []


def _parse(feed: _Feed, file: File, base: str, *, lenient: bool) -> list[Batch]:
    import pyoxigraph as ox

    syntax = ox.RdfFormat.from_extension(SYNTAXES[file.options.format or ""])
    quads = ox.parse(feed, syntax, base_iri=base, lenient=lenient)  # type: ignore[arg-type]
    checked = (mended(quad, file) for quad in quads) if lenient else quads
    placed = islice(((quad, feed.line) for quad in checked), file.sample)
    batches = []
    try:
        while batch := list(islice(placed, BATCH_STATEMENTS)):
            statements, lines = zip(*batch, strict=True)
            known = lines if file.options.format != "jsonld" else [None] * len(lines)
            batches.append(batch_of(tokens_of(statements, known, file)))
    except SyntaxError as error:
        error.lineno = error.lineno or feed.line
        raise
    return batches


def _with_stable_labels(part: Part) -> Part:
    """Number the unlabelled blank nodes in the order of their first use, which is that of the terms."""
    is_blank = pl.col("kind") == Kind.BLANK
    is_random = is_blank & pl.col("text").str.contains(RANDOM_LABEL)
    random = part.terms.filter(is_random)["text"].unique(maintain_order=True)
    if random.is_empty():
        return part
    prefix = "anon"
    while part.terms.filter(is_blank)["text"].str.starts_with(prefix).any():
        prefix += "_"
    labels = prefix + pl.int_range(1, len(random) + 1, eager=True).cast(pl.String)
    text = pl.when(is_random).then(pl.col("text").replace(random, labels)).otherwise("text")
    return Part(part.terms.with_columns(text=text), part.statements)


def _plain_xml(file: File) -> str:
    """Well-formed XML in the one form that pyoxigraph takes: UTF-8, with double-quoted entities."""
    text = xml_text(file)
    entities: dict[str, str] = {}
    parser = new_parser(file)
    parser.EntityDeclHandler = lambda name, parameter, value, *_: (
        None if parameter or value is None else entities.setdefault(name, value)
    )
    parse_xml(parser, text, file)
    _refuse_expansion(entities, file)
    declared = "".join(f'<!ENTITY {name} "{_quotable(value)}">' for name, value in entities.items())
    text = _DOCTYPE.sub(lambda old: f"<!DOCTYPE RDF [{declared}]>" + "\n" * old[0].count("\n"), text, 1)
    return re.sub(r"\A<\?xml[^>]*\?>", lambda old: "\n" * old[0].count("\n"), text)


def _quotable(value: str) -> str:
    return value.replace('"', "&#34;").replace("\n", "&#10;")


def _refuse_expansion(entities: dict[str, str], file: File) -> None:
    """pyoxigraph expands every entity where it is declared, even one that expat never saw used."""
    sizes: dict[str, int] = {}
    for name, value in entities.items():
        sizes[name] = len(value) + sum(sizes.get(inner, 0) for inner in re.findall(r"&([^;&]+);", value))
        if sum(sizes.values()) > MAX_ENTITY_CHARACTERS:
            raise file.error(
                f"its entities expand to more than {MAX_ENTITY_CHARACTERS:,} characters.",
                "Write their text in place.",
            )


def _with_vocabulary(file: File, vocabulary: str) -> str:
    """JSON-LD drops every key that its context does not define. With a default vocabulary it drops none."""
    document = load_json(file.text(), file)
    if remote := remote_context(document):
        raise file.error(
            f"its @context is at {remote}, and kgweld fetches nothing.",
            'Put the context itself in the file, or set `format = "json"` to read it as plain JSON.',
        )
    unsafe = {key for key in _keys(document) if not re.search("[:/]|^@", key) and _NOT_IN_IRIS.search(key)}
    default = {"@vocab": vocabulary, **{key: vocabulary + quote(key) for key in unsafe}}
    for node in document if isinstance(document, list) else [document]:
        if isinstance(node, dict):
            own = node.get("@context") or []
            node["@context"] = [default, *(own if isinstance(own, list) else [own])]
    return json.dumps(document)


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _keys(child)


def remote_context(document: Any) -> str | None:
    """The address of a context that the document names but does not hold."""
    for node in document if isinstance(document, list) else [document]:
        context = node.get("@context") if isinstance(node, dict) else None
        for entry in context if isinstance(context, list) else [context]:
            if isinstance(entry, str):
                return entry
    return None
