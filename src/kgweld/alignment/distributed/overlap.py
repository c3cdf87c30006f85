"""Which records each part holds: its own, and as many of their partners and neighbours as it has room for.

A group is records that are one for sure. A unit is a group, or two that are each other's likeliest partner:
an anchor. Units are never parted, so a neighbour comes to a part with the record that it will be matched to.
"""

from functools import partial

import narwhals as nw
import polars as pl

from kgweld.alignment.distributed.cutting import cut, moved, summed
from kgweld.alignment.distributed.describing import Described
from kgweld.alignment.distributed.partners import WHOLE, likely_partners
from kgweld.alignment.distributed.sizing import Plan
from kgweld.engines import Table, union
from kgweld.engines.parted import PART, PartEngine
from kgweld.errors import UsageError

# A record with more edges is a hub: it needs no particular one of them.
HUB = 100
# One with more has no say in the cut, where its edges would all meet in one task. Parts only copy it.
GIANT = 5000
# What all of a record's edges weigh together, beside its likeliest partner.
EDGES_WEIGHT = WHOLE
# Later rounds are about the records that are left over. With this many matches a part can still learn.
COMPANY = 2000

_CHOSEN = pl.Schema({"unit": pl.Int32, "to": pl.Int32, "own": pl.Boolean})


def members(
    engine: PartEngine, described: Described, groups: Table, doubts: Table | None, plan: Plan
) -> tuple[Table, int]:
    """`record`, `group`, PART and whether it is the part's `own`; and the number of parts.

    `groups` has `record`, `group` and `open` for the records that are not alone. The first round has no
    `doubts`. Later ones own only the open groups, and keep together the `left` and `right` of each doubt.
    """
    records = described.sizes.join(groups, on="record", how="left").with_columns(
        group=nw.coalesce("group", "record"), open=nw.col("open").fill_null(True)
    )
    if plan.parts == 1:
        return records.select("record", "group", own=nw.lit(True), **{PART: nw.lit(0, nw.Int32)}), 1
    to_giant = nw.col("neighbour_degree") > GIANT
    neighbours, giants = (_neighbours(described.edges.filter(which)) for which in (~to_giant, to_giant))
    links = _links(engine, described, records, neighbours, groups, doubts)
    records = engine.materialise(_with_units(records, links))
    ties = union([links.drop("best"), neighbours]).join(records.filter("open"), on="record", how="semi")
    ties = engine.materialise(summed(moved(ties, records, "record")))
    units = records.group_by("unit", "open").agg(nw.col("size").sum())
    asking = engine.materialise(units.filter("open").drop("open"))
    total = int(engine.collect(asking.select(nw.col("size").sum())).item() or 0)
    parts = plan.parts if doubts is None else plan.parts_later(total)
    homes = cut(engine, asking, ties, parts, total).rename({"home": PART})
    company = _company(engine, described, records, groups if doubts is not None else None, parts)
    wanted = union([ties, moved(giants, records, "record")]).join(homes, on="unit")
    wanted = wanted.select(PART, "weight", unit=nw.col("other"))
    sized = [table.join(units.drop("open"), on="unit") for table in (homes, union([wanted, company]))]
    chosen = engine.each_part(partial(_filled, plan), sized, [_CHOSEN])[0].rename({"to": PART})
    return engine.materialise(records.join(chosen, on="unit").select("record", "group", "own", PART)), parts


def _neighbours(edges: Table) -> Table:
    """`record`, `other` and `weight`: the share of the record's edges that this one is."""
    ways = ("record", "neighbour", "degree"), ("neighbour", "record", "neighbour_degree")
    return union(
        [
            edges.filter(nw.col(degree) <= HUB).select(
                record=nw.col(start), other=nw.col(end), weight=(EDGES_WEIGHT / nw.col(degree)).cast(nw.Int64)
            )
            for start, end, degree in ways
        ]
    )


def _links(
    engine: PartEngine,
    described: Described,
    records: Table,
    neighbours: Table,
    groups: Table,
    doubts: Table | None,
) -> Table:
    """The likely partners of the open groups, which go by their first records."""
    tokens = described.tokens
    if engine.count(groups):
        matched = groups.select(other=nw.col("record"), token=nw.col("group").cast(nw.Int64))
        tokens = union([tokens, neighbours.join(matched, on="other").select("record", "token")])
        tokens = tokens.join(records.filter("open"), on="record").select(
            record=nw.col("group"), token=nw.col("token")
        )
    links = likely_partners(engine, described.outline, tokens, inside=doubts is None)
    if doubts is None:
        return links
    weight = nw.lit(2 * WHOLE, nw.Int64)
    kept = doubts.select(record=nw.col("left"), other=nw.col("right"), weight=weight, best=nw.lit(False))
    return union([links, kept])


def _with_units(records: Table, links: Table) -> Table:
    ends = "record", "other"
    best = links.filter("best").select(unit=nw.min_horizontal(*ends), group=nw.max_horizontal(*ends))
    anchors = best.group_by("unit", "group").agg(ways=nw.len()).filter(nw.col("ways") == 2).drop("ways")
    return records.join(anchors, on="group", how="left").with_columns(unit=nw.coalesce("unit", "group"))


def _company(
    engine: PartEngine, described: Described, records: Table, groups: Table | None, parts: int
) -> Table:
    """The units that every part wants: a record of each source, lest one seem to be given alone, and an even
    sample of the `groups`.
    """
    first = nw.col("record").is_in(described.outline.firsts)
    wanted = first
    if groups is not None:
        stride = 1 + engine.count(groups) // (2 * COMPANY)
        wanted |= (nw.col("record") != nw.col("group")) & (nw.col("group") % stride == 0)
    weight = nw.when(first).then(nw.lit(WHOLE**3)).otherwise(nw.lit(0)).cast(nw.Int64)
    everywhere = engine.load(pl.int_range(parts, dtype=pl.Int32, eager=True).to_frame(PART))
    company = records.filter(wanted).select("unit", weight=weight)
    return company.join(everywhere, how="cross").select(PART, "weight", "unit")


def _filled(plan: Plan, part: int, own: pl.DataFrame, wanted: pl.DataFrame) -> list[pl.DataFrame]:
    if own.is_empty():
        return [_CHOSEN.to_frame()]
    taken = int(own["size"].sum())
    if taken > plan.most:
        raise UsageError(
            f"A part would take {(taken - plan.most) // 10**6 + 1}MB more than it may: neither a record nor "
            "records that are stated to be one are ever parted. Allow more memory, or check the owl:sameAs "
            "links, the seeds and the always_merge rules."
        )
    wanted = wanted.join(own, on="unit", how="anti").group_by("unit", "size").agg(pl.col("weight").sum())
    wanted = wanted.sort(-pl.col("weight"), "unit")
    fits = (pl.col("size").cum_sum() <= plan.room - taken) | (pl.col("weight") >= WHOLE**3)
    chosen = [own.select("unit", own=True), wanted.filter(fits).select("unit", own=False)]
    return [pl.concat(chosen).with_columns(to=part)]
