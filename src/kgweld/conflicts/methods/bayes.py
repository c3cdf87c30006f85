"""Bayes' rule with learned source accuracies and value priors.

A source of accuracy A gives the true value with chance A, and each of n false ones with chance (1 - A) / n,
as in the ACCU model of Dong, Berti-Equille and Srivastava (2009). Ours: a value's prior grows with how often
it is true of other entities, and n is the usual number of values on a disputed item.
"""

import narwhals as nw

from kgweld.conflicts.ballots.ballot import Ballot, Estimate
from kgweld.conflicts.ballots.scoring import accuracies, softmax, with_known
from kgweld.conflicts.methods.vote import vote_shares
from kgweld.engines import Engine, Table

_ROUNDS = 10


def estimate(ballot: Ballot, engine: Engine) -> Estimate:
    votes, values = engine.load(ballot.votes), _with_false_values(engine.load(ballot.values.drop("prior")))
    values = engine.materialise(with_known(values.join(vote_shares(votes).drop("item"), on="value")))
    accuracy, false_values = nw.col("accuracy"), nw.col("false_values")
    for _ in range(_ROUNDS):
        weighed = votes.join(accuracies(votes, values), on="source")
        weighed = weighed.with_columns(evidence=nw.col("share") * (accuracy / (1 - accuracy)).log())
        evidence = weighed.group_by("value").agg(nw.col("evidence", "share").sum())
        elsewhere = nw.col("probability").sum().over("attribute", "label") - nw.col("probability")
        scored = values.with_columns(prior=elsewhere + 1).join(evidence, on="value")
        scored = scored.with_columns(
            score=nw.col("prior").log() + nw.col("evidence") + nw.col("share") * false_values.log()
        )
        posterior = softmax(scored, (false_values + 1 - nw.col("rivals")).clip(lower_bound=0.0))
        values = engine.materialise(with_known(posterior).drop("prior", "evidence", "share", "score"))
    return Estimate(engine.collect(values.select("value", "probability")))


def _with_false_values(values: Table) -> Table:
    values = values.with_columns(rivals=nw.len().over("item").cast(nw.Float64))
    return values.with_columns(false_values=nw.col("rivals").max().over("attribute").clip(2.0, 11.0) - 1)
