"""Give each node of a graph on an engine its part. MCS does it, once the graph fits in one task."""

from functools import partial

import narwhals as nw
import polars as pl

from kgweld.alignment.distributed.components import in_one_part
from kgweld.engines import Table, union
from kgweld.engines.parted import PartEngine
from kgweld.sparse.arrays import Pairs
from kgweld.sparse.partitioning import CLUSTERS_PER_PART, GROWTH, message_cluster_parts, undirected

# Nodes and ties are narrow rows, so a task holds this many times the usual number.
NARROW = 4
# As the graph shrinks each node keeps this many ties, or a graph with no clusters would keep them all.
KEPT_TIES = 6
# Nodes without ties are gathered with those whose numbers are near.
LONERS = 64

HOMES = pl.Schema({"unit": pl.Int32, "home": pl.Int32})
TIES = pl.Schema({"unit": pl.Int32, "other": pl.Int32, "weight": pl.Int64})
_MESSAGES = pl.Schema({"unit": pl.Int32, "loudest": pl.Int32})
_CLUSTERS = pl.Schema({"unit": pl.Int32, "cluster": pl.Int32, "size": pl.Int64})


def cut(engine: PartEngine, units: Table, ties: Table, parts: int, total: int) -> Table:
    """The HOMES of `unit`s that each have a `size`, `total` in all. TIES to other units are passed over.

    Both tables are materialised.
    """
    count, most = engine.count(units), total // (parts * CLUSTERS_PER_PART)
    if count + engine.count(ties) > NARROW * engine.part_rows:
        ties, clusters = _clusters(engine, units, ties, max(1, min(most, GROWTH * total // count)))
        fewer = engine.materialise(_renamed(clusters, "cluster").group_by("unit").agg(nw.col("size").sum()))
        if engine.count(fewer) < count:
            homes = cut(engine, fewer, engine.materialise(_contracted(ties, clusters)), parts, total)
            return clusters.join(homes.rename({"unit": "cluster"}), on="cluster").select(HOMES.names())
    return engine.each_part(partial(_cut, parts), [in_one_part(units), in_one_part(ties)], [HOMES])[0]


def _cut(parts: int, _: int, units: pl.DataFrame, ties: pl.DataFrame) -> list[pl.DataFrame]:
    units = units.sort("unit")
    ties = ties.filter(pl.col("other").is_in(units["unit"].implode())).sort("unit", "other", "weight")
    ends = Pairs(
        *(units["unit"].search_sorted(ties[end]).cast(pl.Int32).to_numpy() for end in ("unit", "other"))
    )
    graph = undirected(ends, len(units), ties["weight"].to_numpy())
    return [units.with_columns(home=message_cluster_parts(graph, parts, units["size"].to_numpy()))]


def _clusters(engine: PartEngine, units: Table, ties: Table, most: int) -> tuple[Table, Table]:
    """One round of messages, by joins: each unit goes with its loudest tie. Also gives the ties to keep."""
    parts = engine.parts_for((engine.count(units) + 2 * engine.count(ties)) // NARROW)
    ties = ties.join(units.select(other=nw.col("unit")), on="other", how="semi").select(TIES.names())
    both = union([ties, ties.select(unit=nw.col("other"), other=nw.col("unit"), weight=nw.col("weight"))])
    kept, messages = engine.each_part(_loudest, [engine.repartition(both, "unit", parts)], [TIES, _MESSAGES])
    onward = messages.select(loudest=nw.col("unit"), onward=nw.col("loudest"))
    labels = messages.join(onward, on="loudest").select("unit", label=nw.min_horizontal("loudest", "onward"))
    labelled = units.join(labels, on="unit", how="left")
    labelled = labelled.with_columns(label=nw.coalesce("label", -1 - nw.col("unit") // LONERS))
    task = partial(_within, most)
    return kept, engine.each_part(task, [engine.repartition(labelled, "label", parts)], [_CLUSTERS])[0]


def _loudest(_: int, ties: pl.DataFrame) -> list[pl.DataFrame]:
    ties = ties.group_by("unit", "other").agg(pl.col("weight").sum())
    ties = ties.sort("unit", -pl.col("weight"), (pl.col("unit") ^ pl.col("other")).hash())
    place = pl.int_range(pl.len()).over("unit")
    return [ties.filter(place < KEPT_TIES), ties.filter(place == 0).rename({"other": "loudest"})]


def _within(most: int, _: int, units: pl.DataFrame) -> list[pl.DataFrame]:
    """Those that follow a hub are too many for one cluster."""
    before = (pl.col("size").cum_sum() - pl.col("size")).over("label")
    units = units.sort("unit").with_columns(share=before // most)
    return [units.with_columns(cluster=pl.col("unit").min().over("label", "share"))]


def _renamed(table: Table, column: str) -> Table:
    return table.drop("unit").rename({column: "unit"})


def _contracted(ties: Table, clusters: Table) -> Table:
    return summed(moved(ties, clusters.select(record=nw.col("unit"), unit=nw.col("cluster")), "unit"))


def moved(ties: Table, units: Table, start: str) -> Table:
    """Ties from `start` to `other` as ties between their `unit`s. `units` calls those ends `record`."""
    ties = ties.rename({start: "record"}).join(units.select("record", "unit"), on="record")
    theirs = units.select(other=nw.col("record"), to=nw.col("unit"))
    return ties.join(theirs, on="other").select("unit", other=nw.col("to"), weight=nw.col("weight"))


def summed(ties: Table) -> Table:
    return (
        ties.filter(nw.col("unit") != nw.col("other")).group_by("unit", "other").agg(nw.col("weight").sum())
    )
