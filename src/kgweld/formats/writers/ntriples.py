"""N-Triples from columns of text."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO

import polars as pl

from kgweld.graph import Kind

LITERAL_ESCAPES = {
    **{chr(code): f"\\u{code:04X}" for code in (*range(0x20), 0x7F, 0x85, 0x2028, 0x2029)},
    **{"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"},
}
# What no IRI may hold. Parsers refuse these even as \u escapes.
IRI_ESCAPES = {char: f"%{ord(char):02X}" for char in (*map(chr, range(0x21)), *'<>"{}|^`\\\x7f')}


def iri(text: pl.Expr) -> pl.Expr:
    """An IRI as N-Triples spells it."""
    return pl.concat_str(pl.lit("<"), text.str.replace_many(IRI_ESCAPES), pl.lit(">"))


def blank(label: pl.Expr) -> pl.Expr:
    """A blank node. Its label must be of letters and digits."""
    return pl.concat_str(pl.lit("_:"), label)


def literal(text: pl.Expr, datatype: pl.Expr, language: pl.Expr) -> pl.Expr:
    """A literal. The language wins over the datatype, and both may be null."""
    suffix = pl.coalesce(pl.lit("@") + language, pl.lit("^^") + iri(datatype), pl.lit(""))
    return pl.concat_str(pl.lit('"'), text.str.replace_many(LITERAL_ESCAPES), pl.lit('"'), suffix)


def term(label: pl.Expr) -> pl.Expr:
    """Each row of a frame of terms. A blank node gets this label."""
    is_blank, is_literal = pl.col("kind") == Kind.BLANK, pl.col("kind") == Kind.LITERAL
    datatype, language = (pl.col(name).cast(pl.String) for name in ("datatype", "language"))
    return pl.coalesce(
        iri(pl.when(~is_blank & ~is_literal).then("text")),
        literal(pl.when(is_literal).then("text"), datatype, language),
        blank(label),
    )


def write_triples(batch: pl.DataFrame, file: IO[bytes]) -> None:
    lines = batch.with_columns(pl.lit(".").alias("end"))
    lines.write_csv(file, separator=" ", include_header=False, quote_style="never")


def write_ntriples(batches: Iterable[pl.DataFrame], path: Path) -> int:
    """Write frames of three columns of spelled terms, one frame at a time. Returns the number of triples."""
    count = 0
    with path.open("wb") as file:
        for batch in batches:
            write_triples(batch, file)
            count += batch.height
    return count
