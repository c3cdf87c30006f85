"""What known truths teach beyond their own items."""

import itertools
import math

import polars as pl

from kgweld.conflicts.ballots.ballot import Ballot

# Fewer say little. And if the votes seldom lead to them, they were picked as corrections.
_LEAST_KNOWN, _LEAST_CONFIRMED = 20, 0.4
# The sample chooses how much of the calibration to undo, and then, each at a price, a power for the odds and
# a chance that no claim is true.
_UNDONE = [0.0, 0.25, 0.5, 0.75, 1.0]
_POWERS, _POWER_SPREAD = [2 ** (step / 3) for step in range(-5, 4)], 0.4
_MISSES, _MISS_PRICE = [0.0, 0.02, 0.05, 0.08, 0.12, 0.17, 0.25], 10.0
_LEAST_CHANCE = 1e-4


def is_fair_sample(ballot: Ballot) -> bool:
    """Whether the known truths can stand for the other items."""
    known = ballot.values.drop_nulls("known").select("value", "item", "known")
    if known["item"].n_unique() < _LEAST_KNOWN:
        return False
    votes = ballot.votes.join(known.drop("item"), on="value").group_by("item", "value", "known").len()
    leaders = votes.filter(pl.col("len") == pl.col("len").max().over("item"))
    confirmed = leaders.group_by("item").agg(pl.col("known").mean())
    return bool(confirmed.select(pl.col("known").mean().round(9) >= _LEAST_CONFIRMED).item())


def shows_a_good_source(ballot: Ballot) -> bool:
    """Whether some source is mostly right on the known truths. If none is, their items are just hard ones."""
    votes = ballot.votes.join(ballot.values.select("value", "known").drop_nulls(), on="value")
    records = votes.group_by("source").agg(lead=(2 * pl.col("known") - 1).sum())
    return (records["lead"] > 0).any()


def find_correction(found: pl.DataFrame, calibrated: pl.DataFrame, ballot: Ballot) -> pl.DataFrame:
    """How to correct probabilities that were found blind to the known truths, by how they fared on those."""
    values = _side_by_side(found, calibrated, ballot)
    # A rounding of the truth is neither right nor wrong.
    related = pl.concat([ballot.relations["value"], ballot.relations["other"]]).implode()
    trials = values.drop_nulls("known").filter(~pl.col("value").is_in(related).any().over("item"))
    undone = max(_UNDONE, key=lambda undone: _merit(trials, undone, 1.0, 0.0))
    power, miss = max(itertools.product(_POWERS, _MISSES), key=lambda pair: _merit(trials, undone, *pair))
    return pl.DataFrame({"undone": undone, "power": power, "miss": miss})


def corrected(
    found: pl.DataFrame, calibrated: pl.DataFrame, ballot: Ballot, correction: pl.DataFrame | None
) -> pl.DataFrame:
    if correction is None:
        return calibrated
    return _side_by_side(found, calibrated, ballot).select(
        "value", probability=_corrected(*correction.row(0))
    )


def _side_by_side(found: pl.DataFrame, calibrated: pl.DataFrame, ballot: Ballot) -> pl.DataFrame:
    values = ballot.values.select("value", "item", "known").join(calibrated, on="value")
    return values.join(found.select("value", raw="probability"), on="value")


def _corrected(undone: float, power: float, miss: float) -> pl.Expr:
    probability = (undone * pl.col("raw") + (1 - undone) * pl.col("probability")).clip(lower_bound=0.0)
    unclaimed = (1 - probability.sum().over("item")).clip(lower_bound=0.0)
    return (1 - miss) * probability**power / ((probability**power).sum().over("item") + unclaimed**power)


def _merit(trials: pl.DataFrame, undone: float, power: float, miss: float) -> float:
    """The log-likelihood of the winners' being right or wrong, less the price of the correction."""
    items = trials.with_columns(probability=_corrected(undone, power, miss))
    winners = items.sort(pl.col("raw").round(9), "value").unique("item", keep="last")
    chance = pl.col("probability").clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
    outcome = pl.when(pl.col("known") == 1).then(chance).otherwise(1 - chance)
    likelihood: float = winners.select(outcome.log().sum()).item()
    return round(likelihood - (math.log(power) / _POWER_SPREAD) ** 2 / 2 - _MISS_PRICE * miss, 6)
