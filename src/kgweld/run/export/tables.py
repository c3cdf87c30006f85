"""A run's tables for programs: typed, and with every cell exact."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

from kgweld.errors import UsageError, require_among
from kgweld.formats.rdf.ntriples import describe
from kgweld.graph import Kind
from kgweld.graph.vocabulary import RDF, XSD
from kgweld.run.export.elements import Column, Elements
from kgweld.run.export.finished import ASSERTED, TRIPLES, Finished
from kgweld.run.export.property_graph import NODE, PropertyGraph

TABLES = ("entities", "edges", "triples", "clusters", "conflicts", "facts", "pairs")
BATCH = 200_000


def table_batches(run: Finished, table: str, graph: str = ASSERTED) -> Iterator[pl.DataFrame]:
    """The table in one or more pieces."""
    require_among(table, TABLES, "table")
    if graph != ASSERTED and table != "triples":
        raise UsageError(f"The {graph} facts are only in the table `triples`.")
    run.require(graph)
    match table:
        case "entities":
            common = {*run["entities"].collect_schema().names(), *(column.name for column in NODE)}
            return _wide(
                PropertyGraph(run).nodes, lambda c: bool({c.name, c.name.rpartition("@")[0]} & common)
            )
        case "edges":
            return _wide(PropertyGraph(run).edges, lambda _: True)
        case "triples":
            return map(_as_text, chain([TRIPLES.to_frame()], run.triples(graph)))
    return chain([run[table].clear().collect()], run[table].collect_batches(chunk_size=BATCH))


def write_parquet(batches: Iterator[pl.DataFrame], path: Path, row_group: int | None = None) -> int:
    """Write one batch at a time. Returns the number of rows."""
    first, heights = next(batches), []

    def counted(*_: object) -> Iterator[pl.DataFrame]:
        for batch in chain([first], batches):
            heights.append(batch.height)
            yield batch

    with path.open("wb") as file:
        rows = register_io_source(counted, schema=first.schema)
        rows.sink_parquet(file, compression_level=1, row_group_size=row_group)
    return sum(heights)


def terms_of(tokens: pl.Series) -> pl.DataFrame:
    """`text`, `datatype` and `language` of N-Triples terms. A term is a literal if it has a datatype."""
    nothing = pl.DataFrame(schema=dict.fromkeys(("datatype", "language"), pl.String))
    terms = pl.concat([describe(tokens.alias("token")), nothing], how="diagonal")
    kind, text = pl.col("kind"), pl.col("text")
    usual = (
        pl.when(pl.col("language").is_null())
        .then(pl.lit(XSD + "string"))
        .otherwise(pl.lit(RDF + "langString"))
    )
    return terms.select(
        text=pl.when(kind == Kind.BLANK).then("_:" + text).otherwise(text),
        datatype=pl.when(kind == Kind.LITERAL).then(pl.coalesce("datatype", usual)),
        language="language",
    )


def _as_text(triples: pl.DataFrame) -> pl.DataFrame:
    names = triples.select(pl.col("s", "p").str.strip_prefix("<").str.strip_suffix(">"))
    names.columns = ["subject", "predicate"]
    return names.hstack(terms_of(triples["o"]).rename({"text": "object"}))


def _wide(elements: Elements, keep: Callable[[Column], bool]) -> Iterator[pl.DataFrame]:
    for height, columns in elements.typed(keep):
        empty = pl.repeat(None, height, dtype=pl.Int64, eager=True)
        yield pl.DataFrame(
            {
                name: cells["value"].gather(
                    empty.clone().scatter(cells["row"], pl.int_range(cells.height, eager=True))
                )
                for name, cells in columns.items()
            }
        )
