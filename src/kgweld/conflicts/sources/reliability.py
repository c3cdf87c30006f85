"""What the default method learns of sources and attributes from its current beliefs."""

import narwhals as nw

from kgweld.conflicts.ballots.ballot import PRIOR_ACCURACY, PRIOR_CLAIMS
from kgweld.conflicts.ballots.scoring import ramp
from kgweld.engines import Table

VOICE = ["source", "attribute"]
# The prior that a band of sources shares counts as this many sources.
_PRIOR_SOURCES = 2.0
# A source's record on one attribute is believed as far as that attribute has a consensus, to this power.
_CONSENSUS_POWER = 2.5
# Our own verdicts on a source share one bias, so together they are worth at most this many known truths.
_GUESSES_WORTH = 50.0
# Fewer known truths than this judge a source too roughly to be given that weight.
_ENOUGH_TRUTHS = (30, 60)
# No source counts against the value it gives.
_LEAST_WEIGHT = 0.05
# Learned weights count from not at all to fully, as the best source or the consensus rises through these.
_CLEARLY_GOOD, CLEAR_CONSENSUS = (0.75, 0.77), (0.5, 0.6)
_FALSE_VALUES = (1.5, 100.0)
_PRIOR_FALSE_VALUES = 10.0
# An item on which most sources err together looks like an easy one, so some correlation is always assumed.
_CORRELATION, _USUAL_CORRELATION = (0.02, 0.5), 0.25


def consensus(values: Table) -> Table:
    """By `attribute`: its `items`, the share `disputed`, and `consensus`: the leaders' mean vote share."""
    leaders = values.group_by("attribute", "item").agg(nw.col("probability", "rivals").max())
    leaders = leaders.with_columns(disputed=(nw.col("rivals") > 1).cast(nw.Float64))
    sums = leaders.group_by("attribute").agg(nw.col("probability", "disputed").sum(), items=nw.len())
    return sums.select(
        "attribute",
        "items",
        consensus=(nw.col("probability") + 1) / (nw.col("items") + 1),
        disputed=(nw.col("disputed") + 1) / (nw.col("items") + 1),
    )


def false_values(values: Table) -> Table:
    """`attribute` and `false_values`: how many wrong values are likely, from how often two wrong votes agree.

    It leans low, by leaving out the disagreements on items that nobody has right. That offsets the errors
    which agree so well that they pass for truths.
    """
    count, squares, truth = nw.col("count"), nw.col("squares"), nw.col("probability")
    values = values.with_columns(
        others=count.sum().over("item") - count, other_squares=squares.sum().over("item") - squares
    )
    pairs = values.select(
        "attribute",
        agreeing=(count * count - squares) * (1 - truth),
        wrong=(nw.col("others") * nw.col("others") - nw.col("other_squares")) * truth,
    )
    sums = pairs.group_by("attribute").agg(nw.col("agreeing", "wrong").sum())
    ratio = (nw.col("wrong") + _PRIOR_FALSE_VALUES) / (nw.col("agreeing") + 1)
    return sums.select("attribute", false_values=ratio.clip(*_FALSE_VALUES))


def source_weights(votes: Table, values: Table, voices: Table, attributes: Table, *, fair: bool) -> Table:
    """For each source and attribute: its `accuracy`, and the `weight` of its vote in log-odds.

    The log-odds of being right are the source's skill, plus the attribute's ease, plus a share of what is
    particular to the two. Where sources seldom agree, that last part is mostly an echo of our own guesses.
    Known truths that are a `fair` sample are not drowned out by those guesses.
    """
    record = _record(votes, values, fair)
    record = voices.join(record, on=VOICE, how="left").with_columns(nw.col("right", "judged").fill_null(0.0))
    record = record.join(_skills(record), on="source").join(attributes, on="attribute", how="left")
    record = record.with_columns(
        accuracy=(nw.col("right") + PRIOR_CLAIMS * nw.col("skill")) / (nw.col("judged") + PRIOR_CLAIMS)
    )
    record = record.with_columns(gap=_log_odds(nw.col("accuracy")) - _log_odds(nw.col("skill")))
    record = record.with_columns(weighed=nw.col("gap") * nw.col("judged"))
    record = record.with_columns(
        ease=nw.col("weighed").sum().over("attribute") / (nw.col("judged").sum().over("attribute") + 1e-9)
    )
    particular = (nw.col("gap") - nw.col("ease")) * nw.col("consensus").fill_null(0.0) ** _CONSENSUS_POWER
    log_odds = _log_odds(nw.col("skill")) + nw.col("ease") + particular
    weight = log_odds + nw.col("false_values").fill_null(_PRIOR_FALSE_VALUES).log()
    return record.select(
        *VOICE, "accuracy", "skill", "judged", "consensus", weight=weight.clip(lower_bound=_LEAST_WEIGHT)
    )


