"""Verdicts that an ontology forces on facts, laid over those of conflict resolution."""

import polars as pl

from kgweld.run.stages.entities import PROBABILITY_DIGITS, source_names
from kgweld.run.stages.merge import Merged

# `row` is one of the facts. Unless it `stands`, it is kept out of the fused graph.
RULINGS = pl.Schema(
    {
        "row": pl.Int32,
        "stands": pl.Boolean,
        "status": pl.String,
        "probability": pl.Float64,
        "reason": pl.String,
    }
)


def with_rulings(facts: pl.DataFrame, rulings: pl.DataFrame) -> pl.DataFrame:
    return facts.with_columns(
        *(
            facts[name].clone().scatter(rulings["row"], rulings[name].cast(facts[name].dtype))
            for name in ("status", "probability")
        ),
        facts["chosen"].clone().scatter(rulings.filter(~pl.col("stands"))["row"], False),
    )


def disputed_values(merged: Merged, rows: pl.Series, groups: pl.Series) -> pl.DataFrame:
    """For each `group` of the facts' rows: `entity`, `name`, `property`, `value`, `sources`, a `row`."""
    facts, graph = merged.facts.gather(rows), merged.graph
    said = graph.statements.gather(facts["statement"])
    texts = graph.terms["text"]
    shown = pl.DataFrame(
        {
            "group": groups,
            "row": rows,
            "entity": merged.entities.table["id"].gather(facts["entity"]),
            "name": merged.names.gather(facts["entity"]).fill_null(texts.gather(said["subject"])),
            "property": merged.attributes["name"].gather(facts["attribute"]),
            "value": merged.cells["claimed"]
            .gather(facts["cell"])
            .fill_null(merged.names.gather(facts["target"]))
            .fill_null(texts.gather(said["object"])),
            "sources": source_names(graph, said["source"]).cast(pl.String),
        }
    )
    return (
        shown.sort("row")
        .group_by("group", maintain_order=True)
        .agg(pl.exclude("group", "sources").first(), pl.col("sources").unique().sort().str.join(", "))
    )


def with_ruled_conflicts(conflicts: pl.DataFrame, merged: Merged, rulings: pl.DataFrame) -> pl.DataFrame:
    """The ruled values come first, each with the other values of its property."""
    facts = merged.facts.gather(rulings["row"])
    meaning = merged.cells.select(pl.coalesce("key", "value")).to_series().gather(facts["cell"])
    groups = facts.select(pl.struct("entity", "attribute", "target", meaning).rank("dense")).to_series()
    ruled = disputed_values(merged, rulings["row"], groups).join(rulings, on="row")
    ruled = ruled.with_columns(pl.col("probability").round(PROBABILITY_DIGITS), kind=pl.lit("real"))
    ruled = ruled.sort("row").select(conflicts.columns).cast(conflicts.schema)
    others = conflicts.join(ruled, on=["entity", "property", "value"], how="anti", maintain_order="left")
    both = pl.concat([ruled, others]).with_row_index()
    return both.sort(pl.min("index").over("entity", "property"), -pl.col("probability"), "index").drop(
        "index"
    )
