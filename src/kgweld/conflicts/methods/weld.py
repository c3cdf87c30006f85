"""The default method.

1. Find the copies that plain votes betray. Trust learned before that would go to the largest camp.
2. Learn sources' weights and values' probabilities from each other. Find the looser copies, and go on.
3. Apply the weights to all items, with the evidence cut down as far as errors are correlated, and calibrate.

Steps 1 and 2 use a sample of the items.
"""

import narwhals as nw
import polars as pl

from kgweld.conflicts import calibration, camps, confusion, copying, known, reliability
from kgweld.conflicts.ballot import Ballot, Estimate
from kgweld.conflicts.poll import Poll, believe, credited, find_nearness, open_poll, shares, supported
from kgweld.conflicts.sampling import sample, witnesses
from kgweld.engines import Engine, Table

_ROUNDS_BEFORE_COPIES, _ROUNDS_AFTER_COPIES = 7, 2
# Learning stops early once no weight moves by this much in log-odds.
_SETTLED = 0.03
# Sources whose numbers of claims are within this factor share a prior.
_BAND = 4


def estimate(ballot: Ballot, engine: Engine) -> Estimate:
    part = sample(ballot)
    nearness, voices, fair = find_nearness(part), _voices(ballot), known.is_fair_sample(part)
    pairs = engine.materialise(copying.pair_up(engine.load(witnesses(part, len(ballot.votes)))))
    twins, suspects, proven = _first_copies(part, pairs, engine)
    dependence = engine.collect(copying.strongest(twins, suspects, proven))

    learner = _Learner(engine, voices, open_poll(part, nearness, dependence, engine), fair)
    if known.shows_a_good_source(part):
        # Shared errors against known truths prove copying, which our own guesses might drown out.
        shown = copying.find_copies(pairs, learner.known_verdicts())
        dependence = engine.collect(copying.strongest(engine.load(dependence), shown))
        learner = _Learner(engine, voices, open_poll(part, nearness, dependence, engine), fair)
        learner.start_from_known()
    learner.run(_ROUNDS_BEFORE_COPIES)
    copies = engine.collect(copying.find_copies(pairs, learner.verdicts()))
    if len(copies):
        # Twins that won stay discounted: releasing them would confirm a wrong camp.
        dependence = engine.collect(copying.strongest(engine.load(dependence), engine.load(copies)))
        learner.recount(open_poll(part, nearness, dependence, engine))
    if len(copies) or not learner.settled:
        learner.run(_ROUNDS_AFTER_COPIES)

    sampled = len(part.votes) < len(ballot.votes)
    whole = (open_poll(ballot, nearness, dependence, engine) if sampled else learner.poll).blind()
    found, calibrated = _conclude(ballot, whole, learner)
    # Twins and camps that turned out right may be merely good, and are not reported.
    wrong = suspects.join(engine.load(copies), on=copying.PAIR, how="semi")
    reported = engine.collect(copying.strongest(engine.load(copies), wrong, proven))
    return Estimate(found, reported, calibrated=calibrated)


def _conclude(ballot: Ballot, whole: Poll, learner: "_Learner") -> tuple[pl.DataFrame, pl.DataFrame]:
    """The probabilities that decide, and those to report."""
    engine, labels = learner.engine, confusion.find_labels(ballot)
    found = learner.apply(whole, labels)
    labelled = pl.col("attribute").is_in(labels["attribute"].implode()).cast(pl.Float64)
    attributes = engine.load(engine.collect(learner.attributes).with_columns(few_labels=labelled))
    calibrated = calibration.calibrate(engine.load(found), ballot, whole, attributes, engine)
    return found, known.checked(found, calibrated, ballot) if learner.fair else calibrated


def _first_copies(ballot: Ballot, pairs: Table, engine: Engine) -> tuple[Table, Table, Table]:
    """The dependence of near twins, within the closer of two camps, and by shared digits."""
    votes = engine.load(ballot.votes)
    likeness = engine.materialise(copying.find_likeness(pairs, votes))
    twins = copying.find_twins(likeness)
    suspects = proven = twins.head(0)
    if len(ballot.sources) >= 2 * camps.LEAST_MEMBERS:
        found = engine.materialise(camps.find_camps(pairs, votes, likeness))
        twins, suspects = camps.uncleared(twins, found), camps.suspects(found)
    if ballot.values["digits"].count():
        proven = engine.materialise(copying.find_shared_digits(pairs, engine.load(ballot.values)))
    return twins, suspects, proven