def _record(votes: Table, values: Table, fair: bool) -> Table:
    """By source and attribute: its votes that are `judged`, and `right`."""
    judged = votes.join(values.select("value", "right", "judged", "known"), on="value")
    worth = nw.col("checked")
    if fair:
        judged = judged.with_columns(told=1 - nw.col("known").is_null().cast(nw.Float64))
        guesses, truths = (1 - nw.col("told")).sum().over("source"), nw.col("told").sum().over("source")
        extra = nw.col("told") * ramp(truths, *_ENOUGH_TRUTHS) * guesses / _GUESSES_WORTH
        worth = worth * extra.clip(lower_bound=1.0)
    judged = judged.select(*VOICE, right=nw.col("right") * worth, judged=nw.col("judged") * worth)
    return judged.group_by(VOICE).agg(nw.col("right", "judged").sum())


def hedged(weights: Table) -> Table:
    """Move the weights back toward one vote each where no source is clearly good and there is no consensus.

    There, trust goes to whichever few sources share a feed, and does worse than voting.
    """
    judged, weight = nw.col("judged"), nw.col("weight")
    weights = weights.with_columns(record=judged.sum().over("source"), usual=weight.mean().over("attribute"))
    weights = weights.with_columns(proven=(nw.col("record") * 2 >= nw.col("record").mean()).cast(nw.Float64))
    weights = weights.with_columns(best=(nw.col("skill") * nw.col("proven")).max())
    faith = nw.max_horizontal(
        ramp(nw.col("best"), *_CLEARLY_GOOD), ramp(nw.col("consensus").fill_null(1.0), *CLEAR_CONSENSUS)
    )
    return weights.select(
        *VOICE, "accuracy", weight=faith * weight + (1 - faith) * nw.col("usual").clip(lower_bound=1.0)
    )


def _skills(record: Table) -> Table:
    """Each source's accuracy over all attributes, drawn toward that of the sources of its size."""
    right, judged = nw.col("right"), nw.col("judged")
    sources = record.group_by("source", "band").agg(right.sum(), judged.sum())
    sources = sources.with_columns(
        band_right=right / (judged + PRIOR_CLAIMS), band_judged=judged / (judged + PRIOR_CLAIMS)
    )
    sources = sources.with_columns(nw.col("band_right", "band_judged").sum().over("band"))
    prior = (nw.col("band_right") + _PRIOR_SOURCES * PRIOR_ACCURACY) / (
        nw.col("band_judged") + _PRIOR_SOURCES
    )
    return sources.select("source", skill=(right + PRIOR_CLAIMS * prior) / (judged + PRIOR_CLAIMS))


def _log_odds(accuracy: nw.Expr) -> nw.Expr:
    accuracy = accuracy.clip(0.01, 0.99)
    return (accuracy / (1 - accuracy)).log()


def correlation(votes: Table, values: Table, weights: Table) -> Table:
    """`attribute` and `correlation`: how much more the number of right votes varies than by chance.

    A value's `score` is the number of votes that are right if it is true.
    On a hard item all sources err more, so k votes are worth only k / (1 + correlation * (k - 1)).
    """
    count, accuracy, expected = nw.col("count"), nw.col("accuracy"), nw.col("expected")
    chances = votes.join(weights, on=VOICE).select(
        "item", "count", expected=count * accuracy, variance=count * accuracy * (1 - accuracy)
    )
    items = chances.group_by("item").agg(nw.col("expected", "variance").sum(), witnesses=count.sum())
    spread = nw.col("probability") * nw.col("score") * (nw.col("score") - 2 * expected)
    spreads = (
        values.join(items, on="item")
        .select("attribute", "item", spread=spread)
        .group_by("attribute", "item")
        .agg(nw.col("spread").sum())
    )
    items = items.join(spreads, on="item").select(
        "attribute",
        excess=nw.col("spread") + expected * expected - nw.col("variance"),
        most=nw.col("variance") * (nw.col("witnesses") - 1).clip(lower_bound=0.0),
    )
    sums = items.group_by("attribute").agg(nw.col("excess", "most").sum())
    return sums.select(
        "attribute",
        correlation=(
            (nw.col("excess") + PRIOR_CLAIMS * _USUAL_CORRELATION) / (nw.col("most") + PRIOR_CLAIMS)
        ).clip(*_CORRELATION),
    )
