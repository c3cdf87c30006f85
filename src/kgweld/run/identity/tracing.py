"""Which records of the last run are which of this one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

import polars as pl

from kgweld.formats.rdf.parsing import RDF_FORMATS
from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.folder.layout import FACTS
from kgweld.run.folder.previous import Previous
from kgweld.run.results.facts import terms_as_written
from kgweld.run.stages.entities import ROW_HASH, named_records
from kgweld.values import ValueKind

# Two sources, or two rows, are one under another name when they share this much of what they say.
LEAST_SHARED = 0.5
_SAID = ["source_property", "source_value"]
ROW_NUMBER = r"^\D{0,8}\d{1,10}$"


@dataclass(frozen=True)
class Lineage:
    """How a graph's records descend from the `previous` run's.

    old: the last run's records, with the `record` that each now is, or null.
    former: for each record of this run, the id of its entity in the last one, or null.
    taken: every id that was ever given out.
    renumbered: the `source` and `id` of the old rows whose number may now be another row's.
    returned: `record` and `entity`, for those whose id was removed while their source was left out.
    """

    previous: Previous
    old: pl.DataFrame
    former: pl.Series
    taken: pl.Series
    renumbered: pl.DataFrame
    returned: pl.DataFrame | None = None

    @cached_property
    def claims(self) -> pl.Series:
        """For each record, the id that it brings to its entity, or null."""
        if self.returned is None:
            return self.former
        return self.former.fill_null(self.former.clone().scatter(*self.returned["record", "entity"]))

    @cached_property
    def groups(self) -> pl.Series:
        """For each record, the lowest of those that were one entity with it."""
        records = self.former.to_frame("former").with_columns(record=row_number())
        lowest = pl.min("record").over("former")
        return records.select(
            pl.when(pl.col("former").is_null()).then("record").otherwise(lowest)
        ).to_series()


@dataclass(frozen=True)
class _Present:
    """The `source`, `id` and number of each `record`; whether each is a table's row; and what they say."""

    sources: list[str]
    records: pl.DataFrame
    is_row: pl.Series
    values: Callable[[], pl.DataFrame]


def trace(previous: Previous, graph: Graph) -> Lineage:
    new = named_records(graph).with_columns(record=row_number())
    is_row = (graph.terms["kind"] == Kind.ROW).gather(graph.records["term"])
    sources = [source.name for source in graph.sources]
    present = _Present(sources, new, is_row, cache(partial(new_values, graph, new)))
    old, renumbered = _follow(previous, previous.records, present)
    kept = old.drop_nulls("record")
    former = pl.repeat(None, new.height, dtype=pl.String, eager=True).scatter(kept["record"], kept["entity"])
    return Lineage(previous, old, former, pl.concat([old["entity"], previous.retired["old"]]), renumbered)


def trace_between(previous: Previous, run: RunFolder) -> pl.DataFrame:
    """Each record of either run: its latest `source` and `id`, and its `old` and `new` entity."""
    new, inputs = run.clusters.select("source", "id", record=row_number()), run.manifest["inputs"]
    graphs = [file["source"] for file in inputs if file["format"] in RDF_FORMATS]

    def said(facts: pl.LazyFrame) -> pl.LazyFrame:
        return facts.select("source", "id", *_SAID).join(new.lazy(), on=["source", "id"])

    sources, is_row = [file["source"] for file in inputs], ~new["source"].is_in(graphs)
    present = _Present(sources, new, is_row, cache(partial(run.read, FACTS, said)))
    old, _ = _follow(previous, previous.clusters, present)
    both = new.with_columns(new=run.clusters["entity"]).join(old, on="record", how="full")
    names = (pl.coalesce(name, f"{name}_right") for name in ("source", "id"))
    return both.select(*names, "new", old="entity").sort("source", "id", "new")


