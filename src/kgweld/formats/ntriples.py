"""N-Triples and N-Quads. Plain lines are split by Polars; any other line goes through pyoxigraph."""

import codecs
import json
import re
from collections.abc import Iterator

import polars as pl

from kgweld.formats.files import File
from kgweld.graph import Kind
from kgweld.graph.parts import POSITIONS, Part, encode
from kgweld.graph.vocabulary import XSD

# These patterns accept only what the grammar does, and leave its rarer forms to the full parser.
_UCS = r"\u00A0-\uD7FF\uF900-\uFDCF\uFDF0-\uFFEF"
_CHARACTER = rf"(?:[A-Za-z0-9\-._~!$&'()*+,;=:@/?{_UCS}]|%[0-9A-Fa-f]{{2}})"
_HOST = r"//[A-Za-z0-9\-._~]*(?::[0-9]*)?"
_IRI = rf"<[A-Za-z][A-Za-z0-9+.\-]*:(?:{_HOST}(?:[/?]{_CHARACTER}*)?|[A-Za-z0-9]{_CHARACTER}*)(?:#{_CHARACTER}*)?>"
_NODE = rf"(?:{_IRI}|_:[A-Za-z0-9_][A-Za-z0-9_\-]*)"
_LANGUAGE = r"@[A-Za-z]{2,3}(?:-[A-Za-z]{4})?(?:-[A-Za-z]{2})?"
_STRING = r'"(?:[^"\\\r]|\\[tbnrf"\\]|\\u(?:[0-9A-CEFa-cef][0-9A-Fa-f]|[Dd][0-7])[0-9A-Fa-f]{2})*"'
_TRIPLE = rf"{_NODE} {_IRI} (?:{_NODE}|{_STRING}(?:{_LANGUAGE}|\^\^{_IRI})?)"
PLAIN_TRIPLE = rf"^{_TRIPLE} \.$"
PLAIN_QUAD = rf"^{_TRIPLE} {_NODE} \.$"
TOKENS = pl.Schema({**dict.fromkeys(POSITIONS, pl.String), "line": pl.Int32})


def read_lines(file: File) -> list[Part]:
    """Read an N-Triples or N-Quads file, a block at a time."""
    parts = []
    first = 1
    for block in _whole_lines(file):
        lines = pl.read_lines(block, name="text", row_index_name="line", row_index_offset=first)
        first += lines.height
        parts.append(encode(_tokens(lines.head(file.sample or lines.height), file), describe))
        if file.sample:
            break
    return parts


def _whole_lines(file: File) -> Iterator[bytes]:
    rest = b""
    for block in file.blocks():
        end = block.rfind(b"\n") + 1
        if end:
            yield (rest + block[:end]).removeprefix(codecs.BOM_UTF8)
            rest = b""
        rest += block[end:]
    if rest:
        yield rest.removeprefix(codecs.BOM_UTF8)


def _tokens(lines: pl.DataFrame, file: File) -> pl.DataFrame:
    plain, other = split_plain(lines, quads=file.options.format == "nquads")
    if other.is_empty():
        return plain
    return pl.concat([plain, _parse_each(other, file)]).sort("line", maintain_order=True)


def split_plain(lines: pl.DataFrame, *, quads: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The tokens of the lines that are in the plain form, and the other lines."""
    is_triple = lines["text"].str.contains(PLAIN_TRIPLE)
    tokens, other = split_canonical(lines.filter(is_triple), quads=False), lines.filter(~is_triple)
    if not quads:
        return tokens, other
    is_quad = other["text"].str.contains(PLAIN_QUAD)
    both = pl.concat([tokens, split_canonical(other.filter(is_quad), quads=True)])
    return both.sort("line"), other.filter(~is_quad)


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


def _parse_each(lines: pl.DataFrame, file: File) -> pl.DataFrame:
    import pyoxigraph as ox

    syntax = ox.RdfFormat.N_QUADS if file.options.format == "nquads" else ox.RdfFormat.N_TRIPLES
    rows = []
    for line, text in lines.filter(~pl.col("text").str.contains(r"^[ \t]*(#[^\r]*)?$"))[
        "line", "text"
    ].iter_rows():
        try:
            quads = list(ox.parse(text, syntax))
        except SyntaxError as error:
            file.bad_row(line, f"{syntax.name} expected: {reason(error)}.", "Correct the line.", text)
            continue
        for quad in quads:
            graph = None if isinstance(quad.graph_name, ox.DefaultGraph) else str(quad.graph_name)
            rows.append((str(quad.subject), str(quad.predicate), str(quad.object), graph, line))
    return pl.DataFrame(rows, schema=TOKENS, orient="row")


def reason(error: SyntaxError) -> str:
    """pyoxigraph's message without the place, which ours gives."""
    return re.sub(r"^Parser error[^:]*: ", "", error.msg).rstrip(".")


def describe(tokens: pl.Series) -> pl.DataFrame:
    """Turn N-Triples tokens into terms."""
    token, suffix = pl.col("token"), pl.col("suffix")
    is_iri, is_literal = token.str.starts_with("<"), token.str.starts_with('"')
    terms = (
        tokens.to_frame()
        .lazy()
        .with_columns(suffix=pl.when(is_literal).then(token.str.split('"').list.last()))
        .select(
            kind=pl.when(is_iri).then(Kind.IRI).when(is_literal).then(Kind.LITERAL).otherwise(Kind.BLANK),
            text=pl.when(is_iri)
            .then(token.str.strip_prefix("<").str.strip_suffix(">"))
            .when(is_literal)
            .then(token.str.strip_suffix(suffix).str.strip_prefix('"').str.strip_suffix('"'))
            .otherwise(token.str.strip_prefix("_:")),
            datatype=pl.when(suffix.str.starts_with("^") & (suffix != f"^^<{XSD}string>")).then(
                suffix.str.strip_prefix("^^<").str.strip_suffix(">")
            ),
            language=pl.when(suffix.str.starts_with("@")).then(
                suffix.str.strip_prefix("@").str.to_lowercase()
            ),
        )
        .collect()
    )
    return terms.with_columns(_unescaped(terms["text"]))


def _unescaped(texts: pl.Series) -> pl.Series:
    """The escapes that reach this point are all JSON's too, so one call undoes them."""
    escaped = texts.str.contains("\\", literal=True).arg_true()
    if escaped.is_empty():
        return texts
    array = '["' + texts.gather(escaped).str.join('","').item() + '"]'
    return texts.scatter(escaped, json.loads(array, strict=False))