class _Learner:
    """Holds the beliefs about a poll, and the weights of sources and traits of attributes behind them."""

    weights: Table
    attributes: Table

    def __init__(self, engine: Engine, voices: pl.DataFrame, poll: Poll, fair: bool) -> None:
        self.engine, self.voices, self.poll, self.fair = engine, engine.load(voices), poll, fair
        self.beliefs = engine.materialise(shares(poll))
        self.consensus = engine.materialise(reliability.consensus(self.beliefs))
        self.settled = False
        self._last_weights = pl.zeros(len(voices), eager=True)

    def known_verdicts(self) -> Table:
        """As `verdicts`, for the items whose truth the user gave."""
        return credited(self.beliefs, self.poll.supports).filter(~nw.col("known").is_null())

    def start_from_known(self) -> None:
        """Judge the sources on the known truths alone."""
        self._round(self.poll.votes.join(self.known_verdicts().select("value"), on="value"))

    def run(self, rounds: int) -> None:
        for _ in range(rounds):
            self._round(self.poll.votes)
            if self.settled:
                break
        self._correlate()

    def _round(self, judged: Table) -> None:
        """Weigh the sources by their `judged` votes, and then the values by their sources."""
        engine, poll = self.engine, self.poll
        attributes = reliability.false_values(self.beliefs).join(self.consensus, on="attribute")
        self.attributes = engine.materialise(attributes.with_columns(correlation=nw.lit(0.0)))
        verdicts = credited(self.beliefs, poll.supports)
        weighed = reliability.source_weights(judged, verdicts, self.voices, self.attributes, fair=self.fair)
        weights = engine.collect(weighed)
        self.weights, latest = engine.load(weights), weights.sort(reliability.VOICE)["weight"]
        self.settled, self._last_weights = ((latest - self._last_weights).abs() < _SETTLED).all(), latest
        self.beliefs = engine.materialise(believe(poll, self.weights, self.attributes))

    def _correlate(self) -> None:
        rightly = supported(self.beliefs, "count", self.poll.supports)
        correlation = reliability.correlation(self.poll.votes, rightly, self.weights)
        attributes = self.attributes.drop("correlation").join(correlation, on="attribute")
        self.attributes = self.engine.materialise(attributes)

    def verdicts(self) -> Table:
        """The chance that a vote for each value is right, with correlated errors allowed for."""
        beliefs = self.engine.materialise(believe(self.poll, self.weights, self.attributes))
        return credited(beliefs, self.poll.supports)

    def recount(self, poll: Poll) -> None:
        """Keep the beliefs, for the same values counted anew."""
        self.poll = poll
        self._adopt(self.beliefs)

    def _adopt(self, beliefs: Table) -> None:
        self.beliefs = self.poll.values.join(beliefs.select("value", "probability"), on="value")

    def apply(self, whole: Poll, labels: pl.DataFrame) -> pl.DataFrame:
        """`value` and `probability`, for any poll of these sources."""
        engine, weights = self.engine, self.engine.materialise(reliability.hedged(self.weights))
        confusions = None
        if len(labels):
            confusions = confusion.learn_confusions(
                self.poll.votes, self.beliefs, engine.load(labels), engine
            )

        def probabilities(poll: Poll, final: bool) -> pl.DataFrame:
            beliefs = believe(poll, weights, self.attributes, final=final)
            found = engine.collect(beliefs.select("value", "probability"))
            if confusions is None:
                return found
            labelled = confusion.label_probabilities(poll.votes, poll.values, confusions, self.attributes)
            return found.update(engine.collect(labelled), on="value")

        # Beliefs that take errors to be independent hide the items on which most sources err together.
        self._adopt(engine.load(probabilities(self.poll, final=False)))
        self._correlate()
        return probabilities(whole, final=True)


def _voices(ballot: Ballot) -> pl.DataFrame:
    bands = ballot.sources.select("source", band=(pl.col("claims") + 0.5).log(_BAND).floor().cast(pl.Int32))
    return ballot.votes.select(reliability.VOICE).unique().join(bands, on="source")
