"""N-Triples and N-Quads. Plain lines are split by Polars; any other line goes through pyoxigraph."""

import codecs
import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from kgweld.formats.files import File
from kgweld.formats.rdf.language_tags import is_about_language, mended
from kgweld.graph import Kind
from kgweld.graph.model import row_number
from kgweld.graph.parts import POSITIONS, Batch, Part, batch_of, part_of
from kgweld.graph.vocabulary import XSD

if TYPE_CHECKING:
    from pyoxigraph import Quad

# These patterns accept only what the grammar does, and leave its rarer forms to the full parser.
_UCS = r"\u00A0-\uD7FF\uF900-\uFDCF\uFDF0-\uFFEF"
_CHARACTER = rf"(?:[A-Za-z0-9\-._~!$&'()*+,;=:@/?{_UCS}]|%[0-9A-Fa-f]{{2}})"
_HOST = r"//[A-Za-z0-9\-._~]*(?::[0-9]*)?"
_SCHEME = r"[A-Za-z][A-Za-z0-9+.\-]*"
PLAIN_IRI = rf"<{_SCHEME}:(?:{_HOST}(?:[/?]{_CHARACTER}*)?|[A-Za-z0-9]{_CHARACTER}*)(?:#{_CHARACTER}*)?>"
_NODE = rf"(?:{PLAIN_IRI}|_:[A-Za-z0-9_][A-Za-z0-9_\-]*)"
_LANGUAGE = r"@[A-Za-z]{2,3}(?:-[A-Za-z]{4})?(?:-[A-Za-z]{2})?"
_STRING = r'"(?:[^"\\\r]|\\[tbnrf"\\]|\\u(?:[0-9A-CEFa-cef][0-9A-Fa-f]|[Dd][0-7])[0-9A-Fa-f]{2})*"'
PLAIN_LITERAL = rf"{_STRING}(?:{_LANGUAGE}|\^\^{PLAIN_IRI})?"
_TRIPLE = rf"{_NODE} {PLAIN_IRI} (?:{_NODE}|{PLAIN_LITERAL})"
PLAIN_TRIPLE = rf"^{_TRIPLE} \.$"
PLAIN_QUAD = rf"^{_TRIPLE} {_NODE} \.$"
# pyoxigraph raises MemoryError at this limit of its own.
TOO_LONG = "a single term is longer than 16 MB."
TOKENS = pl.Schema({**dict.fromkeys(POSITIONS, pl.String), "line": pl.Int32})


def read_lines(file: File) -> list[Part]:
    """Read an N-Triples or N-Quads file, a block at a time."""
    if file.options.encoding in (None, "utf-8") and not next(file.blocks(2), b"").count(0):
        try:
            return read_blocks((b.removeprefix(codecs.BOM_UTF8) for b in file.blocks(whole_lines=True)), file)
        except pl.exceptions.ComputeError:  # The bytes are not UTF-8.
            file.skipped.clear()
    return read_blocks([file.text().encode()], file)


def read_blocks(blocks: Iterable[bytes], file: File) -> list[Part]:
    """Read blocks of whole lines, a few at once: Polars lets go of the interpreter while it works."""
    threads = pl.thread_pool_size()
    running: deque[Future[Batch]] = deque()
    batches = []
    first = 1
    with ThreadPoolExecutor(threads) as pool:
        pool.submit(lambda: file.sha256)
        for block in islice(blocks, 1 if file.sample else None):
            lines = pl.read_lines(block, name="text", row_index_name="line", row_index_offset=first)
            first += lines.height
            running.append(pool.submit(_batch, lines.head(file.sample or lines.height).rechunk(), file))
            if len(running) > threads:
                batches.append(running.popleft().result())
        batches += [future.result() for future in running]
    return [part_of(batches, describe)] if batches else []


def _batch(lines: pl.DataFrame, file: File) -> Batch:
    batch = batch_of(_tokens(lines, file))
    # The tokens point into the text of all the block's statements. A copy lets that go.
    return Batch(batch.tokens + "", batch.statements)


def _tokens(lines: pl.DataFrame, file: File) -> pl.DataFrame:
    is_triple = lines["text"].str.contains(PLAIN_TRIPLE)
    if is_triple.all():
        return split_canonical(lines, quads=False)
    found, other = [split_canonical(lines.filter(is_triple), quads=False)], lines.filter(~is_triple)
    if file.options.format == "nquads":
        is_quad = other["text"].str.contains(PLAIN_QUAD)
        found.append(split_canonical(other.filter(is_quad), quads=True))
        other = other.filter(~is_quad)
    other = other.filter(~pl.col("text").str.contains(r"^[ \t]*(#[^\r]*)?$"))
    if other.height:
        found.append(_parse_fully(other, file))
    return pl.concat(found).sort("line", maintain_order=True)


