"""The figures on conflicts, copying and trust."""

from typing import Any

import polars as pl

from kgweld.report.subject import Subject
from kgweld.report.tallies import Tallies, tally

KINDS = ("real", "outdated", "rounding", "format")
MOST_CONFLICTS = 36
# So that one noisy property does not crowd out the rest.
MOST_OF_A_PROPERTY = 4
MOST_VALUES = 4
MOST_ROWS = 12
# A weaker dependence is what independent sources show by chance.
COPYING = 0.3
# How large a disagreement between texts counts, where one between numbers counts as their relative gap.
TEXT_GAP = 0.5

_ITEM = ("entity", "property")


def conflicts(run: Subject) -> dict[str, Any]:
    """Conflicts by kind and by property, and the largest, the real ones first."""
    items = disputed_items(run.conflicts, len(run.sources))
    properties = (run.tallies or tally_disputes(items))["disputes"]
    properties = properties.sort("real", "total", "property", descending=[True, True, False])
    return {
        "kinds": {kind: properties[kind].sum() for kind in KINDS},
        "properties": properties.head(MOST_ROWS).to_dicts(),
        "more_properties": max(properties.height - MOST_ROWS, 0),
        "largest": _cards(run, _largest(items)),
    }


def disputed_items(conflicts: pl.DataFrame, sources: int) -> pl.DataFrame:
    """Each disputed property of an entity, with its `gravity` (a place among the kinds) and `size`."""
    number = (
        pl.col("value")
        .str.extract(r"^(-?[0-9.,]+)(?: \S+)?$")
        .str.replace_all(",", "")
        .cast(pl.Float64, strict=False)
    )
    gravity = (
        pl.col("kind")
        .cast(pl.String)
        .replace_strict(KINDS, range(len(KINDS)), default=0, return_dtype=pl.Int32)
    )
    return (
        conflicts.with_columns(number=number, gravity=gravity)
        .group_by(_ITEM)
        .agg(
            pl.min("gravity"),
            pl.first("name"),
            gap=((pl.max("number") - pl.min("number")) / pl.col("number").abs().max()).clip(0, 1),
            numbers=pl.col("number").count(),
            voices=(pl.col("sources").str.count_matches(",", literal=True) + 1).sum().clip(0, sources),
            doubt=(1 - pl.max("probability")).round(3),
        )
        .with_columns(
            size=pl.when(pl.col("numbers") > 1).then(pl.col("gap").fill_nan(0)).otherwise(TEXT_GAP)
            * pl.col("voices")
        )
    )


def tally_disputes(items: pl.DataFrame) -> Tallies:
    by_kind = {kind: (pl.col("gravity") == rank).sum() for rank, kind in enumerate(KINDS)}
    return {"disputes": tally(items, "property", **by_kind, total=pl.len())}


def largest_rows(conflicts: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """The rows that the page would show. Those of a whole run are among those of its parts."""
    return conflicts.join(_largest(items), on=_ITEM, how="semi", maintain_order="left")


def _largest(items: pl.DataFrame) -> pl.DataFrame:
    ranked = items.sort("gravity", -pl.col("size").round(6), -pl.col("doubt"), "name", *_ITEM)
    turn = pl.int_range(pl.len()).over("property", "gravity")
    return ranked.sort("gravity", turn.clip(0, MOST_OF_A_PROPERTY), maintain_order=True).head(MOST_CONFLICTS)


def _cards(run: Subject, shown: pl.DataFrame) -> list[dict[str, Any]]:
    values = largest_rows(run.conflicts, shown).rows_by_key(_ITEM, named=True)
    cards = []
    for item in shown.iter_rows(named=True):
        rows = values[item["entity"], item["property"]]
        reason = rows[0]["reason"]
        cards.append(
            item
            | {
                "kind": KINDS[item["gravity"]],
                "rows": rows[:MOST_VALUES],
                "more": len(rows[MOST_VALUES:]),
                "reason": reason,
            }
        )
    return cards


def copying(run: Subject) -> list[dict[str, Any]]:
    """The pairs of sources that depend on each other, each with its properties, and its original if known."""
    strong = run.copying.filter(pl.col("dependence") >= COPYING).sort(
        -pl.col("dependence").round(6), "source", "other", "attribute"
    )
    pairs = strong.group_by("source", "other", "original", maintain_order=True).agg(
        pl.max("dependence"), pl.first("reason"), properties="attribute"
    )
    pairs = pairs.sort(pl.col("original").is_null(), maintain_order=True)
    return pairs.head(MOST_ROWS).to_dicts()


def trust(run: Subject) -> dict[str, Any]:
    """Each source's accuracy, as a whole and on the properties where sources differ most."""
    judged = run.trust.filter(pl.col("compared") > 0)
    whole = judged.filter(pl.col("attribute").is_null()).sort(-pl.col("accuracy").round(6), "source")
    parts = judged.drop_nulls("attribute").filter(pl.len().over("attribute") > 1)
    spread = (pl.max("accuracy") - pl.min("accuracy")).round(6)
    shown = (
        parts.group_by("attribute")
        .agg(spread)
        .sort(-pl.col("accuracy"), "attribute")
        .head(MOST_ROWS)["attribute"]
    )
    cells = parts.filter(pl.col("attribute").is_in(shown.implode())).rows_by_key(
        ["attribute", "source"], named=True, unique=True
    )
    return {"sources": whole.to_dicts(), "properties": shown.to_list(), "cells": cells}
