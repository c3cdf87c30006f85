"""Decisions follow a record wherever its entity's id does."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from kgweld.errors import InputError
from kgweld.graph import Graph
from kgweld.run.decisions.model import Decision, Name, names_frame
from kgweld.run.identity.tracing import Lineage
from kgweld.run.stages.entities import named_records


def renamed_sources(decisions: Collection[Decision], lineage: Lineage | None, graph: Graph) -> dict[str, str]:
    """The new name of each source that the decisions name, and that lives on under another."""
    named = {name.source for decision in decisions for name in decision.names()}
    if not lineage or not (gone := named - {source.name for source in graph.sources}):
        return {}
    moved = _with_new_names(lineage.old.filter(pl.col("source").is_in(gone)), graph)
    # In a source that was there already, some of the old ids may be other records'.
    moved = moved.filter(~pl.col("new_source").is_in(lineage.old["source"].unique().implode()))
    return dict(moved["source", "new_source"].unique().sort("source").iter_rows())


def refuse_renumbered(decisions: Collection[Decision], lineage: Lineage | None, log: Path) -> None:
    """The log names rows by their ids, so it cannot follow numbers that pass from one row to another."""
    if not lineage or lineage.renumbered.is_empty():
        return
    named = names_frame(name for decision in decisions for name in decision.records())
    for source, id_ in lineage.renumbered.join(named, on=["source", "id"]).sort(pl.all()).iter_rows():
        raise InputError(
            f"a decision names row {id_} of {source}, but that source has numbered its rows anew.",
            file=log,
            remedy=f'In the config, set `key` of {source} to a column that lasts, or to "" for none. '
            "Decisions then follow their rows.",
        )


def with_new_ids(decisions: Collection[Decision], lineage: Lineage | None, graph: Graph) -> list[Decision]:
    """A row without a key has another id once it is edited. All rows have, if the key is another column."""
    if not lineage:
        return list(decisions)
    named = names_frame(name for decision in decisions for name in decision.records())
    moved = _with_new_names(lineage.old.join(named, on=["source", "id"]), graph)
    rows = moved.filter(pl.col("source") == pl.col("new_source"))["source", "id", "new_id"].iter_rows()
    new = {Name(source, old): Name(source, id_) for source, old, id_ in rows}
    return [d.with_names(lambda name: new.get(name, name)) if d.records() else d for d in decisions]


def _with_new_names(old: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    old = old.drop_nulls("record")
    return old.hstack(named_records(graph).gather(old["record"]).select(pl.all().name.prefix("new_")))
