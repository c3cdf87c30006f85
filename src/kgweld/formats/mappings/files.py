"""Mapping files: SSSOM TSV, and the Alignment API's RDF."""

import os
import re
from pathlib import Path
from typing import TypeGuard

import polars as pl

from kgweld.errors import UsageError
from kgweld.formats.files import File
from kgweld.formats.mappings.alignment_api import as_alignment, read_alignment
from kgweld.formats.mappings.sssom import as_sssom, read_sssom
from kgweld.formats.sources import require
from kgweld.graph.vocabulary import DEFAULT_BASE

PathLike = str | os.PathLike[str]

_READ = pl.Schema(
    {
        "left": pl.String,
        "right": pl.String,
        "relation": pl.String,
        "confidence": pl.Float64,
        "line": pl.Int32,
        "scale": pl.Float64,
    }
)
_HEAD_BYTES = 1 << 16


def mapping_format(path: PathLike) -> str:
    """The format that a file to be written has, by its ending."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".tsv", ".rdf", ".xml"):
        raise UsageError(
            f'Mappings cannot be written as "{Path(path).name}". '
            "End the name with .sssom.tsv for SSSOM, or with .rdf for the Alignment API."
        )
    return "sssom" if suffix == ".tsv" else "alignment"


def write_mappings(mappings: pl.DataFrame, path: PathLike, *, base_iri: str = DEFAULT_BASE) -> None:
    """Write a frame shaped as `Schema.table` gives it, in the format that the path's ending names."""
    relation = pl.when("inverse").then(pl.lit("inverse")).otherwise("relation")
    rows = mappings.with_columns(relation=relation)
    text = as_sssom(rows, base_iri) if mapping_format(path) == "sssom" else as_alignment(rows)
    Path(path).write_text(text, encoding="utf-8", newline="\n")


def is_mapping_file(path: object) -> TypeGuard[PathLike]:
    """Whether this is the path of an SSSOM or Alignment API file, by how the file starts."""
    if not isinstance(path, str | os.PathLike) or not Path(path).is_file():
        return False
    head = next(File(Path(path)).blocks(_HEAD_BYTES), b"").replace(b"\0", b"")
    return bool(re.search(rb"heterogeneity/alignment|#\s*curie_map:|\bsubject_id\b.*\bobject_id\b", head))


def read_mappings(path: PathLike) -> pl.DataFrame:
    """`left` and `right` (whole IRIs), `relation`, `confidence`, `line` and, in SSSOM, `scale`.

    The relation is `=`, `<`, `>`, `%` (disjoint), `!=` (denied), `inverse`, or else as it was written.
    """
    require(Path(path))
    file = File(Path(path))
    text = file.text()
    rows = read_alignment(text, file) if text.lstrip().startswith("<") else read_sssom(text, file)
    return pl.DataFrame(list(rows), _READ, orient="row")
