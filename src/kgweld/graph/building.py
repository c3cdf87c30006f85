"""Join the parts of all sources into one graph whose numbering depends on content alone."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from kgweld.graph.model import Graph, Kind, Source
from kgweld.graph.parts import POSITIONS, Part, renumbered
from kgweld.graph.records import find_records

IDENTITY = ("kind", "text", "datatype", "language")
_PART_FILE = re.compile(r"(?<![^/\\])part-\d{5}[^/\\]*\.n[tq](\.\w+)?$")


def assemble(sources: Sequence[tuple[Source, Sequence[Sequence[Part]]]]) -> Graph:
    """Build the graph from each source and the parts of each of its files."""
    ordered = sorted(sources, key=lambda pair: pair[0].name)
    placed = [
        (source, file, part)
        for source, (_, files) in enumerate(ordered)
        for file, parts in enumerate(files)
        for part in parts
    ]
    homes = {n: blank_homes(file.path for file in source.files) for n, (source, _) in enumerate(ordered)}
    terms, statements, is_key = join_parts(placed, homes)
    return Graph(
        sources=tuple(source for source, _ in ordered),
        terms=terms.drop("id"),
        statements=statements,
        records=find_records(terms, statements),
        keys=frozenset(is_key.arg_true().to_list()),
    )


def blank_homes(paths: Iterable[str]) -> dict[int, int]:
    """A folder's `part-00000.nt` and so on share blank nodes: each one's number, to the first."""
    firsts: dict[str, int] = {}
    return {
        number: firsts.setdefault(path[: found.start()], number)
        for number, path in enumerate(paths)
        if (found := _PART_FILE.search(path))
    }


def join_parts(
    placed: Sequence[tuple[int, int, Part]], homes: Mapping[int, Mapping[int, int]]
) -> tuple[pl.DataFrame, pl.DataFrame, pl.Series]:
    """From parts with their source and file: the terms in order, the statements, and which terms are keys.

    `homes` has each source's `blank_homes`.
    """
    scoped = (_scoped(part.terms, source, homes[source].get(file, file)) for source, file, part in placed)
    terms, numbers = merge_terms(pl.concat(scoped))
    offsets = np.cumsum([0] + [part.terms.height for *_, part in placed])
    statements = pl.concat(
        (
            _placed(renumbered(part.statements, numbers.slice(int(offset), part.terms.height)), source, file)
            for (source, file, part), offset in zip(placed, offsets, strict=False)
        ),
        rechunk=True,
    )
    keys = [key for *_, part in placed for key in part.keys]
    return terms, statements, (terms["kind"] == Kind.COLUMN) & terms["text"].is_in(keys)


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


def merge_terms(terms: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The distinct terms in order, and the number among them of each term given."""
    terms = terms.rechunk()
    # Polars sorts quickest by a text column, so the kinds are put in order afterwards.
    order = terms.select(pl.arg_sort_by(IDENTITY[1:])).to_series().to_numpy()
    order = order[np.argsort(terms["kind"].to_numpy()[order], kind="stable")]
    ordered = terms[order]
    first = pl.repeat(False, terms.height, eager=True)
    for column in ordered[IDENTITY]:
        first |= column.ne_missing(column.shift())
    numbers = np.empty(terms.height, dtype=np.int32)
    numbers[order] = first.cum_sum().to_numpy() - 1
    return ordered.filter(first).rechunk(), pl.Series(numbers)


def _placed(statements: pl.DataFrame, source: int, file: int) -> pl.DataFrame:
    return statements.select(
        pl.lit(source, pl.Int32).alias("source"), *POSITIONS, pl.lit(file, pl.Int32).alias("file"), "line"
    )
