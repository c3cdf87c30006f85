"""The default method.

1. Find near twins from plain votes. Trust learned before that would go to the largest camp.
2. Learn sources' weights and values' probabilities from each other. Find the looser copies, and go on.
3. Apply the weights to all items, with the evidence cut down as far as errors are correlated.

Steps 1 and 2 use a sample of the items.
"""

import narwhals as nw
import polars as pl

from kgweld.conflicts import confusion, copying, reliability
from kgweld.conflicts.ballot import Ballot, Estimate
from kgweld.conflicts.poll import Poll, believe, credited, find_nearness, open_poll, shares, supported
from kgweld.conflicts.sampling import sample, witnesses
from kgweld.engines import Engine, Table

_ROUNDS_BEFORE_COPIES, _ROUNDS_AFTER_COPIES = 7, 2
# Sources whose numbers of claims are within this factor share a prior.
_BAND = 4


def estimate(ballot: Ballot, engine: Engine) -> Estimate:
    part = sample(ballot)
    nearness = find_nearness(part)
    pairs = engine.materialise(copying.pair_up(engine.load(witnesses(part, len(ballot.votes)))))
    twins = engine.collect(copying.find_twins(pairs, engine.load(part.votes)))

    learner = _Learner(engine, _voices(ballot), open_poll(part, nearness, twins, engine))
    learner.run(_ROUNDS_BEFORE_COPIES)
    copies = engine.materialise(copying.find_copies(pairs, learner.verdicts()))
    dependence = engine.collect(copying.strongest(engine.load(twins), copies))
    learner.recount(open_poll(part, nearness, dependence, engine))
    learner.run(_ROUNDS_AFTER_COPIES)

    sampled = len(part.votes) < len(ballot.votes)
    whole = open_poll(ballot, nearness, dependence, engine) if sampled else learner.poll
    # Twins that turned out right may be merely good, and are not reported.
    return Estimate(learner.apply(whole, confusion.find_labels(ballot)), engine.collect(copies))


class _Learner:
    """Holds the beliefs about a poll, and the weights of sources and traits of attributes behind them."""

    weights: Table
    attributes: Table

    def __init__(self, engine: Engine, voices: pl.DataFrame, poll: Poll) -> None:
        self.engine, self.voices, self.poll = engine, engine.load(voices), poll
        self.beliefs = engine.materialise(shares(poll))
        self.consensus = engine.materialise(reliability.consensus(self.beliefs))

    def run(self, rounds: int) -> None:
        keep, poll = self.engine.materialise, self.poll
        for _ in range(rounds):
            attributes = keep(reliability.false_values(self.beliefs).join(self.consensus, on="attribute"))
            verdicts = credited(self.beliefs, poll.supports)
            self.weights = keep(reliability.source_weights(poll.votes, verdicts, self.voices, attributes))
            self.beliefs = keep(believe(poll, self.weights, attributes.with_columns(correlation=nw.lit(0.0))))
        rightly = supported(self.beliefs, "count", poll.supports)
        correlation = reliability.correlation(poll.votes, rightly, self.weights)
        self.attributes = keep(attributes.join(correlation, on="attribute"))

    def verdicts(self) -> Table:
        """The chance that a vote for each value is right, with correlated errors allowed for."""
        beliefs = self.engine.materialise(believe(self.poll, self.weights, self.attributes))
        return credited(beliefs, self.poll.supports)

    def recount(self, poll: Poll) -> None:
        """Keep the beliefs, for the same values counted anew."""
        self.poll = poll
        self.beliefs = poll.values.join(self.beliefs.select("value", "probability"), on="value")

    def apply(self, whole: Poll, labels: pl.DataFrame) -> pl.DataFrame:
        """`value` and `probability`, for any poll of these sources."""
        engine = self.engine
        weights = engine.materialise(reliability.hedged(self.weights))
        found = engine.collect(believe(whole, weights, self.attributes).select("value", "probability"))
        if labels.is_empty():
            return found
        confusions = confusion.learn_confusions(self.poll.votes, self.beliefs, engine.load(labels), engine)
        labelled = confusion.label_probabilities(whole.votes, whole.values, confusions, self.attributes)
        return found.update(engine.collect(labelled), on="value")


def _voices(ballot: Ballot) -> pl.DataFrame:
    bands = ballot.sources.select("source", band=(pl.col("claims") + 0.5).log(_BAND).floor().cast(pl.Int32))
    return ballot.votes.select(reliability.VOICE).unique().join(bands, on="source")
