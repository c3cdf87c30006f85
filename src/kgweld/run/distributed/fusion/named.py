"""The alignment's tables with names in place of numbers, a part at a time."""

from dataclasses import replace
from typing import TYPE_CHECKING

import narwhals as nw
import polars as pl

from kgweld.engines import Table, union
from kgweld.engines.parted import PART
from kgweld.graph import Source
from kgweld.run.distributed.fusion.pieces import Portion, part_at, records_only
from kgweld.run.stages.entities import clusters_table, evidence_table, pairs_table

if TYPE_CHECKING:
    from kgweld.alignment.distributed.rounds import PartedAlignment

_SIDES = ("left", "right")


def clusters_of(sources: tuple[Source, ...], placed: pl.DataFrame) -> pl.DataFrame:
    """The rows of clusters.csv for some rows of what `identify_in_parts` gives."""
    portion = Portion.of(records_only(sources, placed), placed)
    return clusters_table(portion.graph, portion.alignment, portion.entities)


def pair_tables(alignment: "PartedAlignment", placed: Table, parts: int) -> list[Table]:
    """The pairs and their evidence, each in the PART of its left entity, and the records that they name."""
    homes = placed.select(part_at("place", parts), left="record")
    pairs, evidence = (
        table.with_columns(nw.col(*_SIDES).cast(nw.Int32)).join(homes, on="left")
        for table in (alignment.pairs, alignment.evidence)
    )
    ends = union([pairs.select(PART, record=side) for side in _SIDES]).unique()
    return [pairs, evidence, ends.join(placed, on="record")]


def pairs_of(
    sources: tuple[Source, ...], pairs: pl.DataFrame, evidence: pl.DataFrame, placed: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of pairs.parquet and evidence.parquet for one part of the `pair_tables`."""
    portion = Portion.of(records_only(sources, placed), placed)
    pairs, evidence = (
        table.with_columns(portion.piece.own_records(table[side]) for side in _SIDES)
        for table in (pairs, evidence.sort("evidence", "weight"))
    )
    alignment = replace(portion.alignment, pairs=pairs, evidence=evidence)
    return pairs_table(portion.graph, alignment, portion.entities), evidence_table(portion.graph, alignment)
