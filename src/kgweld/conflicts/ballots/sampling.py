"""Choosing the items to learn from, so that learning costs little more on 10M claims than on 100,000."""

import math

import polars as pl

from kgweld.conflicts.ballots.ballot import Ballot
from kgweld.conflicts.ballots.census import Census
from kgweld.conflicts.sources.reliability import VOICE

_ENOUGH_VOTES = 600
_MOST_VOTES = 600_000
# The items are drawn by chance, so the parts offer a few more than should be needed.
_MARGIN = 1.25
# Pairs of votes are formed within blocks of an item's votes, which keeps their number linear.
_BLOCK = 48
_PAIRS, _PAIRS_PER_VOTE = 400_000, 0.15


def sample(ballot: Ballot, census: Census, most_need: float = _ENOUGH_VOTES) -> Ballot:
    """Enough items for each source and attribute, and all that have a known truth."""
    if census.votes <= _ENOUGH_VOTES:
        return ballot
    sizes = ballot.votes.select("item", *VOICE).join(census.voices, on=VOICE)
    items = _by_need(sizes).filter(pl.col("need") <= most_need, pl.col("votes").cum_sum() <= _MOST_VOTES)
    chosen = pl.concat([items["item"], ballot.values.drop_nulls("known")["item"]]).implode()
    values = ballot.values.filter(pl.col("item").is_in(chosen))
    kept = pl.col("value").is_in(values["value"].implode())
    return Ballot(
        ballot.votes.filter(kept),
        values,
        ballot.relations.filter(kept),
        ballot.near.filter(kept),
        ballot.sources,
    )


def greatest_need(census: Census) -> float:
    """No item in the sample has more, so a part need not offer those that do."""
    return min(_ENOUGH_VOTES, quota(census.voices["size"], _MOST_VOTES * _MARGIN))


def quota(sizes: pl.Series, total: float) -> float:
    """The most to take from each of some groups, so as to take this many in all."""
    sizes = sizes.cast(pl.Float64).sort()
    levels = (total - (sizes.cum_sum() - sizes)) / pl.int_range(len(sizes), 0, -1, eager=True)
    return next(iter(levels.filter(levels < sizes)), math.inf)


def witnesses(ballot: Ballot, claims: int) -> pl.DataFrame:
    """The votes of some items that could betray a copy, in `block`s whose votes are to be compared."""
    telling = ballot.values.filter((pl.len().over("item") > 1) | pl.col("digits").is_not_null())["item"]
    votes = ballot.votes.filter(pl.col("item").is_in(telling.implode()))
    pairs = pl.col("votes").cast(pl.Int64) * (pl.col("votes").clip(upper_bound=_BLOCK) - 1) / 2
    sizes = votes.select("item", size=pl.len().over(VOICE))
    items = _by_need(sizes).filter(pairs.cum_sum() - pairs <= _PAIRS + _PAIRS_PER_VOTE * claims)
    votes = votes.join(items, on="item")
    blocks = (pl.col("votes") - 1) // _BLOCK + 1
    block = pl.struct("item", "source").hash(seed=0) % blocks
    return votes.select("item", "attribute", "value", "source", block=block.cast(pl.Int32))


def _by_need(sizes: pl.DataFrame) -> pl.DataFrame:
    """`item`, `votes` and `need`, in an order that is random but brings the items of small sources first."""
    items = sizes.group_by("item").agg(pl.col("size").min(), votes=pl.len())
    need = pl.col("item").hash(seed=0) / 2.0**64 * pl.col("size")
    return items.select("item", "votes", need=need).sort("need", "item")
