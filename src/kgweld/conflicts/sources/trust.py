"""How often each source turned out right, whichever method decided."""

import polars as pl

from kgweld.conflicts.ballots.ballot import PRIOR_ACCURACY, PRIOR_CLAIMS, Ballot
from kgweld.conflicts.claims.tally import Tally
from kgweld.conflicts.sources.lineage import trace_copies

DIGITS = 9


def keep_record(tally: Tally, ballot: Ballot, values: pl.DataFrame) -> pl.DataFrame:
    """By `source` and `attribute`: its `claims`, those `compared`, and how many of those are `right`."""
    votes = ballot.votes.with_columns(right=values["agreement"].gather(ballot.votes["value"]))
    record = (
        votes.filter(pl.col("checked") > 0)
        .group_by("source", "attribute")
        .agg(pl.col("right").sum(), compared=pl.len())
    )
    claims = tally.rows.group_by("source", "attribute").len("claims")
    return claims.join(record, on=["source", "attribute"], how="left").fill_null(0)


def measure_trust(record: pl.DataFrame) -> pl.DataFrame:
    """By `source` and `attribute`: `accuracy`, the source's `overall` one, `claims` and `compared`."""
    right, compared = pl.col("right"), pl.col("compared")
    overall = (right.sum().over("source") + PRIOR_CLAIMS * PRIOR_ACCURACY) / (
        compared.sum().over("source") + PRIOR_CLAIMS
    )
    accuracy = (right + PRIOR_CLAIMS * overall) / (compared + PRIOR_CLAIMS)
    return record.with_columns(overall=overall.round(DIGITS), accuracy=accuracy.round(DIGITS)).drop("right")


def with_accuracy(rows: pl.DataFrame, trust: pl.DataFrame) -> pl.DataFrame:
    """Add the `accuracy` of each row's source on its attribute."""
    accuracy = trust.select("source", "attribute", "accuracy")
    return rows.join(accuracy, on=["source", "attribute"], how="left", maintain_order="left")


def name_trust(tally: Tally, trust: pl.DataFrame) -> pl.DataFrame:
    """`Resolution.trust`."""
    whole = trust.group_by("source").agg(
        pl.col("overall").first().alias("accuracy"), pl.col("claims", "compared").sum()
    )
    trust = pl.concat(
        [trust.select("source", "attribute", "accuracy", "claims", "compared"), whole], how="diagonal"
    )
    return _named(tally, trust.sort("source", "attribute"), "source")


def name_copying(tally: Tally, values: pl.DataFrame, copying: pl.DataFrame | None) -> pl.DataFrame:
    """`Resolution.copying`."""
    schema = {"source": pl.Int32, "other": pl.Int32, "attribute": pl.Int32, "dependence": pl.Float64}
    copying = pl.DataFrame(schema=schema) if copying is None else copying.select(*schema)
    copying = copying.with_columns(pl.col("dependence").round(DIGITS))
    copying = copying.sort(-pl.col("dependence"), "source", "other", "attribute")
    return _named(tally, trace_copies(tally, values, copying), "source", "other", "original")


def _named(tally: Tally, frame: pl.DataFrame, *sources: str) -> pl.DataFrame:
    names = {column: tally.sources.gather(frame[column]) for column in sources}
    return frame.with_columns(attribute=tally.attributes.gather(frame["attribute"]), **names)
