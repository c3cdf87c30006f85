"""Join the parts of all sources into one graph whose numbering depends on content alone."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kgweld.graph.model import Graph, Kind, Source
from kgweld.graph.parts import POSITIONS, Part
from kgweld.graph.records import find_records

IDENTITY = ("kind", "text", "datatype", "language")


def assemble(sources: Sequence[tuple[Source, Sequence[Sequence[Part]]]]) -> Graph:
    """Build the graph from each source and the parts of each of its files."""
    ordered = sorted(sources, key=lambda pair: pair[0].name)
    placed = [
        (source, file, part)
        for source, (_, files) in enumerate(ordered)
        for file, parts in enumerate(files)
        for part in parts
    ]
    terms, numbers = _merge_terms(pl.concat(_scoped(p.terms, source, file) for source, file, p in placed))
    offsets = np.cumsum([0] + [part.terms.height for *_, part in placed])
    statements = pl.concat(
        (
            _renumbered(part, numbers.slice(int(offset), part.terms.height), source, file)
            for (source, file, part), offset in zip(placed, offsets, strict=False)
        ),
        rechunk=True,
    )
    keys = [key for *_, part in placed for key in part.keys]
    is_key = (terms["kind"] == Kind.COLUMN) & terms["text"].is_in(keys)
    return Graph(
        sources=tuple(source for source, _ in ordered),
        terms=terms.drop("id"),
        statements=statements,
        records=find_records(terms, statements),
        keys=frozenset(is_key.arg_true().to_list()),
    )


def _scoped(terms: pl.DataFrame, source: int, file: int) -> pl.DataFrame:
    """A blank node's label means nothing outside its file, so the label gets the file in front."""
    blank = pl.col("kind") == Kind.BLANK
    if not terms.select(blank.any()).item():
        return terms
    text = pl.col("text")
    return terms.with_columns(
        text=pl.when(blank).then(f"s{source}f{file}_" + text).otherwise(text),
        id=pl.when(blank).then((f"_:f{file}_" if file else "_:") + text).otherwise("id"),
    )


def _merge_terms(terms: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The distinct terms in order, and the number among them of each term given."""
    ordered = terms.with_row_index("given").sort(IDENTITY)
    differs = pl.any_horizontal(pl.col(IDENTITY).ne_missing(pl.col(IDENTITY).shift()))
    first = ordered.select(differs).to_series()
    numbers = np.empty(terms.height, dtype=np.int32)
    numbers[ordered["given"].to_numpy()] = first.cum_sum().to_numpy() - 1
    return ordered.filter(first).drop("given").rechunk(), pl.Series(numbers)


def _renumbered(part: Part, numbers: pl.Series, source: int, file: int) -> pl.DataFrame:
    return part.statements.select(
        pl.lit(source, pl.Int32).alias("source"),
        *(numbers.gather(part.statements[name]).alias(name) for name in POSITIONS),
        pl.lit(file, pl.Int32).alias("file"),
        "line",
    )
