"""The default method.

1. Find near twins from plain votes, before any source is trusted: trust learned first would go to the largest camp.
2. Learn each source's weight and each value's probability from each other. Then find the looser copies, and go on.
3. Apply the weights to all items, with the evidence cut down as far as errors are correlated.

Steps 1 and 2 use a sample of the items.
"""

from dataclasses import dataclass

import narwhals as nw
import polars as pl

from kgweld.conflicts import confusion, copying, reliability
from kgweld.conflicts.ballot import Ballot, Estimate
from kgweld.conflicts.sampling import sample, witnesses
from kgweld.conflicts.scoring import softmax, with_known
from kgweld.engines import Engine, Table

_ROUNDS_BEFORE_COPIES, _ROUNDS_AFTER_COPIES = 7, 2
# A rounded value or a partial list lends this share of its evidence to the fuller one.
_VAGUE_SUPPORT = 0.5
# A rounding lends this much more, as far as the other has evidence of its own: two sources that agree
# count nearly as two, but one weak source cannot add its digits to what many say.
_MATCHED_SUPPORT = 0.4
# The most that a close value lends, in an attribute whose sources never agree exactly.
_NEAR_SUPPORT = 0.7
_LEAST_SUPPORT = 1e-3
# Sources whose numbers of claims are within this factor share a prior.
_BAND = 4


@dataclass(frozen=True)
class _Poll:
    """A ballot on an engine. `votes` and `values` carry the `count` that is left once copies are discounted."""

    votes: Table
    values: Table
    supports: Table


def estimate(ballot: Ballot, engine: Engine) -> Estimate:
    part = sample(ballot)
    nearness = _nearness(part)
    pairs = engine.materialise(copying.pair_up(engine.load(witnesses(part, len(ballot.votes)))))
    voters = engine.load(part.votes).group_by("item", "value").agg(voters=nw.len())
    twins = engine.collect(copying.find_twins(pairs, voters))
    poll = _poll(part, nearness, twins, engine)
    beliefs = engine.materialise(_shares(poll))
    learner = _Learner(
        engine, engine.load(_voices(ballot)), engine.materialise(reliability.consensus(beliefs))
    )

    beliefs = learner.run(poll, beliefs, _ROUNDS_BEFORE_COPIES)
    copies = engine.materialise(
        copying.find_copies(pairs, _credited(learner.tempered(poll, beliefs), poll.supports))
    )
    dependence = engine.collect(copying.revised(engine.load(twins), copies))
    poll = _poll(part, nearness, dependence, engine)
    beliefs = learner.run(
        poll, poll.values.join(beliefs.select("value", "probability"), on="value"), _ROUNDS_AFTER_COPIES
    )

    whole = _poll(ballot, nearness, dependence, engine) if len(part.votes) < len(ballot.votes) else poll
    attributes = learner.correlated(poll, beliefs)
    found = engine.collect(
        _believe(whole, engine.materialise(reliability.hedged(learner.weights)), attributes).select(
            "value", "probability"
        )
    )
    labels = confusion.find_labels(ballot)
    if len(labels):
        confusions = confusion.learn_confusions(poll.votes, beliefs, engine.load(labels), engine)
        labelled = confusion.label_probabilities(whole.votes, whole.values, confusions, attributes)
        found = found.update(engine.collect(labelled), on="value")
    # Twins that turned out right may be merely good, and are not reported.
    return Estimate(found, engine.collect(copies))


class _Learner:
    """Holds the weights of sources and the traits of attributes, as last learned."""

    weights: Table
    attributes: Table

    def __init__(self, engine: Engine, voices: Table, consensus: Table) -> None:
        self.engine, self.voices, self.consensus = engine, voices, consensus

    def run(self, poll: _Poll, beliefs: Table, rounds: int) -> Table:
        keep = self.engine.materialise
        for _ in range(rounds):
            self.attributes = keep(reliability.false_values(beliefs).join(self.consensus, on="attribute"))
            credited = _credited(beliefs, poll.supports)
            self.weights = keep(
                reliability.source_weights(poll.votes, credited, self.voices, self.attributes)
            )
            beliefs = keep(
                _believe(poll, self.weights, self.attributes.with_columns(correlation=nw.lit(0.0)))
            )
        return beliefs

    def correlated(self, poll: _Poll, beliefs: Table) -> Table:
        correlation = reliability.correlation(
            poll.votes, _supported(beliefs, "count", poll.supports), self.weights
        )
        return self.engine.materialise(self.attributes.join(correlation, on="attribute"))

    def tempered(self, poll: _Poll, beliefs: Table) -> Table:
        return self.engine.materialise(_believe(poll, self.weights, self.correlated(poll, beliefs)))


