"""Ids for entities, on an engine: the same that `identify` gives."""

import narwhals as nw
import polars as pl

from kgweld.engines import Table, union
from kgweld.engines.held import HeldGraph
from kgweld.engines.parted import PartEngine
from kgweld.run.entities import anchors_of, draw_ids
from kgweld.run.partitions import place_of

_DRAWN = {"group": pl.Int32, "anchor": pl.String, "entity": pl.String, "place": pl.Int64}


def identify_in_parts(
    graph: HeldGraph,
    clusters: Table,
    *,
    blanks: range = range(0),
    kept: Table | None = None,
    taken: Table | None = None,
) -> Table:
    """The records, with their `probability`, their `entity` by id, its `place`, and whether it is `blank`.

    blanks: the terms that are blank nodes. kept: `group`, `entity` and `place` of those that keep an id.
    taken: each `entity` that was ever given out.
    """
    engine = graph.engine
    members = engine.materialise(graph.records.join(groups_of(clusters), on="record"))
    first = members.filter(nw.col("record") == nw.col("group")).join(source_table(graph), on="source")
    first = first.select("group", "id", source="name")
    if kept is not None:
        first = first.join(kept.select("group"), on="group", how="anti")
    ids = _unused_ids(engine, engine.each_batch(_first_draw, first, _DRAWN), taken)
    ids = ids.select("group", "entity", "place")
    if kept is not None:
        ids = union([ids, kept.select("group", "entity", "place")])
    placed = members.join(ids, on="group").with_columns(blank=nw.lit(False))
    if blanks:
        is_blank = nw.col("term").is_between(blanks.start, blanks.stop, "left")
        named = members.filter(~is_blank).select("group").unique().with_columns(named=nw.lit(True))
        placed = placed.join(named, on="group", how="left").with_columns(blank=nw.col("named").is_null())
        placed = placed.drop("named")
    return engine.materialise(placed)


def groups_of(clusters: Table) -> Table:
    """`record`, its `group`, which is the lowest record of its entity, and `probability`."""
    return clusters.select(
        nw.col("record").cast(nw.Int32),
        nw.col("probability").cast(nw.Float64),
        group=nw.col("entity").cast(nw.Int32),
    )


def source_table(graph: HeldGraph) -> Table:
    """`source` and `name`."""
    names = pl.DataFrame({"name": [source.name for source in graph.sources]})
    return graph.engine.load(names.with_columns(source=pl.int_range(pl.len(), dtype=pl.Int32)))


def _first_draw(first: pl.DataFrame) -> pl.DataFrame:
    return _draw(first.with_columns(anchor=anchors_of(first)))


def _draw(groups: pl.DataFrame) -> pl.DataFrame:
    entity, anchor = draw_ids(groups["anchor"])
    return groups.with_columns(entity=entity, anchor=anchor).with_columns(place=place_of(pl.col("entity")))


def _unused_ids(engine: PartEngine, drawn: Table, taken: Table | None) -> Table:
    given = union([drawn.select("entity"), *([] if taken is None else [taken])])
    clashes = given.group_by("entity").agg(uses=nw.len()).filter(nw.col("uses") > 1)
    again = engine.materialise(drawn.join(clashes, on="entity", how="semi"))
    if not engine.count(again):
        return drawn
    redrawn = _unused_ids(engine, engine.each_batch(_draw, again, _DRAWN), given)
    return union([drawn.join(again.select("group"), on="group", how="anti"), redrawn])
