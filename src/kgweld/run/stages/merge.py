"""Every statement, restated about entities and in the fused vocabulary."""

from dataclasses import dataclass

import narwhals as nw
import polars as pl

from kgweld.engines import Table
from kgweld.graph import Graph, Kind
from kgweld.graph.model import AS_IS, LINK, row_number
from kgweld.run.results.naming import known_as, rank_names
from kgweld.run.stages.axioms import fused_terms
from kgweld.run.stages.cells import KINDS, fused_cells
from kgweld.run.stages.entities import Entities
from kgweld.schema import Schema
from kgweld.values import Values


@dataclass(frozen=True)
class Merged:
    """The statements as integers. Text is looked up only when it is written.

    facts: a row for each statement, or for each item of its list, in the order of `entity` and `attribute`.
        `statement` is a row of the graph's; `record` is its subject. `entity` is what the fact is about (null
        in an ontology and on an edge) and `target` what it points at; for an inverse property these are
        swapped. `cell` is a row of `cells`, and `kind` says what sort of value it has.
    attributes: `iri` and `name` of each fused property, and its `rank` as a source of names.
    uses: `source`, `predicate`, `attribute`, `inverse`, `scale`, `bare`: how a source's property enters one.
    names: what to call each entity.
    """

    graph: Graph
    schema: Schema
    entities: Entities
    facts: pl.DataFrame
    attributes: pl.DataFrame
    uses: pl.DataFrame
    cells: pl.DataFrame
    names: pl.Series

    def attributes_of(self, *iris: str) -> list[int]:
        return self.attributes["iri"].is_in(iris).arg_true().to_list()


def merge(
    graph: Graph,
    values: Values,
    schema: Schema,
    entities: Entities,
    only: pl.Series | None = None,
    ranks: pl.Series | None = None,
) -> Merged:
    """Put entities in the place of records, and fused properties in the place of each source's own.

    `only` marks the statements to take, if not all. `ranks` are those of the attributes, if settled.
    """
    attributes, uses = fused_attributes(schema)
    cells = fused_cells(graph, values, schema, uses)
    statements = graph.statements.select("source", "subject", "predicate", "object", statement=row_number())
    facts = _facts(graph, statements if only is None else statements.filter(only), entities, uses, cells)
    attributes = (
        rank_names(attributes, facts, cells) if ranks is None else attributes.with_columns(rank=ranks)
    )
    return Merged(
        graph,
        schema,
        entities,
        facts,
        attributes,
        uses,
        cells,
        known_as(graph, entities, facts, attributes, cells),
    )


def fused_attributes(schema: Schema) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `attributes`, as yet without `rank`, and the `uses` of `Merged`."""
    attributes = schema.properties.select(iri="fused", name="name").unique("iri").sort("name")
    uses = schema.properties.join(attributes.select(fused="iri", attribute=row_number()), on="fused")
    predicate = pl.col("property").alias("predicate")
    return attributes, uses.select("source", predicate, "attribute", "inverse", "scale", "bare")


def identities(merged: Merged, facts: pl.DataFrame) -> pl.DataFrame:
    """Columns that, with the value of their cells, are equal for facts that are one triple."""
    said = merged.graph.statements.select("subject", "object").gather(facts["statement"])
    terms = fused_terms(merged.schema)
    subject, object_ = (pl.col(end).replace(terms["term"], terms["first"]) for end in said.columns)
    return facts.hstack(said).select(
        "entity",
        "attribute",
        "target",
        subject=pl.when(pl.col("entity").is_null()).then(subject),
        object=pl.when(pl.col("target").is_null(), pl.col("cell").is_null()).then(object_),
    )


def turn_inverses(statements: Table, subject: str, object_: str) -> Table:
    """Swap these two columns of entities where the property is `inverse`, and both ends are entities."""
    start, end = nw.col(subject), nw.col(object_)
    turned = nw.when(nw.col("inverse") & ~start.is_null() & ~end.is_null())
    return statements.with_columns(
        turned.then(end).otherwise(start).alias(subject), turned.then(start).otherwise(end).alias(object_)
    )


def _facts(
    graph: Graph, facts: pl.DataFrame, entities: Entities, uses: pl.DataFrame, cells: pl.DataFrame
) -> pl.DataFrame:
    facts = graph.with_records(graph.with_records(facts, "subject", "record"), "object", "other")
    facts = facts.with_columns(
        entity=entities.of_record.gather(facts["record"]),
        target=entities.of_record.gather(facts["other"]),
        on_edge=(graph.terms["kind"] == Kind.EDGE).gather(facts["subject"]),
    )
    described = pl.col("entity").is_not_null() | pl.col("on_edge")
    kind = pl.when(pl.col("target").is_not_null()).then(pl.lit(LINK, KINDS)).otherwise(pl.lit(AS_IS, KINDS))
    numbered = cells.lazy().select("source", "predicate", "object", "kind", cell=row_number(), described=True)
    used = nw.from_native(facts.lazy().join(uses.lazy(), on=["source", "predicate"], how="left"))
    turned: pl.LazyFrame = turn_inverses(used, "entity", "target").to_native()
    return (
        turned
        # An ontology's statements stay as they are: no splitting into items, and no placeholders.
        .with_columns(described=described)
        .join(numbered, on=["source", "predicate", "object", "described"], how="left")
        .with_columns(kind=pl.coalesce("kind", kind))
        .sort(
            _pack(pl.col("entity").fill_null(pl.col("subject") + entities.table.height), pl.col("attribute")),
            _pack(pl.col("record").fill_null(pl.col("source")), pl.col("object")),
            "cell",
            "statement",
        )
        .select("statement", "record", "entity", "attribute", "target", "cell", "kind")
        .collect()
    )


def _pack(high: pl.Expr, low: pl.Expr) -> pl.Expr:
    """One sort key from two: sorting is quicker by few columns."""
    return high.cast(pl.Int64) * 2**32 + low
