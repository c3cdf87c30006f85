"""Merging and resolving one range of entities, and getting each range what it needs for that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import narwhals as nw
import polars as pl

from kgweld.engines import Table, union
from kgweld.engines.held import STATEMENTS, HeldGraph
from kgweld.engines.parted import PART
from kgweld.graph import Source
from kgweld.run.distributed.fusion.ends import with_inverses_turned
from kgweld.run.distributed.fusion.pieces import Portion, part_at, piece_tables
from kgweld.run.distributed.fusion.settling import Settled, own_facts, with_terms
from kgweld.run.folder.partitions import PLACES, width_of
from kgweld.run.pipeline import Clock, Run
from kgweld.run.stages.merge import merge
from kgweld.run.stages.verdicts import resolve_conflicts

_NAMES = {"place": pl.Int64, "first_name": pl.String, "name": pl.String}


@dataclass(frozen=True)
class Welder:
    """The task's side of it."""

    sources: tuple[Source, ...]
    keys: frozenset[int]
    settled: Settled
    parts: int

    def weld(self, part: int, rows: Sequence[pl.DataFrame]) -> tuple[Run, pl.Series]:
        """The run of one part's `piece_tables`, and its entities' names before their rivals were weighed."""
        settled, (statements, terms, records) = self.settled, rows
        terms = pl.concat([terms, settled.terms.select(terms.columns).cast(terms.schema)]).unique("term")
        records = records.with_columns(own=pl.col("place") // width_of(self.parts) == part)
        portion = Portion.of_rows(self.sources, self.keys, [statements, terms, records])
        graph, table = portion.graph, portion.entities.table
        values, schema = (
            settled.columns.typed(portion.piece),
            with_terms(settled.schema, portion.piece.own_terms),
        )
        merged = merge(graph, values, schema, portion.entities, ranks=settled.attributes["rank"])
        if "first_name" in table:
            merged = replace(merged, names=table["first_name"].fill_null(merged.names).alias("name"))
        own = pl.col("entity").is_in(table.filter("own")["id"].implode())
        known = None if settled.known is None else settled.known.filter(own)
        known = known if known is not None and known.height else None
        verdicts = resolve_conflicts(merged, settled.settings, known, learned=settled.learned)
        verdicts = replace(
            verdicts, merged=own_facts(verdicts.merged), conflicts=verdicts.conflicts.filter(own)
        )
        return Run(
            settled.settings, {}, graph, values, portion.alignment, verdicts, Clock(), None
        ), merged.names

    def name(self, part: int, *rows: pl.DataFrame) -> list[pl.DataFrame]:
        run, first = self.weld(part, rows)
        merged = run.verdicts.merged
        return [merged.entities.table.with_columns(first_name=first, name=merged.names).filter("own")]


def regroup(graph: HeldGraph, placed: Table, ends: Table, welder: Welder) -> list[Table]:
    """The `piece_tables` of each range of entities. The ontologies go last, as they do in a whole run."""
    settled, parts = welder.settled, welder.parts
    turned = with_inverses_turned(graph, ends, settled.inverses())
    homed = turned.with_columns(home=nw.col("about").fill_null(PLACES - 1)).with_columns(
        part_at("home", parts)
    )
    statements = homed.select(PART, *STATEMENTS)
    if settled.dating and settled.inverses().height:
        statements = union([statements, _dates_from_afar(homed, settled.dating, parts)])
    members = placed.with_columns(part_at("place", parts))
    *tables, records = piece_tables(replace(graph, records=placed), statements, members)
    targets = graph.engine.distinct(homed.select(place="target").drop_nulls())
    if graph.engine.count(targets):
        records = records.join(_names(graph, placed, homed, targets, welder), on="place", how="left")
    return [*tables, records]


def _names(graph: HeldGraph, placed: Table, homed: Table, targets: Table, welder: Welder) -> Table:
    """Links are shown by the name of their target, so those are settled first, from what bears on them."""
    settled, naming = welder.settled, welder.settled.naming()
    needed = pl.concat([naming["property"], pl.Series([*graph.keys, *settled.dating], dtype=pl.Int32)])
    statements = homed.join(
        graph.engine.load(needed.unique().to_frame("predicate")), on="predicate", how="semi"
    )
    statements = statements.join(targets, left_on="about", right_on="place", how="semi")
    members = placed.join(targets, on="place", how="semi").with_columns(part_at("place", welder.parts))
    if settled.known is not None:
        known = settled.known.filter(pl.col("attribute").is_in(naming["name"].implode()))
        welder = replace(welder, settled=replace(settled, known=known))
    tables = piece_tables(replace(graph, records=placed), statements, members)
    return graph.engine.each_part(welder.name, tables, [_NAMES])[0]


def _dates_from_afar(homed: Table, dating: list[int], parts: int) -> Table:
    """A record's date, again in each other part where an inverse property makes it claim something."""
    away = homed.filter(part_at("own", parts) != nw.col(PART)).select(PART, "source", "subject").unique()
    dates = homed.filter(nw.col("predicate").is_in(dating)).select(*STATEMENTS)
    return dates.join(away, on=["source", "subject"]).select(PART, *STATEMENTS)
