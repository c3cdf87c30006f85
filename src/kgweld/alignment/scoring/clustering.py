"""One consistent clustering from scored pairs, with no chains of weak links."""

from collections.abc import Callable

import numpy as np
import polars as pl

from kgweld.alignment.constraints.bans import Bans
from kgweld.sparse.arrays import Floats, Ints, ranks

# Pairs below this say nothing that their absence would not.
LEAST_PROBABILITY = 0.01
TIE_BREAK = 0.001
# A pair that was not found is this much of a vote against: a record that fails one comparison for want of
# data tends to fail the others too.
SILENCE = 0.35

# Given the clusters, links between them, and each pair's link: how many votes each link could have had.
Votes = Callable[[Ints, Ints, Ints, Ints], Floats]


def join_sides(pairs: pl.DataFrame, groups: Ints, side: Ints, bans: Bans, least: float) -> Ints:
    """Join groups whose nodes match on average, keeping one node of each side in a cluster.

    `side` gives each node's side by its first record, and is -1 for the other records.
    """
    pairs = pairs.filter(pl.col("probability") > LEAST_PROBABILITY)
    left, right, p = (pairs[name].to_numpy() for name in ("left", "right", "probability"))
    against = SILENCE * _closure_rates(pairs, side)
    withheld = 1 - against[side[left], side[right]]
    nodes = np.flatnonzero(side >= 0)

    def votes(clusters: Ints, a: Ints, b: Ints, link: Ints) -> Floats:
        members = np.zeros((len(clusters), len(against)), bool)
        members[clusters[nodes], side[nodes]] = True
        # The best pair of a link has a full vote; each other pair has one as far as it was found.
        full = np.where(ranks(link, p) == 0, 1, p)
        possible = ((members[a] @ against) * members[b]).sum(axis=1) + np.bincount(
            link, full * withheld, len(a)
        )
        return np.where((members[a] & members[b]).any(axis=1), np.inf, possible)

    return _average_link(pairs, groups, bans, least, votes)


def join_duplicates(pairs: pl.DataFrame, groups: Ints, bans: Bans, least: float, sought: int) -> Ints:
    """Join groups inside one side, where each node's `sought` nearest neighbours were scored."""

    def votes(clusters: Ints, a: Ints, b: Ints, link: Ints) -> Floats:
        sizes = np.bincount(clusters[nodes], minlength=len(clusters))
        # Between large clusters most pairs were never looked at, which is no vote against them.
        looked_at = np.minimum(sizes[a] * sizes[b], sought * np.minimum(sizes[a], sizes[b]) / 2)
        return np.asarray(np.maximum(looked_at, np.bincount(link, minlength=len(a))).astype(np.float64))

    nodes = np.union1d(pairs["left"].to_numpy(), pairs["right"].to_numpy())
    return _average_link(pairs, groups, bans, least, votes)


def join_in_order(links: pl.DataFrame, groups: Ints, bans: Bans) -> Ints:
    """Follow each link that breaks no ban, the earlier ones first."""
    pairs = links.with_columns(probability=1.0, score=-pl.int_range(pl.len()) / pl.len())
    return _average_link(pairs, groups, bans, 0, lambda _, a, __, link: np.bincount(link, None, len(a)) * 1.0)


def _average_link(pairs: pl.DataFrame, groups: Ints, bans: Bans, least: float, votes: Votes) -> Ints:
    """The lowest record of each record's cluster."""
    left, right, p, score = (pairs[name].to_numpy() for name in ("left", "right", "probability", "score"))
    clusters = groups.astype(np.int64)
    while True:
        codes, link = np.unique(_codes(clusters[left], clusters[right]), return_inverse=True)
        a, b = codes >> 32, codes & 0xFFFFFFFF
        mean = (np.bincount(link, p, len(codes)) / votes(clusters, a, b, link)).round(6)
        allowed = (mean > least) & (a != b)
        allowed[allowed] = ~bans.between(clusters, a[allowed], b[allowed])
        # Many links are all but certain; of those, the one with more evidence goes first.
        merit = mean + TIE_BREAK * np.bincount(link, score * p, len(codes)) / np.bincount(link)
        a, b, merit = a[allowed], b[allowed], merit[allowed].round(6)
        if not len(a):
            return clusters.astype(np.int32)
        # Joining at once all links that are the best of both their ends equals joining the best in turn.
        best = (ranks(np.column_stack([a, b]).ravel(), np.repeat(merit, 2)).reshape(-1, 2) == 0).all(axis=1)
        target = np.arange(len(clusters))
        target[b[best]] = a[best]
        clusters = target[clusters]


def _codes(a: Ints, b: Ints) -> Ints:
    return np.asarray(np.minimum(a, b) << 32 | np.maximum(a, b))


def _closure_rates(pairs: pl.DataFrame, side: Ints) -> Floats:
    """For each two sides, how often they find a match that a third side implies.

    Sides with no attribute in common find none, so their silence about a pair is no evidence against it.
    """
    size = int(side.max(initial=0)) + 1
    sure = pairs.filter(pl.col("probability") > 0.9).select("left", "right")
    both = pl.concat([sure, sure.select(left="right", right="left")])
    implied = both.join(both, on="left").select(left="right", right="right_right")
    implied = implied.filter(pl.col("left") < pl.col("right")).unique()
    implied = implied.join(pairs, on=["left", "right"], how="left").sort("left", "right")
    a, b = side[implied["left"].to_numpy()], side[implied["right"].to_numpy()]
    found, asked = np.zeros((size, size)), np.zeros((size, size))
    np.add.at(found, (a, b), implied["probability"].fill_null(0).to_numpy())
    np.add.at(asked, (a, b), 1)
    return (found + found.T + 1) / (asked + asked.T + 1)
