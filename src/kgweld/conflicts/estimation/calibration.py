"""From the probabilities that pick the winners to ones that come true as often as they say.

Each step allows for one way in which real sources are not the independent witnesses of the model.
"""

import narwhals as nw
import polars as pl

from kgweld.conflicts.ballots.ballot import Ballot
from kgweld.conflicts.ballots.poll import Poll, shares
from kgweld.conflicts.ballots.scoring import ramp
from kgweld.conflicts.sources.reliability import CLEAR_CONSENSUS
from kgweld.conflicts.sources.trust import DIGITS
from kgweld.engines import Engine, Table

# The share of items taken to be hard even where the errors that we see are not correlated.
_HARD, _MOST_DOUBT = 0.05, 0.5


def calibrate(beliefs: Table, ballot: Ballot, poll: Poll, attributes: Table, engine: Engine) -> pl.DataFrame:
    """`value` and `probability`. The likeliest value of `beliefs` is never overtaken."""
    values = shares(poll).select("value", "item", "attribute", "count", "witnesses", share="probability")
    values = values.join(beliefs, on="value").join(attributes, on="attribute", how="left")
    # A sample can miss a small attribute altogether.
    values = values.with_columns(
        nw.col("consensus", "disputed").fill_null(1.0), nw.col("few_labels").fill_null(0.0)
    )
    values = engine.materialise(values.with_columns(merit=nw.col("probability").round(DIGITS)))
    values = _doubted(_blurred(values, engine.load(ballot.near)))
    leads = nw.col("merit") == nw.col("merit").max().over("item")
    values = values.with_columns(most=nw.when(leads).then("probability").otherwise(1.0))
    values = values.with_columns(most=nw.col("most").min().over("item"))
    return engine.collect(values.select("value", probability=nw.min_horizontal("probability", "most")))


def _blurred(values: Table, near: Table) -> Table:
    """Where sources seldom agree exactly, the evidence finds the neighbourhood of the truth, not its digits.

    So a value's probability is shared with the values near it, by their votes.
    """
    values = values.with_columns(blur=1 - ramp(nw.col("consensus"), *CLEAR_CONSENSUS))
    blurred = values.filter(nw.col("blur") > 0)
    near = near.join(blurred.select(other="value", count="count"), on="other")
    near = near.select("value", "other", pull=nw.col("closeness") * nw.col("count"))
    pulls = nw.concat([near, blurred.select("value", other="value", pull="count")])
    pulls = pulls.with_columns(pull=nw.col("pull") / nw.col("pull").sum().over("value"))
    moved = pulls.join(blurred.select("value", "probability"), on="value")
    moved = moved.select(value="other", moved=nw.col("pull") * nw.col("probability"))
    values = values.join(moved.group_by("value").agg(nw.col("moved").sum()), on="value", how="left")
    return values.with_columns(probability=_mixed(nw.col("moved").fill_null(0.0), nw.col("blur")))


def _doubted(values: Table) -> Table:
    """Allow for hard items, on which trust tells nothing and only the votes count.

    Hard items show as disputes, so the rarer disputes are, the more of them are hard. But among `few_labels`,
    sources that err together mostly agree, and a hard item passes for an easy one.
    """
    probability, claimed = nw.col("probability"), nw.col("claimed")
    values = values.with_columns(best=probability.max().over("item"), claimed=probability.sum().over("item"))
    lead = (2 * nw.col("best") - claimed).clip(lower_bound=0.0)
    hard = (_HARD / nw.col("disputed")).clip(upper_bound=_MOST_DOUBT)
    # The first witness follows nobody.
    doubt = hard * (1 - 1 / nw.col("witnesses").clip(lower_bound=1.0)) * lead
    hidden = _HARD * nw.col("disputed") * nw.col("few_labels")
    return values.with_columns(probability=(1 - hidden) * _mixed(nw.col("share") * claimed, doubt))


def _mixed(other: nw.Expr, share: nw.Expr) -> nw.Expr:
    return (1 - share) * nw.col("probability") + share * other
