"""TruthFinder (Yin, Han and Yu 2008).

A source's trust t is the mean confidence of its values. A value's score sums -ln(1 - t) over its sources, and
takes rho times the scores of its rivals, each by its implication: similarity less a base. Confidence is the
logistic of gamma times that. Ours: the similarities, and `probability`, which shares an item out by the odds
of its confidences.
"""

import narwhals as nw

from kgweld.conflicts.ballots.ballot import Ballot, Estimate
from kgweld.conflicts.ballots.scoring import similarities, softmax, with_known
from kgweld.engines import Engine, Table

_FIRST_TRUST, _GAMMA, _RHO, _BASE_SIMILARITY = 0.9, 0.3, 0.5, 0.5
_MOST_TRUST = 1 - 1e-6
_ROUNDS = 6
# Gamma flattens all odds, so a small lead is already a clear one.
_DECISIVE = 1.1


def estimate(ballot: Ballot, engine: Engine) -> Estimate:
    votes, known = engine.load(ballot.votes), engine.load(ballot.values.select("value", "known"))
    similar = engine.materialise(similarities(ballot, engine))
    trust = votes.select("source").unique().with_columns(trust=nw.lit(_FIRST_TRUST))
    for _ in range(_ROUNDS):
        values = _scores(votes.join(trust, on="source"), similar).join(known, on="value")
        values = values.with_columns(confidence=1 / (1 + (nw.col("score").clip(-700.0, 700.0) * -1).exp()))
        values = engine.materialise(with_known(values, "confidence"))
        trust = votes.join(values, on="value").group_by("source").agg(trust=nw.col("confidence").mean())
    return Estimate(
        engine.collect(softmax(values, nw.lit(1.0)).select("value", "probability", "confidence")),
        decisive=_DECISIVE,
    )


def _scores(votes: Table, similar: Table) -> Table:
    own = nw.col("own")
    weighed = votes.select(
        "item", "value", own=(1 - nw.col("trust").clip(0.0, _MOST_TRUST)).log() * nw.col("share") * -1
    )
    values = weighed.group_by("item", "value").agg(own.sum())
    lent = similar.join(values, on="value").select(value="other", lent=own * nw.col("similarity"))
    values = values.join(lent.group_by("value").agg(nw.col("lent").sum()), on="value", how="left")
    implied = nw.col("lent").fill_null(0.0) - _BASE_SIMILARITY * (own.sum().over("item") - own)
    return values.select("item", "value", score=_GAMMA * (own + _RHO * implied))
