"""Finding records, entities and their facts in a run folder, without reading all of it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from kgweld.errors import InputError
from kgweld.run.folder import (
    CLUSTERS,
    CONFLICTS,
    CONTRADICTIONS,
    ENTITIES,
    EVIDENCE,
    FACTS,
    PAIRS,
    REDIRECTS,
    open_run,
)
from kgweld.run.ontology import KEPT_APART

MOST_CHOICES = 8


@dataclass(frozen=True)
class Found:
    """What an id names: one record, or all the records of an entity, as rows of clusters.csv.

    redirect: a sentence, if the id is one that an earlier run gave.
    """

    entity: str
    records: pl.DataFrame
    redirect: str | None = None


def reference(prefix: str = "") -> pl.Expr:
    """`SOURCE:ID`, which names one record."""
    return pl.col(f"{prefix}source") + ":" + pl.col(f"{prefix}id")


class RunFolder:
    """A finished run, to be asked about."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = open_run(folder)

    @cached_property
    def clusters(self) -> pl.DataFrame:
        return self._rows(CLUSTERS, pl.lit(True)).with_columns(pl.col("probability").cast(pl.Float64))

    @cached_property
    def redirects(self) -> pl.DataFrame:
        """`old`, `new` and `reason`."""
        if REDIRECTS in self.manifest["files"]:
            return self._rows(REDIRECTS, pl.lit(True))
        return pl.DataFrame(schema=dict.fromkeys(("old", "new", "reason"), pl.String))

    def find(self, given: str) -> Found:
        """Try an entity's id or IRI, a record's `SOURCE:ID`, id or IRI, an id of old, and then a name."""
        namespace = self.manifest["entity_namespace"]
        wanted = given[1:-1] if given.startswith("<") and given.endswith(">") else given
        source, _, row = wanted.removeprefix(namespace.removesuffix("entity/")).partition("/")
        for condition in (
            pl.col("entity") == wanted.removeprefix(namespace),
            reference() == wanted,
            pl.col("id").is_in([given, wanted]),
            (pl.col("source") == unquote(source)) & (pl.col("id") == unquote(row)),
        ):
            if (records := self.clusters.filter(condition)).height:
                return self._one(given, records)
        if (redirects := self.redirects.filter(old=wanted.removeprefix(namespace))).height:
            return self._redirected(*redirects.row(0))
        named = self._rows(ENTITIES, pl.col("known_as").str.to_lowercase() == given.lower(), "entity")
        return self._one(given, self.records_of(named["entity"]))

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
        alive = [entity] if entity in self.clusters["entity"] else []
        return alive + self.redirects.filter(old=entity)["new"].drop_nulls().to_list()

    def _one(self, given: str, records: pl.DataFrame) -> Found:
        entities = records.unique("entity", keep="first", maintain_order=True)
        if entities.height == 1:
            return Found(entities["entity"][0], records)
        if entities.is_empty():
            raise InputError(
                f'no record or entity is called "{given}".',
                file=self.folder,
                remedy="Give an entity or an id from clusters.csv, SOURCE:ID, or a name from entities.csv.",
            )
        choices = entities.head(MOST_CHOICES).select("entity", reference())
        names = self.names(choices["entity"])
        listed = sorted(f"{record} ({names.get(entity, entity)})" for entity, record in choices.iter_rows())
        raise InputError(
            f'"{given}" fits {entities.height:,} entities.',
            file=self.folder,
            remedy=f"Say which, as SOURCE:ID: {', '.join(listed)}.",
        )

    def records_of(self, entities: Collection[str] | pl.Series) -> pl.DataFrame:
        return self.clusters.filter(pl.col("entity").is_in(list(entities)))

    def names(self, entities: Collection[str] | pl.Series) -> dict[str, str]:
        rows = self._rows(ENTITIES, pl.col("entity").is_in(list(entities)), "entity", "known_as")
        return dict(rows.iter_rows())

    def facts(self, entities: Collection[str]) -> pl.DataFrame:
        return self._rows(FACTS, pl.col("entity").is_in(list(entities)))

    def places(self) -> pl.DataFrame:
        """`graph_line`, and the `file` and `line` of each statement that says what that line does."""
        same = "entity", "property", "value", "language"
        rows = self._rows(
            FACTS, pl.col("status").is_in(["accepted", "unresolved"]), *same, "graph_line", "file", "line"
        )
        return rows.select(
            "file", "line", pl.coalesce("graph_line", pl.min("graph_line").over(same))
        ).drop_nulls("graph_line")

    def partings(self, records: pl.DataFrame) -> pl.DataFrame:
        """The rows of the contradictions for which some of these records were kept apart."""
        if CONTRADICTIONS not in self.manifest["files"]:
            return pl.DataFrame(schema={"contradiction": pl.String})
        ids = pl.col("id").is_in(records["id"].implode()) | pl.col("value").is_in(records["id"].implode())
        rows = self._rows(CONTRADICTIONS, pl.col("outcome") == KEPT_APART)
        return rows.filter(ids.any().over("contradiction"))

    def conflicts(self, entities: Collection[str]) -> pl.DataFrame:
        return self._rows(CONFLICTS, pl.col("entity").is_in(list(entities)))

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

    def scan(self, name: str) -> pl.LazyFrame:
        """One of the run's tables. The cells of a CSV file are all text."""
        path = self.folder / name
        if path.suffix == ".parquet":
            return pl.scan_parquet(path, glob=False, hive_partitioning=False)
        return pl.scan_csv(path, infer_schema=False, glob=False)

    def read(self, name: str, shape: Callable[[pl.LazyFrame], pl.LazyFrame]) -> pl.DataFrame:
        """What `shape` makes of one of the run's tables."""
        try:
            return shape(self.scan(name)).collect()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise InputError(
                "this file of the run is missing or was changed.",
                file=self.folder / name,
                remedy="Run `kgweld fuse` again.",
            ) from error
