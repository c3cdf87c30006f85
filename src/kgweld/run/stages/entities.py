"""Ids for entities, and the alignment's tables with names in place of numbers."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

import polars as pl

from kgweld.alignment.result import Alignment
from kgweld.engines import LocalEngine, Table
from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.run.identity.drawing import blank_groups, draw_ids, unused_ids
from kgweld.run.identity.succession import overlaps

if TYPE_CHECKING:
    from kgweld.run.identity.tracing import Lineage

# The id of a row that has no key.
ROW_HASH = r"^[0-9a-f]{16}(?:-\d+)?$"
PROBABILITY_DIGITS = 6


@dataclass(frozen=True)
class Entities:
    """The entities, numbered in the order of their ids.

    table: `id`, and `blank` for an entity made of blank nodes alone. It may have a `name` that is settled.
        In a part of a job, those that it only links to are not its `own`.
    of_record: the entity of each record.
    aliased_sources: as in `Alignment`.
    """

    table: pl.DataFrame
    of_record: pl.Series
    aliased_sources: tuple[int, ...] = ()

    def joined(self) -> int:
        """How many have more than one record."""
        return int((self.of_record.unique_counts() > 1).sum())

    def own(self, records: pl.DataFrame) -> pl.DataFrame:
        """Of a row for each record, those of a part's own entities."""
        return records.filter(self.table["own"].gather(self.of_record)) if "own" in self.table else records


def identify(graph: Graph, alignment: Alignment, lineage: "Lineage | None" = None) -> Entities:
    """An entity keeps the id that its records had in the last run.

    A new id is a hash of its first record's source and id, and none that was ever given out.
    """
    engine, group = LocalEngine(), alignment.clusters["entity"]

    def draw(firsts: Table) -> Table:
        return engine.load(draw_ids(engine.collect(firsts)))

    blank = graph.terms["kind"].gather(graph.records["term"]) == Kind.BLANK
    groups = engine.collect(blank_groups(engine.load(pl.DataFrame({"group": group, "blank": blank}))))
    kept = pl.DataFrame(schema={"id": pl.String, "group": group.dtype})
    if lineage:
        kept = overlaps(lineage.claims, group).filter("keeps").select(id="old", group="new")
    fresh = groups.select("group").join(kept, on="group", how="anti")
    firsts = engine.load(named_records(graph).gather(fresh["group"]).hstack(fresh))
    taken = engine.load(lineage.taken.to_frame("entity")) if lineage else None
    drawn = engine.collect(unused_ids(engine, draw, firsts, taken).select(id="entity", group="group"))
    table = groups.join(pl.concat([kept, drawn]), on="group")
    table = table.sort("id").with_columns(entity=row_number())
    numbered = group.to_frame("group").join(table, on="group", maintain_order="left")
    return Entities(table.select("id", "blank"), numbered["entity"], alignment.aliased_sources)


def named_records(graph: Graph) -> pl.DataFrame:
    """`source` and `id` of each record."""
    return graph.records.select(source=source_names(graph, graph.records["source"]).cast(pl.String), id="id")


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
            **named_records(graph).to_dict(),
            "probability": alignment.clusters["probability"].cast(pl.Float64).round(PROBABILITY_DIGITS),
        }
    ).gather(order)


def write_clusters(clusters: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as file:
        write_exactly(clusters, file)


def write_exactly(table: pl.DataFrame, file: IO[bytes]) -> None:
    """CSV with every cell exactly as it is, since it is for joining."""
    table.write_csv(file, float_scientific=False)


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
