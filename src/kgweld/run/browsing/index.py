"""The files of a run, read once. It stays whole and the same while the folder is written again."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl
from polars import selectors

from kgweld.formats.writers.spreadsheet import as_written
from kgweld.graph.model import CLASS, LINK
from kgweld.graph.vocabulary import local_name
from kgweld.run.browsing.shelf import Shelf, decoded
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.explain.references import Typed
from kgweld.run.folder import layout
from kgweld.run.ontology import CONTRADICTIONS

SAMPLE = 200


class RunIndex:
    """Each distinct text is held once, and the tables hold its number."""

    def __init__(self, folder: Path) -> None:
        self.run = RunFolder(folder)
        self.text = pl.Categorical(pl.Categories.random())
        named = self._read(layout.ENTITIES, "entity", as_written(pl.col("known_as")).alias("name"))
        self.entities = Shelf(named, "entity")
        clusters = self._numbered(self.run.clusters.lazy()).collect().rechunk()
        self.members, self.records = Shelf(clusters, "entity"), Shelf(clusters, "id")
        facts = self._read(layout.FACTS, pl.exclude("item", "graph_line", "graph"))
        self.facts = Shelf(facts, "entity")
        self.pointing = Shelf(facts, pl.when(pl.col("kind").is_in([LINK, CLASS])).then("value"))
        pairs = self._read(layout.PAIRS, pl.all())
        self.pairs = Shelf(pairs, "left_id"), Shelf(pairs, "right_id")
        self.evidence = Shelf(self._read(layout.EVIDENCE, pl.all()), "left_id")
        self.conflicts = Shelf(self._read(layout.CONFLICTS, *_sheet(probability=pl.Float64)), "entity")
        self.contradictions = (
            decoded(self._read(layout.CONTRADICTIONS, *_sheet(contradiction=pl.UInt32, line=pl.Int32)))
            if layout.CONTRADICTIONS in self.run.manifest["files"]
            else CONTRADICTIONS.to_frame()
        )
        self.properties = _properties(facts.filter(self.is_entity(facts["entity"])))
        self.classes = _classes(facts)

    def is_entity(self, ids: pl.Series) -> pl.Series:
        """Facts are also about classes, properties and edges."""
        return ids.to_physical().is_in(self.entities.frame["entity"].to_physical().implode())

    def names(self, entities: Iterable[str]) -> dict[str, str]:
        """Of those that are entities."""
        return {entity: name or entity for entity, name in self.entities.rows(entities).iter_rows()}

    def entity_of(self, source: str, id: str) -> str | None:
        return next(iter(self.records.rows([id]).filter(source=source)["entity"]), None)

    def identified(self, given: str) -> list[str]:
        """The entities that this is an id or IRI of, or the id or `SOURCE:ID` of a record of."""
        typed = Typed(given, self.run.manifest["entity_namespace"])
        near = pl.concat([self.members.rows([typed.entity]), self.records.rows(typed.ids)])
        return list(dict.fromkeys(entity for found in typed.readings(near) for entity in found["entity"]))

    def members_of(self, iri: str) -> pl.DataFrame:
        """The `entity`, still numbered, of each member of a class."""
        return self.pointing.coded([iri], "entity", "chosen").filter("chosen").drop("chosen")

    def properties_of(self, iri: str) -> pl.DataFrame:
        """The rows of `properties` that a sample of a class has; all, if it has no members."""
        used = self.facts.coded(self.members_of(iri)["entity"].head(SAMPLE), "property")["property"].unique()
        return self.properties.filter(pl.col("iri").is_in(used.to_list()) | used.is_empty())

    def _read(self, name: str, *columns: str | pl.Expr) -> pl.DataFrame:
        return self.run.read(name, lambda table: self._numbered(table.select(columns))).rechunk()

    def _numbered(self, table: pl.LazyFrame) -> pl.LazyFrame:
        return table.cast({selectors.string(): self.text})


def _sheet(**numbers: type[pl.DataType]) -> list[pl.Expr]:
    """The columns of a file that was written for spreadsheets."""
    typed = (pl.col(name).cast(dtype) for name, dtype in numbers.items())
    return [as_written(pl.exclude(*numbers)).name.keep(), *typed]


def _properties(facts: pl.DataFrame) -> pl.DataFrame:
    """`iri`, `name` and `facts` of each fused property of entities, those of the most sources first."""
    used = decoded(facts.group_by("source", iri="property", name="property_name").len())
    counted = used.group_by("iri", "name").agg(facts=pl.sum("len"), sources=pl.len())
    return counted.sort("sources", "facts", "name", descending=[True, True, False])


def _classes(facts: pl.DataFrame) -> pl.DataFrame:
    """`iri`, `name` and `entities` of each class, the largest first."""
    typed = facts.lazy().filter("chosen", kind=CLASS).group_by(iri="value").len("entities")
    counted = decoded(typed.collect()).sort("entities", "iri", descending=[True, False])
    return counted.with_columns(name=pl.Series(map(local_name, counted["iri"]), dtype=pl.String))
