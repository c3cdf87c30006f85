"""Turtle and JSON-LD from batches of `s`, `p` and `o` as N-Triples spells them.

Neighbouring triples of one subject are written as one block. Every literal keeps its spelling.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import BinaryIO

import polars as pl

from kgweld.formats.writers.pieces import ends, joined, piece, starts, write_pieces
from kgweld.graph.vocabulary import TYPE, XSD

_S, _P, _O = map(pl.col, "spo")
# What needs no escape in Turtle. Other names are written in full.
_PREFIXED = r"^[a-z][a-z0-9_]*:[A-Za-z0-9_](?:[A-Za-z0-9_\-]|%[0-9A-F]{2})*>$"


def write_turtle(batches: Iterable[pl.DataFrame], prefixes: Mapping[str, str], file: BinaryIO) -> int:
    """Returns the number of triples."""
    prefixes = {**prefixes, "xsd": XSD}
    file.write("".join(f"@prefix {name}: <{space}> .\n" for name, space in prefixes.items()).encode())
    count = 0
    for batch in batches:
        rows = batch.select(opens=starts("s"), closes=ends("s"), turns=starts("s", "p")).hstack(batch)
        verbs = batch.select(_P.unique()).with_columns(
            verb=pl.when(f"<{TYPE}>" == _P).then(pl.lit("a")).otherwise(_short(_P, prefixes))
        )
        write_pieces(
            rows.with_columns(
                s=_short(pl.when("opens").then(_S), prefixes),
                p=_P.replace_strict(verbs["p"], verbs["verb"], return_dtype=pl.String),
                o=_short(_O, prefixes).str.replace(rf"\^\^<{re.escape(XSD)}([A-Za-z]+)>$", "^^xsd:$1"),
            ),
            file,
            pl.coalesce(
                piece(pl.col("opens"), "\n", _S, "\n    ", _P, " "),
                piece(pl.col("turns"), " ;\n    ", _P, " "),
                pl.lit(", "),
            ),
            _O,
            piece(pl.col("closes"), " .\n"),
        )
        count += batch.height
    return count


def write_json_ld(batches: Iterable[pl.DataFrame], prefixes: Mapping[str, str], file: BinaryIO) -> int:
    """A line for each subject, under a context that is in the file. Returns the number of triples."""
    prefixes = {**prefixes, "xsd": XSD}
    file.write(f'{{"@context": {json.dumps(prefixes, indent=2, ensure_ascii=False)},\n"@graph": ['.encode())
    count = 0
    for batch in batches:
        # An IRI such as <rdf:type> would be taken for a prefixed name, so its batch goes without the context.
        mimics = [f"<{name}:" for name in prefixes]
        is_plain = batch.select(pl.any_horizontal(pl.all().str.contains_any(mimics)).any()).item()
        file.write(b"," * bool(count))
        opening = '\n{"@context": null, "@id": ' if is_plain else '\n{"@id": '
        _write_nodes(_json_terms(batch, {} if is_plain else prefixes), opening, file)
        count += batch.height
    file.write(b"\n]}\n")
    return count


def _short(term: pl.Expr, prefixes: Mapping[str, str]) -> pl.Expr:
    longest_first = sorted(prefixes.items(), key=lambda pair: -len(pair[1]))
    names = {f"<{space}": f"{name}:" for name, space in longest_first}
    short = term.str.replace_many(names, leftmost=True) if names else term
    return pl.when(short.str.contains(_PREFIXED)).then(short.str.strip_suffix(">")).otherwise(term)


def _json_terms(batch: pl.DataFrame, prefixes: Mapping[str, str]) -> pl.DataFrame:
    """The escapes of an N-Triples literal are JSON's too, and an IRI holds nothing that needs one."""

    def node(term: pl.Expr) -> pl.Expr:
        return '"' + _short(term, prefixes).str.strip_prefix("<").str.strip_suffix(">") + '"'

    is_literal, suffix = _O.str.starts_with('"'), pl.col("suffix")
    is_type = (f"<{TYPE}>" == _P) & ~is_literal
    rows = batch.with_columns(
        subject=_S.rle_id(),
        suffix=pl.when(is_literal & ~_O.str.ends_with('"')).then(_O).str.split('"').list.last(),
        node=node(pl.when(~is_literal).then(_O)),
    )
    keys = batch.select(_P.unique()).with_columns(key=node(_P))
    tags = rows.select(suffix.drop_nulls().unique()).with_columns(
        tag=pl.when(suffix.str.starts_with("@"))
        .then('"@language": "' + suffix.str.slice(1) + '"')
        .otherwise('"@type": ' + node(suffix.str.slice(2)))
    )
    rows = rows.join(keys, on="p", maintain_order="left").join(
        tags, on="suffix", how="left", maintain_order="left"
    )
    rows = rows.select(
        "subject",
        "s",
        p=pl.when(is_type).then(pl.lit('"@type"')).otherwise("key"),
        o=pl.coalesce(
            pl.when(is_type).then("node"),
            '{"@id": ' + pl.col("node") + "}",
            '{"@value": ' + _O.str.strip_suffix(suffix) + ", " + pl.col("tag") + "}",
            _O,
        ),
    )
    # A key may stand only once in an object.
    order = (
        pl.col("subject").cast(pl.Int64) * 2**32 + _P.cast(pl.Enum(rows["p"].unique().sort())).to_physical()
    )
    rows = rows.sort(order, maintain_order=True)
    return rows.with_columns(s=node(pl.when(starts("subject")).then(_S)))


def _write_nodes(rows: pl.DataFrame, opening: str, file: BinaryIO) -> None:
    first, last = pl.col("first"), pl.col("last")
    write_pieces(
        rows.with_columns(first=starts("subject", "p"), last=ends("subject", "p")),
        file,
        piece(_S.is_not_null(), piece(pl.col("subject") > 0, ","), opening, _S),
        ", ",
        piece(first, joined(_P, ": ", piece(~last, "["))),
        _O,
        piece(last & ~first, "]"),
        piece(ends("subject"), "}"),
    )
