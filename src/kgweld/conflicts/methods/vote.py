"""Voting: a value's probability is its share of the item's sources."""

import narwhals as nw

from kgweld.conflicts.ballots.ballot import Ballot, Estimate
from kgweld.engines import Engine, Table

_ANY_LEAD = 1 + 1e-6


def estimate(ballot: Ballot, engine: Engine) -> Estimate:
    shares = vote_shares(engine.load(ballot.votes)).select("value", "probability")
    return Estimate(engine.collect(shares), decisive=_ANY_LEAD)


def vote_shares(votes: Table) -> Table:
    """`item`, `value` and `probability`."""
    counts = votes.group_by("item", "value").agg(nw.col("share").sum())
    return counts.select("item", "value", probability=nw.col("share") / nw.col("share").sum().over("item"))