def tokens_of(quads: Sequence["Quad"], lines: Sequence[int | None], file: File) -> pl.DataFrame:
    """The tokens of parsed statements. Writing them out and splitting that beats asking each one."""
    import pyoxigraph as ox

    if not quads:
        return TOKENS.to_frame()
    written = pl.read_lines(ox.serialize(quads, format=ox.RdfFormat.N_QUADS) or b"", name="text")
    # The position stands in for the line until the two kinds of statement are back in order.
    written = written.with_columns(line=row_number())
    quoting = written["text"].str.contains(r"^\S+ \S+ <<")
    for position, text in written.filter(quoting)["line", "text"].iter_rows():
        problem = "a triple term of RDF 1.2, which kgweld does not read."
        file.bad_row(lines[position] or 0, problem, "Use a named graph or rdf:Statement in its place.", text)
    written = written.filter(~quoting)
    is_triple = written["text"].str.contains(r'^[^ ]+ [^ ]+ (?:[^" ]+|".*"[^" ]*) \.$')
    both = [split_canonical(written.filter(is_triple != quad), quads=quad) for quad in (False, True)]
    tokens = pl.concat(both).sort("line")
    return tokens.with_columns(line=pl.Series(lines, dtype=pl.Int32).gather(tokens["line"]))


def split_canonical(lines: pl.DataFrame, *, quads: bool) -> pl.DataFrame:
    """Split valid lines with single spaces, all triples or all quads, into their tokens."""
    fields = pl.col("text").str.strip_suffix(" .").str.splitn(" ", 3).struct.rename_fields(POSITIONS[:3])
    tokens = lines.select(fields, graph=pl.lit(None, pl.String), line=pl.col("line").cast(pl.Int32)).unnest(
        "text"
    )
    if not quads:
        return tokens
    graph = pl.col("object").str.split(" ").list.last()
    return tokens.with_columns(graph=graph).with_columns(
        pl.col("object").str.strip_suffix(" " + pl.col("graph"))
    )


def _parse_fully(lines: pl.DataFrame, file: File) -> pl.DataFrame:
    import pyoxigraph as ox

    syntax = ox.RdfFormat.N_QUADS if file.options.format == "nquads" else ox.RdfFormat.N_TRIPLES
    quads: list[ox.Quad] = []
    numbers: list[int] = []
    for line, text in lines["line", "text"].iter_rows():
        try:
            try:
                parsed = list(ox.parse(text, syntax))
            except SyntaxError as error:
                if not is_about_language(error):
                    raise
                parsed = [mended(quad, file) for quad in ox.parse(text, syntax, lenient=True)]
        except SyntaxError as error:
            file.bad_row(line, f"not valid {syntax.name}: {reason(error)}.", "Correct the line.", text)
        except MemoryError:
            file.bad_row(line, TOO_LONG, "Shorten it.", text)
        else:
            quads += parsed
            numbers += [line] * len(parsed)
    return tokens_of(quads, numbers, file)


def reason(error: SyntaxError) -> str:
    """pyoxigraph's message without the place, which ours gives."""
    return re.sub(r"^Parser error[^:]*: ", "", error.msg).rstrip(".")


def describe(tokens: pl.Series) -> pl.DataFrame:
    """Turn N-Triples tokens into terms."""
    return describe_with(tokens, _nodes)


def describe_with(tokens: pl.Series, nodes: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
    """The terms of tokens, of which those that start with a quote are N-Triples literals."""
    is_literal = tokens.str.starts_with('"')
    if not is_literal.any():
        return nodes(tokens)
    both = pl.concat(
        [nodes(tokens.filter(~is_literal)), _literals(tokens.filter(is_literal))], how="diagonal_relaxed"
    )
    literals = is_literal.to_numpy()
    places = np.where(literals, np.cumsum(literals) + (~literals).sum(), np.cumsum(~literals)) - 1
    return both.rechunk()[places]


def _nodes(tokens: pl.Series) -> pl.DataFrame:
    is_iri = pl.col("token").str.starts_with("<")
    return tokens.to_frame().select(
        kind=pl.when(is_iri).then(Kind.IRI).otherwise(Kind.BLANK),
        text=pl.col("token").str.strip_prefix("_:").str.strip_chars("<>"),
    )


def _literals(tokens: pl.Series) -> pl.DataFrame:
    # Neither a datatype nor a language tag holds a quote, so the last one ends the text.
    split = tokens.to_frame().with_columns(suffix=pl.col("token").str.split('"').list.last())
    split = split.with_columns(text=pl.col("token").str.strip_suffix('"' + pl.col("suffix")).str.slice(1))
    suffixes = split["suffix"].unique()
    datatypes = [s[3:-1] if s.startswith("^") and s != f"^^<{XSD}string>" else None for s in suffixes]
    languages = [s[1:].lower() if s.startswith("@") else None for s in suffixes]
    place = split["suffix"].cast(pl.Enum(suffixes)).to_physical()
    return pl.select(
        kind=Kind.LITERAL,
        text=_unescaped(split["text"]),
        datatype=pl.Series(datatypes, dtype=pl.String).gather(place),
        language=pl.Series(languages, dtype=pl.String).gather(place),
    )


def _unescaped(texts: pl.Series) -> pl.Series:
    """The escapes that reach this point are all JSON's too, so one call undoes them."""
    escaped = texts.str.contains("\\", literal=True).arg_true()
    if escaped.is_empty():
        return texts
    array = '["' + texts.gather(escaped).str.join('","').item() + '"]'
    return texts.scatter(escaped, json.loads(array, strict=False))
