"""One clustering from the verdicts of overlapping parts."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from kgweld.alignment.constraints import certain
from kgweld.alignment.constraints.bans import Bans
from kgweld.alignment.constraints.told import by_group, inside
from kgweld.alignment.distributed.components import components, in_one_part, numbered
from kgweld.alignment.distributed.dossiers import Outline
from kgweld.alignment.distributed.judging import ENDS, VERDICTS
from kgweld.alignment.scoring.clustering import join_in_order
from kgweld.alignment.scoring.confidence import belonging, joined_pairs
from kgweld.engines import Table
from kgweld.engines.parted import PartEngine
from kgweld.sparse.arrays import Ints

REFUTED = 0.1

_CLUSTERS = pl.Schema(
    {"record": pl.Int32, "entity": pl.Int32, "probability": pl.Float64, "group": pl.Int32, "open": pl.Boolean}
)
_DOUBTS = pl.Schema(dict.fromkeys(ENDS, pl.Int32))
_SUMS = pl.Schema(dict.fromkeys(["joined", "right", "found", "crossing"], pl.Float64))


@dataclass(frozen=True)
class Reconciled:
    """verdicts: one for each pair. doubts: the pairs that are joined, but not for good.

    clusters: `record`, `entity` and `probability` of those that some part joined; the `group` that it is one
        with for good; and whether that is `open`, for want of a record of some source.
    sums: the pairs of records that are `joined`, and expected to be `right`; the probabilities of the
        verdicts that were `found` inside entities; the number of this round's matches `crossing` the cut.
    """

    verdicts: Table
    clusters: Table
    doubts: Table
    sums: dict[str, float]


def reconcile(
    engine: PartEngine, outline: Outline, verdicts: Table, bans: Table, keys: Table, round_: int
) -> Reconciled:
    """`bans` has pairs that may not be joined, and `keys` those of the rules that keep apart."""
    verdicts = engine.materialise(verdicts)
    parts = 1 + engine.count(verdicts) // engine.part_rows
    verdicts = engine.each_part(_one_each, [engine.repartition(verdicts, "left", parts)], [VERDICTS])[0]
    tables = [verdicts.filter("joined"), bans, keys.rename({"record": "left"})]
    if parts == 1:
        tables = [in_one_part(table) for table in tables]
    else:
        roots = components(engine, tables[0]).rename({"record": "left"})
        tables = [engine.repartition(t.join(roots, on="left"), "group", parts).drop("group") for t in tables]
    clusters, doubts, sums = engine.each_part(
        partial(_clustered, outline, round_), tables, [_CLUSTERS, _DOUBTS, _SUMS]
    )
    return Reconciled(verdicts, clusters, doubts, engine.collect(sums).sum().row(0, named=True))


def _one_each(_: int, verdicts: pl.DataFrame) -> list[pl.DataFrame]:
    """Of two parts the warier decides, since each sees only its own record's rivals. Of two rounds the later
    does; but it sees less of the graph, so to undo a match it must refute it.
    """
    verdicts = verdicts.sort(*ENDS, -pl.col("round"), "joined", "probability", "judge")
    verdicts = verdicts.unique([*ENDS, "round"], keep="first", maintain_order=True)
    decisive = pl.col("joined") | (pl.col("probability") < REFUTED)
    return [verdicts.filter(decisive | ~pl.col("joined").any().over(ENDS)).unique(ENDS, keep="first")]


def _clustered(
    outline: Outline, round_: int, _: int, links: pl.DataFrame, bans: pl.DataFrame, keys: pl.DataFrame
) -> list[pl.DataFrame]:
    if links.is_empty():
        return [schema.to_frame() for schema in (_CLUSTERS, _DOUBTS, _SUMS)]
    # What is firm stays, and a doubt gives way to what came after it.
    age = pl.when("firm").then("round").otherwise(-pl.col("round"))
    records, links = numbered(links.sort(~pl.col("firm"), age, -pl.col("probability"), *ENDS))
    size, side = len(records), outline.side(records)

    def own(frame: pl.DataFrame, *names: str) -> pl.DataFrame:
        known = frame.filter(pl.col(name).is_in(records.implode()) for name in names)
        return known.with_columns(
            records.search_sorted(known[name]).cast(pl.Int32).alias(name) for name in names
        )

    stated = certain.components(size, links.filter(pl.col("basis") != "evidence"))
    rules = own(keys, "left").rename({"left": "record"}).sort("rule").partition_by("rule")
    entity = _entities(links, stated, side, Bans(own(bans, *ENDS), tuple(by_group(k, stated) for k in rules)))
    links = links.filter(inside(entity, links))
    group = certain.components(size, links.filter("firm"))
    clusters = belonging(links, entity, stated)
    doubts = links.filter(~inside(group, links))
    joined, right = joined_pairs(clusters)
    sums = {"joined": joined, "right": right, "found": links["probability"].sum()}
    return [
        clusters.with_columns(
            side, record=records, entity=records.gather(entity), group=records.gather(group)
        ).with_columns(open=pl.col("side").n_unique().over("group") < len(outline.firsts)),
        doubts.select(records.gather(doubts[end]).alias(end) for end in ENDS),
        pl.DataFrame(sums | {"crossing": links.filter("crossing", round=round_).height}),
    ]


def _entities(links: pl.DataFrame, stated: Ints, side: pl.Series, bans: Bans) -> Ints:
    """What one part joined stands. Where several had a say their links are followed in order, as long as no
    ban is broken and the entity has one record of each source, or duplicates of it.
    """
    whole = certain.components(len(stated), links)
    judges = pl.struct("round", "judge").n_unique().over("whole")
    links = links.with_columns(whole=whole[links["left"].to_numpy()]).with_columns(disputed=judges > 1)
    disputed = links.filter("disputed", basis="evidence")
    if disputed.is_empty():
        return whole
    groups = certain.components(
        len(stated), links.filter(~pl.col("disputed") | (pl.col("basis") != "evidence"))
    )
    one_source = side.gather(disputed["left"]) == side.gather(disputed["right"])
    if one_source.any():
        groups = join_in_order(disputed.filter(one_source), groups, bans)
    nodes = side.to_frame().with_columns(record=pl.int_range(pl.len(), dtype=pl.Int32), key=groups)
    nodes = nodes.filter(np.isin(whole, disputed["whole"].to_numpy()))
    sides = tuple(by_group(keys, groups) for keys in nodes.partition_by("side"))
    return join_in_order(disputed, groups, Bans(bans.pairs, (*bans.keys, *sides)))
