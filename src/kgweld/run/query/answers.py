"""The answer to a query, as a frame and in the standard formats."""

import re

import polars as pl
import pyoxigraph as ox

from kgweld.errors import InputError, UsageError
from kgweld.formats.writers.spreadsheet import inert
from kgweld.graph.vocabulary import XSD

# A truth value, a column of terms for each variable, or lines of N-Triples.
Answer = bool | pl.DataFrame | pl.Series

TABLE_FORMATS = ("csv", "tsv", "json", "xml")
GRAPH_FORMATS = ("nt", "ttl", "rdf", "jsonld")
_XML_FORMATS = ("xml", "rdf")
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")
_INTEGERS = "|".join(("integer", "int", "long", "short", "nonNegativeInteger", "positiveInteger"))
_TYPES = {
    rf"^[+-]?\d+$|\^\^<{XSD}(?:{_INTEGERS})>$": pl.Int64,
    rf"^[+-]?[\d.]|\^\^<{XSD}(?:{_INTEGERS}|decimal|double|float)>$": pl.Float64,
}


def as_frame(answer: Answer) -> pl.DataFrame:
    """Plain text, or numbers where a column holds nothing else. An unbound variable is null."""
    if isinstance(answer, bool):
        return pl.DataFrame({"answer": [answer]})
    if isinstance(answer, pl.Series):
        parts = answer.str.strip_suffix(" .").str.splitn(" ", 3)
        answer = parts.struct.rename_fields(["subject", "predicate", "object"]).struct.unnest()
    return pl.DataFrame([_typed(terms, text) for terms, text in zip(answer, _texts(answer), strict=True)])


def _typed(terms: pl.Series, text: pl.Series) -> pl.Series:
    for pattern, dtype in _TYPES.items():
        if terms.count() and terms.str.contains(pattern).all():
            numbers = text.cast(dtype, strict=False)
            return numbers if numbers.count() == text.count() else text
    return text


def _texts(terms: pl.DataFrame) -> pl.DataFrame:
    if terms.is_empty():
        return terms
    lines = _converted(terms, ox.QueryResultsFormat.CSV)
    texts = pl.read_csv(lines, infer_schema=False)
    return pl.select(pl.when(given.is_not_null()).then(texts[given.name].fill_null("")) for given in terms)


def serialised(answer: Answer, format: str | None) -> bytes:
    """In one of the formats for its kind of answer; by default the first."""
    text = _serialised(answer, format)
    if format in _XML_FORMATS and (found := _NOT_XML.search(text)):
        raise InputError(
            f"the answer holds the character U+{ord(found[0].decode()):04X}, which XML does not allow.",
            remedy="Choose another format.",
        )
    return text


def _serialised(answer: Answer, format: str | None) -> bytes:
    formats = GRAPH_FORMATS if isinstance(answer, pl.Series) else TABLE_FORMATS
    format = format or formats[0]
    if format not in formats:
        raise UsageError(
            f"The answer to this query can be written as {', '.join(formats)}, but not as {format}."
        )
    if isinstance(answer, pl.Series):
        lines: bytes = (answer + "\n").str.join("").item().encode()
        triples = ox.parse(lines, ox.RdfFormat.N_TRIPLES, lenient=True)
        return (
            lines
            if format == "nt"
            else ox.serialize(triples, format=ox.RdfFormat.from_extension(format)) or b""
        )
    if format != "csv" or isinstance(answer, bool) or not answer.width:
        return _converted(answer, ox.QueryResultsFormat.from_extension(format)).removesuffix(b"\n") + b"\n"
    return (
        _texts(answer).select(inert(pl.col(name)).alias(name) for name in answer.columns).write_csv().encode()
    )


def _converted(answer: bool | pl.DataFrame, format: ox.QueryResultsFormat | None) -> bytes:
    if isinstance(answer, bool):
        table = str(answer).lower()
    elif not answer.width:  # A pattern without variables has a solution or none.
        table = "\n" * (1 + answer.height)
    else:
        header = "\t".join(f"?{name}" for name in answer.columns)
        table = f"{header}\n" + answer.write_csv(separator="\t", include_header=False, quote_style="never")
    return ox.parse_query_results(table, ox.QueryResultsFormat.TSV).serialize(format=format) or b""
