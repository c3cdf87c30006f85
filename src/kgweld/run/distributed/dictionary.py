"""One dictionary from those of many parts, with the ids that a single process would have given."""

from collections.abc import Mapping, Sequence

import narwhals as nw
import polars as pl

from kgweld.engines import PART, PartEngine, Table
from kgweld.engines.held import RECORDS, STATEMENTS, TERMS, HeldGraph
from kgweld.engines.parted import Types
from kgweld.errors import InputError
from kgweld.graph import Source
from kgweld.graph.building import IDENTITY, join_parts, merge_terms
from kgweld.graph.model import row_number
from kgweld.graph.parts import TERM_SCHEMA, Part, renumbered
from kgweld.graph.records import roles

MAX_TERMS = 2**31 - 1
# A part's terms, each with its row `own` there, and its statements over those rows.
OWN_TERMS: Types = {
    **dict.fromkeys(["origin", "own", "source"], pl.Int32),
    **dict.fromkeys(["is_used", "is_schema", "is_key"], pl.Boolean),
    **TERM_SCHEMA,
}
OWN_STATEMENTS: Types = {PART: pl.Int32, **STATEMENTS}
# Until all are counted, an id is a place in its `range` of the terms' order.
_RANGE = {"range": pl.Int32}
_NUMBERS = {PART: pl.Int32, "own": pl.Int32, "term": pl.Int32, **_RANGE}
_SIZES = {**_RANGE, "source": pl.Int32, "size": pl.Int64}
_KEYS = {**_RANGE, "term": pl.Int32}


def own_tables(
    number: int, source: int, parts: Sequence[tuple[int, Part]], homes: Mapping[int, int]
) -> list[pl.DataFrame]:
    """OWN_TERMS and OWN_STATEMENTS of the part with this number. Each piece of it comes with its file."""
    if not parts:
        return [pl.DataFrame(schema=types) for types in (OWN_TERMS, OWN_STATEMENTS)]
    terms, statements, is_key = join_parts([(source, file, part) for file, part in parts], {source: homes})
    is_used, is_schema = map(pl.Series, roles(terms, statements))
    flags = {"is_used": is_used, "is_schema": is_schema, "is_key": is_key}
    return [
        terms.with_columns(origin=number, own=row_number(), source=source, **flags),
        statements.with_columns(pl.lit(number).alias(PART), order=pl.int_range(pl.len()) + (number << 32)),
    ]


def build_graph(
    engine: PartEngine, sources: tuple[Source, ...], terms: Table, statements: Table
) -> HeldGraph:
    """A common term comes once from each part, so no range is much larger than another."""
    terms, records, numbers, sizes, keys = engine.each_part(
        _number_range,
        [engine.ranges(terms, IDENTITY)],
        [{**TERMS, **_RANGE}, {**RECORDS, **_RANGE}, _NUMBERS, _SIZES, _KEYS],
    )
    counted = engine.collect(sizes).sort("source", "range")
    first_terms = _firsts(counted.filter(pl.col("source").is_null()).drop("source"), "terms")
    first_records = _firsts(counted.drop_nulls("source"), "records")

    def placed(table: Table, name: str, firsts: pl.DataFrame) -> Table:
        table = table.join(engine.load(firsts), on=firsts.drop("first").columns)
        return table.with_columns(nw.col(name) + nw.col("first")).drop("first")

    def numbered(_: int, rows: pl.DataFrame, ids: pl.DataFrame) -> list[pl.DataFrame]:
        ids = ids.join(first_terms, on="range").sort("own")
        return [renumbered(rows.sort("order"), ids["term"] + ids["first"])]

    return HeldGraph(
        engine,
        sources,
        placed(terms, "term", first_terms).drop("range"),
        engine.each_part(numbered, [statements, numbers], [STATEMENTS])[0],
        placed(placed(records, "term", first_terms), "record", first_records).drop("range"),
        frozenset(engine.collect(placed(keys, "term", first_terms))["term"]),
    )


def _number_range(number: int, rows: pl.DataFrame) -> list[pl.DataFrame]:
    terms, places = merge_terms(rows.select(TERM_SCHEMA.names()))
    rows = rows.with_columns(pl.col("origin").alias(PART), term=places)
    uses = rows.group_by("source", "term").agg(pl.col("is_used", "is_schema").any())
    records = uses.filter("is_used", ~pl.col("is_schema")).sort("source", "term")
    records = records.with_columns(
        record=row_number().over("source"), id=terms["id"].fill_null(terms["text"]).gather(records["term"])
    )
    sizes = records.group_by("source").len("size").cast({"size": pl.Int64})
    sizes = sizes.vstack(pl.DataFrame([(None, terms.height)], sizes.schema, orient="row"))
    found = [terms.with_columns(term=row_number()), records, rows, sizes, rows.filter("is_key")]
    return [frame.with_columns(range=number) for frame in found]


def _firsts(sizes: pl.DataFrame, what: str) -> pl.DataFrame:
    if sizes["size"].sum() > MAX_TERMS:
        raise InputError(f"The sources have more than {MAX_TERMS:,} {what}.", remedy="Split the job.")
    return sizes.with_columns(first=(pl.col("size").cum_sum() - pl.col("size")).cast(pl.Int32)).drop("size")
