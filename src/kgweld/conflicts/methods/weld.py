"""The default method.

1. Find the copies that plain votes betray. Trust learned before that would go to the largest camp.
2. Learn sources' weights and values' probabilities from each other. Find the looser copies, and go on.
3. Apply the weights to all items, with the evidence cut down as far as errors are correlated, and calibrate.

Steps 1 and 2 use a sample of the items.
"""

import narwhals as nw
import polars as pl

from kgweld.conflicts.ballots.ballot import Ballot, Estimate
from kgweld.conflicts.ballots.census import Census, take_census
from kgweld.conflicts.ballots.poll import Poll, believe, credited, find_nearness, open_poll, shares, supported
from kgweld.conflicts.ballots.sampling import sample, witnesses
from kgweld.conflicts.estimation import calibration, known
from kgweld.conflicts.estimation.learned import Learned
from kgweld.conflicts.sources import camps, confusion, copying, reliability
from kgweld.engines import Engine, Table

_ROUNDS_BEFORE_COPIES, _ROUNDS_AFTER_COPIES = 7, 2
# Learning stops early once no weight moves by this much in log-odds.
_SETTLED = 0.03
# Sources whose numbers of claims are within this factor share a prior.
_BAND = 4


def estimate(ballot: Ballot, engine: Engine, census: Census | None = None) -> Estimate:
    """With the `census` of a larger ballot, this one need only hold the sample of that."""
    census = census or take_census(ballot)
    part = sample(ballot, census)
    nearness, voices, fair = find_nearness(part), _voices(census), known.is_fair_sample(part)
    pairs = engine.materialise(copying.pair_up(engine.load(witnesses(part, census.votes))))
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
    learned = learner.conclude(confusion.find_labels(census))
    found, calibrated = _judge(ballot, whole, learned, engine)
    if fair:
        learned["correction"] = known.find_correction(found, calibrated, ballot)
    # Twins and camps that turned out right may be merely good, and are not reported.
    wrong = suspects.join(engine.load(copies), on=copying.PAIR, how="semi")
    reported = engine.collect(copying.strongest(engine.load(copies), wrong, proven))
    return Estimate(
        found,
        reported,
        calibrated=known.corrected(found, calibrated, ballot, learned.get("correction")),
        learned={**learned, "nearness": nearness, "dependence": dependence, "copying": reported},
    )


def reapply(learned: Learned, ballot: Ballot, engine: Engine) -> Estimate:
    """Judge a ballot by what `estimate` learned from another, unless that had no dispute to learn from."""
    if "weights" not in learned:
        return estimate(ballot, engine)
    # A source that was never compared on an attribute votes there with its usual weight.
    usual = pl.col("weight").mean().over("source")
    weights = _voices(take_census(ballot)).join(
        learned["weights"], on=reliability.VOICE, how="full", coalesce=True
    )
    weights = weights.with_columns(weight=pl.coalesce("weight", usual, 1.0))
    poll = open_poll(ballot, learned["nearness"], learned["dependence"], engine).blind()
    found, calibrated = _judge(ballot, poll, {**learned, "weights": weights}, engine)
    calibrated = known.corrected(found, calibrated, ballot, learned.get("correction"))
    return Estimate(found, learned["copying"], calibrated=calibrated)


def _judge(ballot: Ballot, poll: Poll, learned: Learned, engine: Engine) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The probabilities that decide, and those to report."""
    found = _probabilities(poll, learned, engine, final=True)
    attributes = engine.load(learned["attributes"])
    return found, calibration.calibrate(engine.load(found), ballot, poll, attributes, engine)


def _probabilities(poll: Poll, learned: Learned, engine: Engine, *, final: bool) -> pl.DataFrame:
    """`value` and `probability`, for any poll of these sources."""
    weights, attributes = engine.load(learned["weights"]), engine.load(learned["attributes"])
    found = engine.collect(believe(poll, weights, attributes, final=final).select("value", "probability"))
    if "confusions" not in learned:
        return found
    confusions = engine.load(learned["confusions"]), engine.load(learned["pooled confusions"])
    labelled = confusion.label_probabilities(poll.votes, poll.values, confusions, attributes)
    return found.update(engine.collect(labelled), on="value")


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

    def conclude(self, labels: pl.DataFrame) -> dict[str, pl.DataFrame]:
        """The final weights and traits, and how sources confuse the `labels` of attributes that have few."""
        engine = self.engine
        tables = {"weights": reliability.hedged(self.weights), "attributes": self.attributes}
        if len(labels):
            tables["confusions"], tables["pooled confusions"] = confusion.learn_confusions(
                self.poll.votes, self.beliefs, engine.load(labels), engine
            )
        learned = {title: engine.collect(table) for title, table in tables.items()}
        # Beliefs that take errors to be independent hide the items on which most sources err together.
        self._adopt(engine.load(_probabilities(self.poll, learned, engine, final=False)))
        self._correlate()
        labelled = pl.col("attribute").is_in(labels["attribute"].implode()).cast(pl.Float64)
        return learned | {"attributes": engine.collect(self.attributes).with_columns(few_labels=labelled)}


def _voices(census: Census) -> pl.DataFrame:
    bands = census.sources.select("source", band=(pl.col("claims") + 0.5).log(_BAND).floor().cast(pl.Int32))
    return census.voices.select(reliability.VOICE).join(bands, on="source")
