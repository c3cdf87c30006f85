"""Ids for entities, on an engine: the same that `identify` gives."""

from functools import partial

import narwhals as nw
import polars as pl

from kgweld.engines import Table, union
from kgweld.engines.held import HeldGraph
from kgweld.run.folder.partitions import place_of
from kgweld.run.identity.drawing import blank_groups, draw_ids, unused_ids

_DRAWN = {"group": pl.Int32, **dict.fromkeys(("source", "id", "entity"), pl.String), "place": pl.Int64}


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
    ids = unused_ids(engine, partial(engine.each_batch, _draw, output=_DRAWN), first, taken)
    ids = ids.select("group", "entity", "place")
    if kept is not None:
        ids = union([ids, kept.select("group", "entity", "place")])
    placed = members.join(ids, on="group")
    if not blanks:
        return engine.materialise(placed.with_columns(blank=nw.lit(False)))
    kinds = members.select("group", blank=nw.col("term").is_between(blanks.start, blanks.stop, "left"))
    return engine.materialise(placed.join(blank_groups(kinds), on="group"))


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


def _draw(firsts: pl.DataFrame) -> pl.DataFrame:
    return draw_ids(firsts).with_columns(place=place_of(pl.col("entity")))
