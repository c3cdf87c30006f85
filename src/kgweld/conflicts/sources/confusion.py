"""Attributes with a few labels: what each source says when a given label is true (Dawid and Skene 1979)."""

import narwhals as nw
import polars as pl

from kgweld.conflicts.ballots.census import MOST_LABELS, Census
from kgweld.conflicts.ballots.scoring import heat
from kgweld.engines import Engine, Table

_ITEMS_PER_LABEL = 15
# With fewer votes on an item, a confusion cannot be told from the truth.
_LEAST_VOTES = 3
# A source's confusions are drawn toward those of all sources, as by this many claims for each true label.
_POOLED_CLAIMS = 1.0
_ROUNDS = 8


def find_labels(census: Census) -> pl.DataFrame:
    """`attribute` and `truth`: the labels of each attribute that has only a few."""
    labels, votes = pl.col("labels").list.len(), census.voices.group_by("attribute").agg(votes=pl.sum("size"))
    attributes = census.attributes.join(votes, on="attribute").filter(
        labels.is_between(2, MOST_LABELS),
        pl.col("items") >= _ITEMS_PER_LABEL * labels,
        pl.col("votes") >= _LEAST_VOTES * pl.col("items"),
    )
    return attributes.select("attribute", truth="labels").explode("truth")


def learn_confusions(votes: Table, values: Table, labels: Table, engine: Engine) -> tuple[Table, Table]:
    """The chance of each `label` given each `truth`, by source and pooled, starting from `values`."""
    votes = engine.materialise(_labelled(votes, values, labels))
    beliefs = values.join(labels.select("attribute").unique(), on="attribute").select(
        "item", "probability", truth="label"
    )
    for _ in range(_ROUNDS):
        own, pooled = (engine.materialise(table) for table in _confusions(votes, beliefs, labels))
        beliefs = _beliefs(votes, values, own, pooled, nw.lit(1.0))
    return own, pooled


def label_probabilities(
    votes: Table, values: Table, confusions: tuple[Table, Table], attributes: Table
) -> Table:
    """`value` and `probability`, for the attributes whose confusions were learned."""
    own, pooled = confusions
    votes = _labelled(votes, values, pooled).join(
        attributes.select("attribute", "correlation"), on="attribute"
    )
    votes = votes.with_columns(witnesses=nw.col("count").sum().over("item"))
    beliefs = _beliefs(votes, values, own, pooled, heat())
    return (
        values.select("item", "value", truth="label")
        .join(beliefs, on=["item", "truth"])
        .select("value", "probability")
    )


def _labelled(votes: Table, values: Table, labels: Table) -> Table:
    votes = votes.join(labels.select("attribute").unique(), on="attribute")
    return votes.join(values.select("value", "label"), on="value")


def _confusions(votes: Table, beliefs: Table, labels: Table) -> tuple[Table, Table]:
    seen, cell = nw.col("seen"), ["attribute", "truth", "label"]
    counts = votes.join(beliefs, on="item").select(
        "source", *cell, seen=nw.col("probability") * nw.col("share")
    )
    counts = counts.group_by("source", *cell).agg(seen.sum())
    grid = labels.join(labels.select("attribute", label="truth"), on="attribute")
    pooled = grid.join(counts.group_by(cell).agg(seen.sum()), on=cell, how="left").with_columns(
        seen.fill_null(0.0) + 0.5
    )
    pooled = pooled.with_columns(
        row=seen.sum().over("attribute", "truth"), whole=seen.sum().over("attribute")
    )
    pooled = pooled.select(*cell, usual=seen / nw.col("row"), prior=(nw.col("row") / nw.col("whole")).log())
    own = counts.select("source", "attribute").unique().join(pooled, on="attribute")
    own = own.join(counts, on=["source", *cell], how="left").with_columns(
        seen.fill_null(0.0) + _POOLED_CLAIMS * nw.col("usual")
    )
    return own.select("source", *cell, chance=seen / seen.sum().over("source", "attribute", "truth")), pooled


def _beliefs(votes: Table, values: Table, own: Table, pooled: Table, divisor: nw.Expr) -> Table:
    """`item`, `truth` and `probability`, for every label, whether or not a source gives it."""
    cases = votes.join(pooled, on=["attribute", "label"]).join(
        own, on=["source", "attribute", "truth", "label"], how="left"
    )
    cases = cases.select(
        "item",
        "truth",
        "prior",
        evidence=nw.col("count") * nw.coalesce("chance", "usual").log(),
        heat=divisor,
    )
    scores = cases.group_by("item", "truth").agg(nw.col("evidence").sum(), nw.col("prior", "heat").max())
    scores = scores.select("item", "truth", score=(nw.col("evidence") + nw.col("prior")) / nw.col("heat"))
    scores = scores.with_columns(odds=(nw.col("score") - nw.col("score").max().over("item")).exp())
    known = values.filter(~nw.col("known").is_null()).select("item", "known", truth="label")
    scores = scores.with_columns(probability=nw.col("odds") / nw.col("odds").sum().over("item"))
    return scores.join(known, on=["item", "truth"], how="left").select(
        "item", "truth", probability=nw.coalesce("known", "probability")
    )
