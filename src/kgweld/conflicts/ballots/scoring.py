"""The steps that the methods share, on any engine."""

import narwhals as nw

from kgweld.conflicts.ballots.ballot import PRIOR_ACCURACY, PRIOR_CLAIMS, Ballot
from kgweld.engines import Engine, Table, union


def accuracies(votes: Table, values: Table) -> Table:
    """`source` and `accuracy`: the mean probability of its values, drawn toward the prior."""
    judged = votes.join(values.select("value", "probability"), on="value")
    sums = (
        judged.with_columns(right=nw.col("probability") * nw.col("share"))
        .group_by("source")
        .agg(nw.col("right", "share").sum())
    )
    return sums.select(
        "source",
        accuracy=(nw.col("right") + PRIOR_CLAIMS * PRIOR_ACCURACY) / (nw.col("share") + PRIOR_CLAIMS),
    )


def softmax(values: Table, unclaimed: nw.Expr) -> Table:
    """Add `probability` from `score`, beside a weight for the values that nobody claims, whose score is 0."""
    values = values.with_columns(top=nw.col("score").max().over("item").clip(lower_bound=0.0))
    values = values.with_columns(odds=(nw.col("score") - nw.col("top")).exp())
    values = values.with_columns(total=nw.col("odds").sum().over("item"))
    probability = nw.col("odds") / (nw.col("total") + unclaimed * (nw.col("top") * -1).exp())
    return values.with_columns(probability=probability).drop("top", "odds", "total")


def similarities(ballot: Ballot, engine: Engine) -> Table:
    """`value`, `other` and `similarity`: how far the value's being claimed speaks for the other."""
    vague = engine.load(ballot.relations).select("value", "other", similarity=nw.lit(1.0, nw.Float64))
    return union([vague, engine.load(ballot.near).select("value", "other", similarity="closeness")])


def heat() -> nw.Expr:
    """What to divide an item's evidence by, from its `witnesses` and the `correlation` of their errors."""
    return 1 + nw.col("correlation").fill_null(0.0) * (nw.col("witnesses") - 1).clip(lower_bound=0.0)


def with_known(values: Table, column: str = "probability") -> Table:
    """Let the truths that the user knows overrule a column."""
    return values.with_columns(nw.coalesce("known", column).alias(column))


def ramp(level: nw.Expr, low: float, high: float) -> nw.Expr:
    """0 up to `low`, 1 from `high`, and linear between."""
    return ((level - low) / (high - low)).clip(0.0, 1.0)
