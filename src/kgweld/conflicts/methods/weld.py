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
from kgweld.conflicts.poll import (
    Poll,
    believe,
    credited,
    doubted,
    find_nearness,
    open_poll,
    shares,
    supported,
)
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
    if part.values["known"].count():
        # Shared errors against known truths prove copying, which our own guesses might drown out.
        proven = copying.find_copies(pairs, learner.known_verdicts())
        twins = engine.collect(copying.strongest(engine.load(twins), proven))
        learner = _Learner(engine, _voices(ballot), open_poll(part, nearness, twins, engine))
        learner.start_from_known()
    learner.run(_ROUNDS_BEFORE_COPIES)
    copies = engine.materialise(copying.find_copies(pairs, learner.verdicts()))
    dependence = engine.collect(copying.strongest(engine.load(twins), copies))
    learner.recount(open_poll(part, nearness, dependence, engine))
    learner.run(_ROUNDS_AFTER_COPIES)

    sampled = len(part.votes) < len(ballot.votes)
    whole = open_poll(ballot, nearness, dependence, engine) if sampled else learner.poll
    found = learner.apply(whole, confusion.find_labels(ballot))
    calibrated = engine.collect(doubted(engine.load(found), whole, learner.attributes))
    # Twins that turned out right may be merely good, and are not reported.
    return Estimate(found, engine.collect(copies), calibrated=calibrated)


class _Learner:
    """Holds the beliefs about a poll, and the weights of sources and traits of attributes behind them."""

    weights: Table
    attributes: Table

    def __init__(self, engine: Engine, voices: pl.DataFrame, poll: Poll) -> None:
        self.engine, self.voices, self.poll = engine, engine.load(voices), poll
        self.beliefs = engine.materialise(shares(poll))
        self.consensus = engine.materialise(reliability.consensus(self.beliefs))

    def known_verdicts(self) -> Table:
        """As `verdicts`, for the items whose truth the user gave."""
        return credited(self.beliefs, self.poll.supports).filter(~nw.col("known").is_null())

    def start_from_known(self) -> None:
        """Judge the sources on the known truths alone."""
        self._round(self.poll.votes.join(self.known_verdicts().select("value"), on="value"))

    def run(self, rounds: int) -> None:
        for _ in range(rounds):
            self._round(self.poll.votes)
        rightly = supported(self.beliefs, "count", self.poll.supports)
        correlation = reliability.correlation(self.poll.votes, rightly, self.weights)
        self.attributes = self.engine.materialise(self.attributes.join(correlation, on="attribute"))

    def _round(self, judged: Table) -> None:
        """Weigh the sources by their `judged` votes, and then the values by their sources."""
        keep, poll = self.engine.materialise, self.poll
        self.attributes = keep(reliability.false_values(self.beliefs).join(self.consensus, on="attribute"))
        verdicts = credited(self.beliefs, poll.supports)
        self.weights = keep(reliability.source_weights(judged, verdicts, self.voices, self.attributes))
        independent = self.attributes.with_columns(correlation=nw.lit(0.0))
        self.beliefs = keep(believe(poll, self.weights, independent))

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
        if len(labels):
            learned = confusion.learn_confusions(self.poll.votes, self.beliefs, engine.load(labels), engine)
            labelled = confusion.label_probabilities(whole.votes, whole.values, learned, self.attributes)
            found = found.update(engine.collect(labelled), on="value")
        return found


def _voices(ballot: Ballot) -> pl.DataFrame:
    bands = ballot.sources.select("source", band=(pl.col("claims") + 0.5).log(_BAND).floor().cast(pl.Int32))
    return ballot.votes.select(reliability.VOICE).unique().join(bands, on="source")
