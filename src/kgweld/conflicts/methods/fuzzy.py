"""Fuzzy inference (zero-order Sugeno).

A value has three inputs: its `support` (share of the votes), the `trust` of its best source, and its
`closeness` to the other votes. Triangular membership functions say how far each is low, medium or high. A
rule fires as strongly as the least of its conditions, and a value's `membership` in "true" is the mean of the
rules' conclusions, weighted by that. The inputs and the rules are ours.
"""

from functools import reduce

import narwhals as nw

from kgweld.conflicts.ballots.ballot import Ballot, Estimate
from kgweld.conflicts.ballots.scoring import accuracies, similarities, softmax, with_known
from kgweld.conflicts.methods.vote import vote_shares
from kgweld.engines import Engine, Table

_PEAKS = {"low": 0.0, "medium": 0.5, "high": 1.0}
RULES = (
    ({"support": "high"}, 1.0),
    ({"support": "medium", "trust": "high"}, 0.8),
    ({"support": "medium", "trust": "medium"}, 0.55),
    ({"support": "medium", "trust": "low"}, 0.3),
    ({"support": "low", "trust": "high"}, 0.35),
    ({"support": "low", "trust": "medium"}, 0.1),
    ({"support": "low", "trust": "low"}, 0.0),
    ({"closeness": "high"}, 0.9),
    ({"closeness": "medium"}, 0.65),
)
_ROUNDS = 3
# Turns memberships into odds: a lead of 0.3 is about eleven to one.
_SHARPNESS = 8.0


def estimate(ballot: Ballot, engine: Engine) -> Estimate:
    votes = engine.load(ballot.votes)
    inputs = _with_closeness(
        vote_shares(votes).rename({"probability": "support"}), similarities(ballot, engine)
    )
    inputs = engine.materialise(inputs.join(engine.load(ballot.values.select("value", "known")), on="value"))
    values = with_known(inputs.with_columns(probability=nw.col("support")))
    for _ in range(_ROUNDS):
        trust = (
            votes.join(accuracies(votes, values), on="source")
            .group_by("value")
            .agg(trust=nw.col("accuracy").max())
        )
        values = inputs.join(trust, on="value").with_columns(membership=infer())
        values = softmax(values.with_columns(score=nw.col("membership") * _SHARPNESS), nw.lit(1.0))
        values = engine.materialise(with_known(values))
    return Estimate(engine.collect(values.select("value", "probability", "membership")))


def infer() -> nw.Expr:
    """The rules' verdict on rows of `support`, `trust` and `closeness`."""
    # Spark refuses the least of one.
    firing = [
        reduce(nw.min_horizontal, (_is(name, level) for name, level in conditions.items()))
        for conditions, _ in RULES
    ]
    verdicts = [strength * verdict for strength, (_, verdict) in zip(firing, RULES, strict=True)]
    return nw.sum_horizontal(*verdicts) / nw.sum_horizontal(*firing)


def _is(name: str, level: str) -> nw.Expr:
    return (1 - 2 * (nw.col(name) - _PEAKS[level]).abs()).clip(lower_bound=0.0)


def _with_closeness(values: Table, similar: Table) -> Table:
    lent = similar.join(values, on="value").select(
        value="other", closeness=nw.col("support") * nw.col("similarity")
    )
    values = values.join(lent.group_by("value").agg(nw.col("closeness").sum()), on="value", how="left")
    return values.with_columns(nw.col("closeness").fill_null(0.0))
