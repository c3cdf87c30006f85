"""Voting: a value's probability is its share of the item's sources."""

import narwhals as nw

from kgweld.conflicts.ballot import Ballot, Estimate
from kgweld.engines import Engine, Table


def estimate(ballot: Ballot, engine: Engine) -> Estimate:
    return Estimate(engine.collect(vote_shares(engine.load(ballot.votes)).select("value", "probability")))


def vote_shares(votes: Table) -> Table:
    """`item`, `value` and `probability`."""
    counts = votes.group_by("item", "value").agg(nw.col("share").sum())
    return counts.select("item", "value", probability=nw.col("share") / nw.col("share").sum().over("item"))
