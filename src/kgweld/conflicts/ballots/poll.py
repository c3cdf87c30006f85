"""A ballot on an engine, and the default method's ways of counting it."""

from dataclasses import dataclass, replace

import narwhals as nw
import polars as pl

from kgweld.conflicts.ballots.ballot import Ballot
from kgweld.conflicts.ballots.scoring import heat, softmax, with_known
from kgweld.conflicts.sources import copying
from kgweld.conflicts.sources.reliability import VOICE
from kgweld.engines import Engine, Table

# A rounded value or a partial list lends this share of its evidence to the fuller one.
_VAGUE_SUPPORT = 0.5
# A rounding lends this much more, as far as the other has evidence of its own: two sources that agree
# count nearly as two, but one weak source cannot add its digits to what many say.
_MATCHED_SUPPORT = 0.4
# The most that a close value lends, in an attribute whose sources never agree exactly.
_NEAR_SUPPORT = 0.7
_LEAST_SUPPORT = 1e-3
# The final odds are raised to a power. With few items, trust is an echo of the very votes it weighs. With
# many, the odds are too flat, since learning leans low on the number of false values to stay stable.
_FINAL_POWER, _HALF_LEARNED = (0.8, 1.5), 10


@dataclass(frozen=True)
class Poll:
    """`votes` and `values` are the ballot's, with a `count` in which copies are discounted.

    supports: `value` lends `support` and `matched` to `other`. If `other` is true, a vote for `value` earns
        `credit`, or is `excused`.
    """

    votes: Table
    values: Table
    supports: Table

    def blind(self) -> "Poll":
        """The same poll, without the user's known truths."""
        return replace(self, values=self.values.with_columns(known=nw.lit(None, nw.Float64)))


def find_nearness(ballot: Ballot) -> pl.DataFrame:
    """`attribute` and `nearness`: close values lend support only as far as exact agreement is rare."""
    items = ballot.votes.group_by("attribute", "item").agg(scattered=pl.col("value").n_unique() == pl.len())
    return items.group_by("attribute").agg(nearness=_NEAR_SUPPORT * pl.col("scattered").mean() ** 2)


def open_poll(ballot: Ballot, nearness: pl.DataFrame, dependence: pl.DataFrame, engine: Engine) -> Poll:
    """Count the ballot, given which sources depend on each other."""
    votes = engine.load(ballot.votes).with_columns(count=nw.col("share"))
    if len(dependence):
        votes = engine.materialise(copying.discount(votes, engine.load(dependence)))
    count = nw.col("count")
    counts = (
        votes.with_columns(squares=count * count).group_by("value").agg(count.sum(), nw.col("squares").sum())
    )
    values = engine.load(ballot.values).join(counts, on="value")
    values = values.with_columns(rivals=nw.len().over("item"), witnesses=count.sum().over("item"))
    return Poll(votes, engine.materialise(values), engine.materialise(_supports(ballot, nearness, engine)))


def _supports(ballot: Ballot, nearness: pl.DataFrame, engine: Engine) -> Table:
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
    # A precise value is not wrong when its rounding wins.
    precise = vague.filter(nw.col("excused") > 0).with_columns(
        value=nw.col("other"), other=nw.col("value"), support=nw.lit(0.0), matched=nw.lit(0.0)
    )
    precise = precise.join(vague, on=["value", "other"], how="anti")
    return nw.concat([vague, precise, near.filter(nw.col("support") > _LEAST_SUPPORT)])


def supported(values: Table, own: str, supports: Table) -> Table:
    """Add `score`: column `own`, and what other values lend of theirs."""
    lent = supports.join(values.select("value", own), on="value").join(
        values.select(other="value", its_own=own), on="other"
    )
    matched = nw.min_horizontal(own, "its_own") * nw.col("matched")
    lent = lent.select(value="other", lent=nw.col(own) * nw.col("support") + matched)
    values = values.join(lent.group_by("value").agg(nw.col("lent").sum()), on="value", how="left")
    return values.with_columns(score=nw.col(own) + nw.col("lent").fill_null(0.0)).drop("lent")


def shares(poll: Poll) -> Table:
    """The values, with their share of the discounted votes as `probability`."""
    scored = supported(poll.values, "count", poll.supports)
    return with_known(
        scored.with_columns(probability=nw.col("score") / nw.col("score").sum().over("item")).drop("score")
    )


def believe(poll: Poll, weights: Table, attributes: Table, *, final: bool = False) -> Table:
    """The values, with their `probability` under these weights."""
    evidence = poll.votes.join(weights, on=VOICE).select("value", own=nw.col("count") * nw.col("weight"))
    scores = supported(evidence.group_by("value").agg(nw.col("own").sum()), "own", poll.supports)
    values = poll.values.join(scores, on="value").join(attributes, on="attribute", how="left")
    unclaimed = (nw.col("false_values").fill_null(0.0) + 1 - nw.col("rivals")).clip(lower_bound=0.0)
    # Heat flattens the odds among the claimed values, and must not hand them to the unclaimed ones.
    learned = (nw.col("items") / (nw.col("items") + _HALF_LEARNED)).fill_null(0.0)
    power = _FINAL_POWER[0] + (_FINAL_POWER[1] - _FINAL_POWER[0]) * learned if final else nw.lit(1.0)
    score = power * (nw.col("score") / heat() + nw.col("prior"))
    values = softmax(values.with_columns(score=score), unclaimed ** (power / heat()))
    return with_known(values).select(*poll.values.collect_schema().names(), "probability")


def credited(beliefs: Table, supports: Table) -> Table:
    """Add `judged`, the chance that a vote for the value is either right or wrong, and `right`.

    A vote that differs from the truth only by rounding is neither.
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