def _follow(
    previous: Previous, records: pl.DataFrame, present: _Present
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A lineage's `old` and `renumbered`.

    A record is known by its source and id, or by its values where those cannot be relied on.
    """
    new = present.records
    old = records.join(new, on=["source", "id"], how="left", maintain_order="left")
    moves = _renumbered(previous, present, old)
    renumbered = old.gather(moves["old"])["source", "id"]
    old = old.with_columns(old["record"].clone().scatter(moves["old"], moves["record"]))
    is_lost, source = pl.col("record").is_null(), pl.col("source")
    unreliable = pl.col("id").str.contains(ROW_HASH) | (is_lost.mean().over(source) > LEAST_SHARED)
    for recognise, doubtful in (
        (_in_renamed_sources, ~source.is_in(present.sources)),
        (_with_other_ids, is_lost & unreliable),
    ):
        lost = old.with_columns(old=row_number()).filter(doubtful)
        if lost.height and previous.intact(FACTS):
            strangers = new.join(old, on="record", how="anti")
            found = recognise(lost, strangers, _old_values(previous, lost), present.values())
            old = old.with_columns(old["record"].clone().scatter(found["old"], found["record"]))
    return old, renumbered


def _renumbered(previous: Previous, present: _Present, old: pl.DataFrame) -> pl.DataFrame:
    """`old` and `record`, which may be null, where a source has numbered its rows anew.

    That shows in a row that has more of its values under another number than under its own.
    """
    numbered = present.records.filter(
        present.is_row, pl.col("id").str.contains(ROW_NUMBER).all().over("source")
    )
    rows = old.with_columns(old=row_number()).filter(
        pl.col("source").is_in(numbered["source"].unique().implode())
    )
    if rows.is_empty() or not previous.intact(FACTS):
        return pl.DataFrame(schema={"old": pl.Int32, "record": pl.Int32})
    before, now = _old_values(previous, rows), present.values()
    said, says = (values.select("id", "source", *_SAID).hash_rows() for values in (before, now))
    counts = (
        before.with_columns(kept=said.is_in(says.implode()))
        .group_by("old")
        .agg(pl.sum("kept"), said=pl.len())
    )
    edited = rows.join(counts.filter(pl.col("kept") < pl.col("said")), on="old")
    free = numbered.join(rows.join(edited, on="old", how="anti"), on="record", how="anti")
    found = _with_other_ids(edited, free, before.join(edited, on="old", how="semi"), now)
    edited = edited.join(found.select("old", "len", found="record"), on="old", how="left")
    own, moved = pl.col("record"), pl.when(pl.col("len") > pl.col("kept")).then("found")
    stays = ~own.is_in(moved.implode()) & (pl.col("kept") >= LEAST_SHARED * pl.col("said"))
    edited = edited.with_columns(now=pl.coalesce(moved, pl.when(stays).then(own)))
    is_renumbered = (own.is_not_null() & moved.is_not_null()).any().over("source")
    return edited.filter(is_renumbered, own.ne_missing(pl.col("now"))).select("old", record="now")


def _old_values(previous: Previous, lost: pl.DataFrame) -> pl.DataFrame:
    def said(facts: pl.LazyFrame) -> pl.LazyFrame:
        facts = facts.filter(
            pl.col("id").is_in(lost["id"].implode()), pl.col("kind") != ValueKind.COUNTER.value
        )
        return facts.join(lost.lazy(), on=["source", "id"]).select("old", "source", "id", *_SAID).unique()

    return previous.read(FACTS, said)


def new_values(graph: Graph, new: pl.DataFrame) -> pl.DataFrame:
    said = graph.with_records(graph.statements, "subject", "record").drop_nulls("record")
    said = said.filter((graph.terms["kind"] != Kind.BLANK).gather(said["object"]))
    written = terms_as_written(graph)
    return new.gather(said["record"]).with_columns(
        source_property=written.gather(said["predicate"]), source_value=written.gather(said["object"])
    )


def _in_renamed_sources(
    lost: pl.DataFrame, strangers: pl.DataFrame, before: pl.DataFrame, now: pl.DataFrame
) -> pl.DataFrame:
    """Equal ids mean one record only where most of them also come with equal values."""
    alike = before.join(now.join(strangers, on="record", how="semi").unique(), on=["id", *_SAID])
    sources = (
        alike.group_by("source", "source_right").len().join(before["source"].value_counts(), on="source")
    )
    renamed = _best(sources.filter(pl.col("len") >= LEAST_SHARED * pl.col("count")), "source", "source_right")
    lost = lost.join(renamed, on="source").select("old", "id", source="source_right")
    return lost.join(strangers, on=["source", "id"])


def _with_other_ids(
    _: pl.DataFrame, strangers: pl.DataFrame, before: pl.DataFrame, now: pl.DataFrame
) -> pl.DataFrame:
    """A row is an edited one if it shares most of its values, and one that no other row of its source has."""
    on = ["source", *_SAID]
    now = now.join(before, on=on, how="semi").unique()
    telling = before.filter(pl.struct(on).is_unique()).join(now.filter(pl.struct(on).is_unique()), on=on)
    pairs = telling.join(strangers, on="record", how="semi").select("old", "record").unique()
    shared = pairs.join(before, on="old").join(now, on=["record", *_SAID], how="semi")
    shared = shared.group_by("old", "record").len().join(before["old"].value_counts(), on="old")
    return _best(shared.filter(pl.col("len") >= LEAST_SHARED * pl.col("count")), "old", "record")


def _best(pairs: pl.DataFrame, left: str, right: str) -> pl.DataFrame:
    """The pairs whose `len` is the highest of both their ends."""
    ranked = pairs.sort("len", left, right, descending=[True, False, False])
    return ranked.filter(pl.col(left).is_first_distinct(), pl.col(right).is_first_distinct())