def _voices(ballot: Ballot) -> pl.DataFrame:
    bands = ballot.sources.select("source", band=(pl.col("claims") + 0.5).log(_BAND).floor().cast(pl.Int32))
    return ballot.votes.select(reliability.VOICE).unique().join(bands, on="source")


def _nearness(ballot: Ballot) -> pl.DataFrame:
    """`attribute` and `nearness`: close values lend support only as far as exact agreement is rare."""
    items = ballot.votes.group_by("attribute", "item").agg(scattered=pl.col("value").n_unique() == pl.len())
    return items.group_by("attribute").agg(nearness=_NEAR_SUPPORT * pl.col("scattered").mean() ** 2)


def _poll(ballot: Ballot, nearness: pl.DataFrame, dependence: pl.DataFrame, engine: Engine) -> _Poll:
    votes = engine.load(ballot.votes).with_columns(count=nw.col("share"))
    if len(dependence):
        votes = engine.materialise(copying.discount(votes, engine.load(dependence)))
    count = nw.col("count")
    counts = (
        votes.with_columns(squares=count * count).group_by("value").agg(count.sum(), nw.col("squares").sum())
    )
    values = engine.load(ballot.values).join(counts, on="value")
    values = values.with_columns(rivals=nw.len().over("item"), witnesses=count.sum().over("item"))
    # `value` lends `support` to `other`. If `other` is true, a vote for `value` earns `credit`, or is `excused`.
    rounds = 1 - nw.col("omits")
    vague = engine.load(ballot.relations).select(
        "value",
        "other",
        support=nw.lit(_VAGUE_SUPPORT),
        matched=_MATCHED_SUPPORT * rounds,
        credit=nw.lit(0.0),
        excused=rounds,
    )
    near = engine.load(ballot.near).join(engine.load(nearness), on="attribute")
    support = nw.col("closeness") * nw.col("nearness")
    near = near.select(
        "value", "other", support=support, matched=nw.lit(0.0), credit=support, excused=nw.lit(0.0)
    )
    supports = nw.concat([vague, near]).filter(nw.col("support") > _LEAST_SUPPORT)
    return _Poll(votes, engine.materialise(values), engine.materialise(supports))


def _supported(values: Table, own: str, supports: Table) -> Table:
    """Add `score`: column `own`, and what other values lend of theirs."""
    lent = supports.join(values.select("value", own), on="value").join(
        values.select(other="value", its_own=own), on="other"
    )
    matched = nw.min_horizontal(own, "its_own") * nw.col("matched")
    lent = lent.select(value="other", lent=nw.col(own) * nw.col("support") + matched)
    values = values.join(lent.group_by("value").agg(nw.col("lent").sum()), on="value", how="left")
    return values.with_columns(score=nw.col(own) + nw.col("lent").fill_null(0.0)).drop("lent")


def _shares(poll: _Poll) -> Table:
    """The values, with their share of the discounted votes as `probability`."""
    scored = _supported(poll.values, "count", poll.supports)
    return with_known(
        scored.with_columns(probability=nw.col("score") / nw.col("score").sum().over("item")).drop("score")
    )


def _believe(poll: _Poll, weights: Table, attributes: Table) -> Table:
    """The values, with their `probability` under these weights."""
    evidence = poll.votes.join(weights, on=reliability.VOICE).select(
        "value", own=nw.col("count") * nw.col("weight")
    )
    scores = _supported(evidence.group_by("value").agg(nw.col("own").sum()), "own", poll.supports)
    values = poll.values.join(scores, on="value").join(attributes, on="attribute", how="left")
    heat = 1 + nw.col("correlation").fill_null(0.0) * (nw.col("witnesses") - 1).clip(lower_bound=0.0)
    unclaimed = (nw.col("false_values").fill_null(0.0) + 1 - nw.col("rivals")).clip(lower_bound=0.0)
    # Heat flattens the odds among the claimed values, and must not hand them to the unclaimed ones.
    values = softmax(
        values.with_columns(score=nw.col("score") / heat + nw.col("prior")), unclaimed ** (1 / heat)
    )
    return with_known(values).select(*poll.values.collect_schema().names(), "probability")


def _credited(beliefs: Table, supports: Table) -> Table:
    """Add `judged`, the chance that a vote for the value is either right or wrong, and `right`.

    A vote that only rounds the truth is neither.
    """
    truth = nw.col("probability")
    earned = supports.join(beliefs.select("probability", other="value"), on="other")
    earned = earned.select("value", credit=nw.col("credit") * truth, excused=nw.col("excused") * truth)
    beliefs = beliefs.join(
        earned.group_by("value").agg(nw.col("credit", "excused").sum()), on="value", how="left"
    )
    return beliefs.with_columns(
        right=truth + nw.col("credit").fill_null(0.0), judged=1 - nw.col("excused").fill_null(0.0)
    )
