"""Read sources of any format into one graph."""

from collections.abc import Mapping, Sequence

import polars as pl

from kgweld.formats.delimited import read_delimited
from kgweld.formats.files import File
from kgweld.formats.keys import named_key, row_ids, unique_key
from kgweld.formats.minting import COLUMN, ROW, TEXT, Mint
from kgweld.formats.ntriples import read_lines
from kgweld.formats.options import ReadOptions
from kgweld.formats.sources import SourceLike, name_sources
from kgweld.formats.tables import to_cells
from kgweld.graph import Graph, Source
from kgweld.graph.building import assemble
from kgweld.graph.vocabulary import DEFAULT_BASE
from pathlib import Path


def read_sources(
    sources: Sequence[SourceLike] | Mapping[str, SourceLike],
    options: Mapping[str, ReadOptions] | None = None,
    *,
    base_iri: str = DEFAULT_BASE,
    skip_bad_rows: bool = False,
    sample: int | None = None,
) -> Graph:
    """Read every source into one graph."""
    read = []
    for source in name_sources(sources):
        file = File(source.content, (options or {}).get(source.name, ReadOptions()), skip_bad_rows, sample)
        if file.name.endswith(".nt"):
            file.infer(format="ntriples")
            parts = read_lines(file)
        else:
            file.infer(format="csv")
            table = to_cells(read_delimited(file), file)
            key = named_key(table) or unique_key(table)
            tokens = (
                table.cells.join(row_ids(table, key), on="row")
                .sort("row", "column")
                .select(
                    subject=ROW + pl.col("id"),
                    predicate=COLUMN + pl.col("column").cast(pl.String),
                    object=TEXT + pl.col("value"),
                    line="line",
                )
            )
            parts = [Mint(base_iri, source.name).part(tokens, key)]
        read.append((Source(source.name, (file.report(sum(p.statements.height for p in parts)),)), [parts]))
    return assemble(read)


def read_table(source: SourceLike, options: ReadOptions | None = None) -> pl.DataFrame:
    """Any table as text columns, plus LINE."""
    return read_delimited(File(Path(source), options or ReadOptions()))
