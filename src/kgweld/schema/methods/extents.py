"""The instances of terms: the entities in a class, and the facts that a property states."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from kgweld.graph import Kind
from kgweld.schema.elements import PROPERTY, term
from kgweld.schema.matrices import number
from kgweld.schema.ontology import holds_instances
from kgweld.schema.ontology.model import Ontologies, ancestors
from kgweld.values import Values

# Instances are handed up this many is-a links.
_LEVELS = 8


@dataclass
class Extents:
    """An `entity` is the same number in both sources where their records match, and is then `shared`."""

    ontologies: Ontologies
    parents: pl.DataFrame
    values: Callable[[], Values]
    clusters: Callable[[], pl.DataFrame | None]

    @cached_property
    def exist(self) -> bool:
        return holds_instances(self.ontologies.graph, self.ontologies.terms)

    @cached_property
    def entities(self) -> pl.DataFrame:
        """`source`, `term`, `entity`, `shared`. Empty unless both sources describe things."""
        records = self.ontologies.graph.records["source", "term"].with_columns(entity="term")
        if not self.exist:
            records = records.clear()
        elif (clusters := self.clusters()) is not None:
            records = records.with_columns(clusters.sort("record")["entity"].cast(pl.Int32))
        return records.with_columns(shared=pl.col("source").n_unique().over("entity") > 1)

    @cached_property
    def members(self) -> pl.DataFrame:
        """`element`, `entity`, `shared`: the instances of each class and of the classes under it."""
        terms = self.ontologies.terms.filter(~pl.col("reserved"))["element", "source"]
        stated = self.ontologies.instances.join(terms, on="element").join(
            self.entities, on=["source", "term"]
        )
        stated = stated["element", "entity", "shared"]
        if stated.is_empty():
            return stated
        inherited = stated.join(ancestors(self.parents, _LEVELS), on="element").with_columns(element="other")
        return pl.concat([stated, inherited[stated.columns]]).unique()

    @cached_property
    def cells(self) -> pl.DataFrame:
        """The typed values, without placeholders and row numbers: row 17 here is not row 17 there."""
        values = self.values()
        counters = values.columns.filter(kind="counter")
        return values.cells.drop_nulls("key").join(
            counters, ["source", "property"], "anti", maintain_order="left"
        )

    @cached_property
    def facts(self) -> pl.DataFrame:
        """`element`, `entity`, `shared` and `value`: an entity, or below 0 for a normalised literal.

        `comparable` is false for a link to a thing that the other source lacks.
        """
        graph, entities = self.ontologies.graph, self.entities
        properties = self.ontologies.terms.filter(~pl.col("reserved"), kind=PROPERTY)
        stated = (
            graph.statements.select("source", "object", term="subject", property="predicate")
            .join(entities, on=["source", "term"])
            .join(properties.select("source", "element", property="term"), on=["source", "property"])
        )
        targets = entities.select("source", object="term", value="entity", comparable="shared")
        found = [stated.join(targets, on=["source", "object"])]
        literals = stated.filter(term(graph, "object", "kind") == Kind.LITERAL)
        if not literals.is_empty():
            cells = self.cells["source", "property", "object", "key"]
            cells = cells.with_columns(value=-1 - number("key"), comparable=True).drop("key")
            found.append(literals.join(cells, on=["source", "property", "object"]))
        return pl.concat(
            part["element", "entity", "shared", "value", "comparable"] for part in found
        ).unique()


def features(frame: pl.DataFrame, feature: str | pl.Expr) -> pl.DataFrame:
    """The `item` and `feature` that `Sets` takes."""
    return frame.select(item="element", feature=pl.coalesce(feature).cast(pl.Int64))


FACT = pl.col("entity").cast(pl.Int64) * (1 << 32) + pl.col("value")
