"""Connected components of a table of links."""

import narwhals as nw
import polars as pl

from kgweld.alignment.constraints import certain
from kgweld.engines import Table, union
from kgweld.engines.parted import PART, PartEngine
from kgweld.reasoning.facts.store import STEP
from kgweld.reasoning.materialisation.equality import ROOT, TERM, Equalities, renamed, targets

GROUPS = pl.Schema({"record": pl.Int32, "group": pl.Int32})
_ENDS = ["c0", "c2"]


def components(engine: PartEngine, links: Table) -> Table:
    """For each `record` that is a `left` or a `right`, its `group`: the lowest that it is connected with."""
    links = engine.materialise(links.select("left", "right").filter(nw.col("left") != nw.col("right")))
    if not engine.count(links):
        return engine.load(GROUPS.to_frame())
    if engine.count(links) <= engine.part_rows:
        return engine.each_part(_in_one_task, [in_one_part(links)], [GROUPS])[0]
    forest, zero = Equalities(engine), nw.lit(0, nw.Int32)
    links = links.select(c0=nw.col("left"), c2=nw.col("right"))
    while True:
        forest, trees = forest.joined(links.with_columns(zero.alias("c1"), zero.alias(STEP)))
        if trees is None:
            break
        links = engine.materialise(targets(renamed(links, _ENDS, trees.table), _ENDS))
    assert forest.forest is not None
    hanging = forest.forest.table.select(record=nw.col(TERM), group=nw.col(ROOT))
    return engine.distinct(union([hanging, hanging.with_columns(record=nw.col("group"))]))


def in_one_part(table: Table) -> Table:
    return table.with_columns(nw.lit(0, nw.Int32).alias(PART))


def numbered(links: pl.DataFrame) -> tuple[pl.Series, pl.DataFrame]:
    """The records of some links in order, and the links with their places among them."""
    records = pl.concat([links["left"], links["right"]]).unique().sort().alias("record")
    places = (records.search_sorted(links[end]).cast(pl.Int32).alias(end) for end in ("left", "right"))
    return records, links.with_columns(places)


def _in_one_task(_: int, links: pl.DataFrame) -> list[pl.DataFrame]:
    records, links = numbered(links)
    return [
        pl.DataFrame({"record": records, "group": records.gather(certain.components(len(records), links))})
    ]
