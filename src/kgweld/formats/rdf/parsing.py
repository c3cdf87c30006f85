"""Turtle, TriG, RDF/XML and JSON-LD, parsed by pyoxigraph, which fetches nothing."""

import io
import re
from dataclasses import replace
from itertools import islice
from urllib.parse import quote

import polars as pl

from kgweld.errors import InputError
from kgweld.formats.files import File
from kgweld.formats.lifting.minting import Mint
from kgweld.formats.rdf.language_tags import is_about_language, mended
from kgweld.formats.rdf.ntriples import TOO_LONG, describe, read_blocks, read_lines, reason, tokens_of
from kgweld.formats.rdf.owl_syntaxes import OWL_SYNTAXES, owl_as_rdf
from kgweld.formats.rdf.preparation import plain_xml, with_vocabulary
from kgweld.graph import Kind
from kgweld.graph.parts import Batch, Part, batch_of, part_of

SYNTAXES = {"turtle": "ttl", "trig": "trig", "rdfxml": "rdf", "jsonld": "jsonld"}
# The line formats, each with the syntax that it is a subset of.
LINE_FORMATS = {"ntriples": "turtle", "nquads": "trig"}
RDF_FORMATS = (*LINE_FORMATS, *SYNTAXES, *OWL_SYNTAXES)
BATCH_STATEMENTS = 50_000
# pyoxigraph gives a node without a label a random one of this form.
RANDOM_LABEL = r"^[a-f][0-9a-f]{23,31}$"
# A long string goes to the parser whole, as the parser would scan it anew for each of its lines.
_LOGICAL_LINE = re.compile(rb"""(?:[^\n"']+|"{3}.*?"{3}|'{3}.*?'{3}|["'])*\n?""", re.DOTALL)


class _Feed(io.RawIOBase):
    """Hands the parser a line at a time, so that the line it has reached is known."""

    def __init__(self, data: bytes) -> None:
        self._data, self._position, self._breaks, self.line = data, 0, 0, 0
        self._ends = (match.end() for match in _LOGICAL_LINE.finditer(data))
        self._end = 0

    def read(self, size: int = -1) -> bytes:
        if self._position == self._end:
            self._end = next(self._ends, self._end)
        piece = self._data[self._position : min(self._end, self._position + size) if size >= 0 else self._end]
        if piece:
            self._position += len(piece)
            self._breaks += piece.count(b"\n")
            self.line = self._breaks + (not piece.endswith(b"\n"))
        return piece


def read_rdf(file: File, mint: Mint, *, is_guess: bool) -> list[Part]:
    """Read a file in one of RDF_FORMATS. Turtle is often published as .nt, so a guess gets two tries."""
    if file.options.format in OWL_SYNTAXES:
        return _read_owl(file)
    wider = LINE_FORMATS.get(file.options.format or "")
    if wider is None:
        return read_document(file, mint)
    if not is_guess:
        return read_lines(file)
    may_skip, file.skip_bad_rows = file.skip_bad_rows, False
    try:
        return read_lines(file)
    except InputError as error:
        as_lines = error
    document = file.sibling(file.label, replace(file.options, format=wider))
    try:
        parts = read_document(document, mint)
    except InputError as as_document:
        # The parser that got further knows better what the file is.
        if (as_document.line or 0) > (as_lines.line or 0) + 1:
            raise
        if not may_skip:
            raise as_lines from None
        file.skip_bad_rows = True
        return read_lines(file)
    file.options, file.notes = document.options, document.notes
    return parts


def _read_owl(file: File) -> list[Part]:
    triples = owl_as_rdf(file).encode()
    parts = read_blocks([triples], file) if triples else []
    return [Part(part.terms, part.statements.with_columns(line=pl.lit(None, pl.Int32))) for part in parts]


def read_document(file: File, mint: Mint) -> list[Part]:
    """Read a file in one of SYNTAXES."""
    if file.options.format == "rdfxml":
        text = plain_xml(file)
    elif file.options.format == "jsonld":
        text = with_vocabulary(file, mint.columns)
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
    except MemoryError:
        raise file.error(TOO_LONG, "Check for a quote that is not closed.") from None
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
