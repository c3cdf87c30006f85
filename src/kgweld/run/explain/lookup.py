"""Finding records, entities and their facts in a run folder, without reading all of it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from kgweld.errors import InputError
from kgweld.report.wording import inline
from kgweld.run.explain.references import Typed
from kgweld.run.explain.references import reference as reference
from kgweld.run.folder.files import RunFiles
from kgweld.run.folder.layout import (
    CLUSTERS,
    CONFLICTS,
    CONTRADICTIONS,
    ENTITIES,
    EVIDENCE,
    FACTS,
    PAIRS,
    REDIRECTS,
)
from kgweld.run.ontology import KEPT_APART
from kgweld.run.results.naming import SAYS_NAME

MOST_CHOICES = 8
# A larger clusters.csv is searched anew for each question, and not held.
MOST_HELD_BYTES = 32 << 20


@dataclass(frozen=True)
class Found:
    """What an id names: one record, or all the records of an entity, as rows of clusters.csv.

    redirect: a sentence, if the id is one that an earlier run gave.
    """

    entity: str
    records: pl.DataFrame
    redirect: str | None = None


class RunFolder(RunFiles):
    """A finished run, to be asked about."""

    @cached_property
    def clusters(self) -> pl.DataFrame:
        return self._rows(CLUSTERS, pl.lit(True)).cast({"probability": pl.Float64})

    def records_where(self, condition: pl.Expr) -> pl.DataFrame:
        """Some rows of `clusters`."""
        file = self.folder / CLUSTERS
        if "clusters" in vars(self) or (file.is_file() and file.stat().st_size <= MOST_HELD_BYTES):
            return self.clusters.filter(condition)
        return self._rows(CLUSTERS, condition).cast({"probability": pl.Float64})

    @cached_property
    def redirects(self) -> pl.DataFrame:
        """`old`, `new` and `reason`."""
        if REDIRECTS in self.manifest["files"]:
            return self._rows(REDIRECTS, pl.lit(True))
        return pl.DataFrame(schema=dict.fromkeys(("old", "new", "reason"), pl.String))

    def find(self, given: str) -> Found:
        """Try an entity's id or IRI, a record's `SOURCE:ID`, id or IRI, an id of old, and then a name.

        A name is the one that an entity is known by, or else any that a source gives it.
        """
        typed = Typed(given, self.manifest["entity_namespace"])
        near = self.records_where((pl.col("entity") == typed.entity) | pl.col("id").is_in(typed.ids))
        for records in typed.readings(near):
            return self._one(given, records)
        if (redirects := self.redirects.filter(old=typed.entity)).height:
            return self._redirected(*redirects.row(0))
        named = self._rows(ENTITIES, pl.col("known_as").str.to_lowercase() == given.lower(), "entity")
        if named.is_empty():
            said = pl.col("property").str.contains(SAYS_NAME)
            named = self._rows(
                FACTS, said & (pl.col("source_value").str.to_lowercase() == given.lower()), "entity"
            )
        return self._one(given, self.records_of(named["entity"].drop_nulls().unique()))

    def _redirected(self, old: str, new: str | None, reason: str) -> Found:
        if new is None:
            raise InputError(
                f"the entity {old} was removed: none of its records is in the sources any more.",
                file=self.folder,
            )
        return Found(new, self.records_of([new]), f"{old} was {reason}, and is now {new}.")

    def current(self, entity: str) -> list[str]:
        """The entities that an id or IRI stands for today: itself or its heir, then what was split off."""
        entity = entity.removeprefix(self.manifest["entity_namespace"])
        alive = [entity] if self.records_of([entity]).height else []
        return alive + self.redirects.filter(old=entity)["new"].drop_nulls().to_list()

    def _one(self, given: str, records: pl.DataFrame) -> Found:
        entities = records.unique("entity", keep="first", maintain_order=True)
        if entities.height == 1:
            return Found(entities["entity"][0], records)
        if entities.is_empty():
            raise InputError(
                f'no record or entity is called "{given}".',
                file=self.folder,
                remedy=self._near(given)
                or "Give an entity or an id from clusters.csv, SOURCE:ID, or a name from entities.csv.",
            )
        choices = entities.head(MOST_CHOICES).select("entity", reference())
        names = self.names(choices["entity"])
        listed = sorted(f"{record} ({names.get(entity, entity)})" for entity, record in choices.iter_rows())
        raise InputError(
            f'"{given}" fits {entities.height:,} entities.',
            file=self.folder,
            remedy=f"Say which, as SOURCE:ID: {', '.join(listed)}.",
        )

    def _near(self, given: str) -> str | None:
        """Offer the shortest names that have all the words."""
        name = pl.col("known_as").str
        if not (words := re.findall(r"\w+", given.lower())[:MOST_CHOICES]):
            return None
        fits = pl.all_horizontal(name.to_lowercase().str.contains(word, literal=True) for word in words)
        near = self._rows(ENTITIES, fits, "known_as", "entity").sort(name.len_chars(), "known_as", "entity")
        listed = [f"{inline(known)} ({entity})" for known, entity in near.head(MOST_CHOICES).iter_rows()]
        return f"Did you mean {', or '.join(listed)}?" if listed else None

    def records_of(self, entities: Collection[str] | pl.Series) -> pl.DataFrame:
        if self.parts_of(CLUSTERS):
            return self._about(CLUSTERS, entities).cast({"probability": pl.Float64})
        return self.records_where(pl.col("entity").is_in(list(entities)))

    def names(self, entities: Collection[str] | pl.Series) -> dict[str, str]:
        return dict(self._about(ENTITIES, entities, "entity", "known_as").iter_rows())

    def facts(self, entities: Collection[str]) -> pl.DataFrame:
        return self._about(FACTS, entities)

    def places(self, *columns: str) -> pl.DataFrame:
        """`graph_line`, and the `file` and `line` (or other columns) of each statement that says the same."""
        same, columns = ("entity", "property", "value", "language"), columns or ("file", "line")
        rows = self._rows(
            FACTS, pl.col("status").is_in(["accepted", "unresolved"]), *same, "graph_line", *columns
        )
        return rows.select(*columns, pl.coalesce("graph_line", pl.min("graph_line").over(same))).drop_nulls(
            "graph_line"
        )

    def partings(self, records: pl.DataFrame) -> pl.DataFrame:
        """The rows of the contradictions for which some of these records were kept apart."""
        if CONTRADICTIONS not in self.manifest["files"]:
            return pl.DataFrame(schema={"contradiction": pl.String})
        ids = pl.col("id").is_in(records["id"].implode()) | pl.col("value").is_in(records["id"].implode())
        rows = self._rows(CONTRADICTIONS, pl.col("outcome") == KEPT_APART)
        return rows.filter(ids.any().over("contradiction"))

    def conflicts(self, entities: Collection[str]) -> pl.DataFrame:
        return self._about(CONFLICTS, entities)

    def pairs(self, records: pl.DataFrame) -> pl.DataFrame:
        """The weighed pairs that touch these records, the likeliest first."""
        return self._touching(PAIRS, records).sort("probability", descending=True, maintain_order=True)

    def evidence(self, records: pl.DataFrame) -> pl.DataFrame:
        return self._touching(EVIDENCE, records)

    def _touching(self, name: str, records: pl.DataFrame) -> pl.DataFrame:
        ids, references = records["id"].to_list(), records.select(reference()).to_series().to_list()
        rows = self._rows(name, pl.col("left_id").is_in(ids) | pl.col("right_id").is_in(ids))
        return rows.filter(reference("left_").is_in(references) | reference("right_").is_in(references))

    def _rows(self, name: str, condition: pl.Expr, *columns: str) -> pl.DataFrame:
        return self.read(name, lambda table: table.filter(condition).select(columns or pl.all()))

    def _about(self, name: str, entities: Collection[str] | pl.Series, *columns: str) -> pl.DataFrame:
        ids = list(entities)
        own = pl.col("entity").is_in(ids)
        return self.read(name, lambda table: table.filter(own).select(columns or pl.all()), ids)
