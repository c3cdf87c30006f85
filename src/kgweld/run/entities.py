"""Ids for entities, and the alignment's tables with names in place of numbers."""

from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

import polars as pl

from kgweld.alignment.result import Alignment
from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number

# Hexadecimal digits of an id. The few ids that would be equal keep all the digits of their hash.
SHORT_ID = 10
PROBABILITY_DIGITS = 6


@dataclass(frozen=True)
class Entities:
    """The entities, numbered in the order of their ids.

    table: `id`, and `blank` for an entity made of blank nodes alone.
    of_record: the entity of each record.
    """

    table: pl.DataFrame
    of_record: pl.Series

    def joined(self) -> int:
        """How many have more than one record."""
        return int((self.of_record.unique_counts() > 1).sum())


def identify(graph: Graph, alignment: Alignment) -> Entities:
    """An entity's id is a hash of its first record's source and id, so other rows have no bearing on it."""
    groups = (
        graph.records.with_columns(
            group=alignment.clusters["entity"],
            blank=graph.terms["kind"].gather(graph.records["term"]) == Kind.BLANK,
        )
        .group_by("group")
        .agg(pl.col("blank").all())
    )
    first = graph.records.gather(groups["group"])
    anchors = (source_names(graph, first["source"]).cast(pl.String) + "\0" + first["id"]).cast(pl.Binary)
    digests = pl.Series(
        [blake2b(anchor, digest_size=12).digest() for anchor in anchors.to_list()], dtype=pl.Binary
    )
    short = pl.col("id").str.head(SHORT_ID + 1)
    table = (
        groups.with_columns(id="e" + digests.bin.encode("hex"))
        .with_columns(id=pl.when(short.is_duplicated()).then("id").otherwise(short))
        .sort("id")
        .with_columns(entity=row_number())
    )
    numbered = alignment.clusters.select(group="entity").join(table, on="group", maintain_order="left")
    return Entities(table.select("id", "blank"), numbered["entity"])


def source_names(graph: Graph, sources: pl.Series) -> pl.Series:
    """The names of these sources, as an Enum."""
    names = [source.name for source in graph.sources]
    return pl.Series("source", names, dtype=pl.Enum(names)).gather(sources)


def clusters_table(graph: Graph, alignment: Alignment, entities: Entities) -> pl.DataFrame:
    """`entity`, `source`, `id`, `probability`: each record once, with the records of an entity together."""
    order = entities.of_record.to_frame().select(pl.arg_sort_by("entity", maintain_order=True)).to_series()
    return pl.DataFrame(
        {
            "entity": entities.table["id"].gather(entities.of_record),
            "source": source_names(graph, graph.records["source"]).cast(pl.String),
            "id": graph.records["id"],
            "probability": alignment.clusters["probability"].cast(pl.Float64).round(PROBABILITY_DIGITS),
        }
    ).gather(order)


def write_clusters(clusters: pl.DataFrame, path: Path) -> None:
    """Every cell exactly as it is, since this file is for joining."""
    with path.open("wb") as file:
        clusters.write_csv(file, float_scientific=False)


def pairs_table(graph: Graph, alignment: Alignment, entities: Entities) -> pl.DataFrame:
    """The pairs that were weighed, and whether each ended in one entity."""
    pairs = alignment.pairs.sort("left", "right")
    joined = entities.of_record.gather(pairs["left"]) == entities.of_record.gather(pairs["right"])
    return _named_sides(graph, pairs).with_columns(
        pl.col("probability", "score").cast(pl.Float64).round(PROBABILITY_DIGITS),
        pl.col("basis").cast(pl.String),
        joined=joined,
    )


def evidence_table(graph: Graph, alignment: Alignment) -> pl.DataFrame:
    """What spoke for and against each pair, in log-odds."""
    evidence = alignment.evidence.sort("left", "right", maintain_order=True)
    return _named_sides(graph, evidence).with_columns(
        pl.col("evidence").cast(pl.String), pl.col("weight").cast(pl.Float64).round(PROBABILITY_DIGITS)
    )


def _named_sides(graph: Graph, pairs: pl.DataFrame) -> pl.DataFrame:
    sides = {}
    for side in "left", "right":
        sides[f"{side}_source"] = source_names(graph, graph.records["source"].gather(pairs[side])).cast(
            pl.String
        )
        sides[f"{side}_id"] = graph.records["id"].gather(pairs[side])
    return pl.DataFrame(sides).hstack(pairs.drop("left", "right"))
