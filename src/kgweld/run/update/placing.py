"""Find the entities of a few records, while the others stay as they are."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import logit

from kgweld.alignment.scoring.scored import BASELINE, Scored
from kgweld.run.finder.candidates import Grouping, find_candidates
from kgweld.run.finder.features import SAME_SOURCE
from kgweld.run.finder.index import Index
from kgweld.run.finder.learning import LARGEST_SCORE
from kgweld.sparse.arrays import Floats, Ints, Mask, Pairs, ranks

MOST_ROUNDS = 10
# In log-odds. Most edits leave a record the thing that it was, and the full run may have known better.
STAYING, STAYING_TOPIC = 5.0, "they were one entity before the update"
LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Leanings:
    """For each record: the `former` group that it leans to, or -1.

    If it is unchanged and only challenged, the `floor` for its score there is the old one. Else that is NaN.
    """

    former: Ints
    floor: Floats


@dataclass(frozen=True)
class Placer:
    """Joins groups of records, each known by its lowest record, the surest first.

    source: of each record. exclusive: the sources of which an entity has one record at most.
    weights, topics: for each of the finder's features. least: the probability that a join needs.
    """

    index: Index
    source: Ints
    exclusive: Mask
    weights: Floats
    topics: list[str]
    bans: Pairs
    least: float

    def challenged(self, group: Ints, asking: Ints, sureness: Floats) -> Mask:
        """The records that keep an asking group out of its likeliest entity, and are less sure to belong.

        A record whose true partner has not come yet is often matched to a look-alike.
        """
        grouping = Grouping(group, self.source)
        own, anywhere = grouping.members(asking), np.zeros_like(self.exclusive)
        found = find_candidates(self.index, grouping, self.index.pooled(len(asking), own), own, anywhere)
        found.features[:, SAME_SOURCE] = 0
        scores = found.features @ self.weights
        best = ranks(found.pairs.left, scores) == 0
        members = grouping.members(found.pairs.right[best])
        theirs = (grouping.sources(len(asking), own) & self.exclusive)[found.pairs.left[best]]
        in_the_way = theirs[members.left, self.source[members.right]]
        challenged = np.zeros(len(group), bool)
        challenged[members.right[in_the_way & (scores[best][members.left] > sureness[members.right])]] = True
        return challenged

    def place(self, group: Ints, asking: Ints, leanings: Leanings) -> tuple[Ints, Scored]:
        """The groups after the `asking` ones have looked for partners, and the pairs that were weighed."""
        weighed = []
        for _ in range(MOST_ROUNDS):
            grouping = Grouping(group, self.source)
            links, parts = self._links(grouping, asking, leanings)
            scores = parts.sum(axis=1).round(6)
            p = self._probabilities(grouping, links, scores, asking).round(6)
            joined = _best_of_both(links, np.where(p > self.least, scores, -np.inf)) & (p > self.least)
            told = joined | (ranks(links.left, scores) == 0)
            weighed.append(self._explained(links[told], parts[told], p[told]))
            target = np.arange(len(group), dtype=np.int32)
            target[np.maximum(links.left, links.right)[joined]] = np.minimum(links.left, links.right)[joined]
            # A link that lost to a rival may win once that rival is taken.
            again = ~joined & (scores > logit(self.least))
            group, asking = target[group], np.unique(target[links.left[again]])
            if not joined.any() or not len(asking):
                break
        pairs = pl.concat(part.pairs.with_columns(round=round_) for round_, part in enumerate(weighed))
        evidence = pl.concat(part.evidence.with_columns(round=round_) for round_, part in enumerate(weighed))
        pairs = pairs.unique(["left", "right"], keep="last", maintain_order=True)
        evidence = evidence.join(pairs, on=["left", "right", "round"], how="semi", maintain_order="left")
        return group, Scored(pairs.drop("round"), evidence.drop("round"))

    def _links(self, grouping: Grouping, asking: Ints, leanings: Leanings) -> tuple[Pairs, Floats]:
        """Each asking group beside its candidates, with the weight of each feature and of staying."""
        own = grouping.members(asking)
        mates = _former_mates(grouping, own, leanings.former)
        described = self.index.pooled(len(asking), own)
        found = find_candidates(self.index, grouping, described, own, self.exclusive, also=mates)
        links, parts = Pairs(asking[found.pairs.left], found.pairs.right), found.features * self.weights
        staying = np.nan_to_num((leanings.floor[links.left] - parts.sum(axis=1)).clip(0), nan=STAYING)
        parts = np.column_stack([parts, staying * (mates.find(found.pairs) >= 0)])
        banned = _unordered(Pairs(grouping.group[self.bans.left], grouping.group[self.bans.right]))
        # Where both ends asked, the smaller is heard, since the finder learned from single records.
        codes, sizes = _unordered(links), np.bincount(own.left)[found.pairs.left]
        heard = ranks(np.unique(codes, return_inverse=True)[1], parts.sum(axis=1) - 1000 * sizes) == 0
        kept = heard & ~np.isin(codes, banned)
        return links[kept], parts[kept]

    def _probabilities(self, grouping: Grouping, links: Pairs, scores: Floats, asking: Ints) -> Floats:
        """Two links of one group are rivals if their other ends cannot be one entity."""
        near, far = np.concatenate([links.left, links.right]), np.concatenate([links.right, links.left])
        ends = pl.DataFrame({"group": near}).with_row_index("end")
        both = ends.join(ends, on="group", maintain_order="left_right").filter(
            pl.col("end") != pl.col("end_right")
        )
        one, other = both["end"].to_numpy(), both["end_right"].to_numpy()
        held, settled = grouping.sources(len(far), grouping.members(far)), ~np.isin(far, asking)
        shared = held[one] & held[other]
        rivals = (shared & self.exclusive).any(axis=1) | (shared.any(axis=1) & settled[one] & settled[other])
        odds, count = np.exp(scores.clip(max=LARGEST_SCORE)), max(len(links), 1)
        against = np.bincount(one[rivals] % count, odds[other[rivals] % count], len(links))
        return np.asarray(odds / (1 + odds + against))

    def _explained(self, links: Pairs, parts: Floats, probabilities: Floats) -> Scored:
        ends = pl.DataFrame(
            {"left": np.minimum(links.left, links.right), "right": np.maximum(links.left, links.right)}
        )
        ends, topics = ends.cast(pl.Int32), [*self.topics, STAYING_TOPIC]
        names = list(dict.fromkeys([BASELINE, *topics]))
        weights = parts @ (np.array(topics)[:, None] == np.array(names))
        told = np.abs(weights) >= LEAST_WEIGHT
        weights[:, 0] += (weights * ~told)[:, 1:].sum(axis=1)
        told[:, 0] = True
        pair, topic = np.nonzero(told)
        return Scored(
            ends.with_columns(basis=pl.lit("evidence"), probability=probabilities, score=parts.sum(axis=1)),
            ends[pair].with_columns(evidence=pl.Series(names).gather(topic), weight=weights[told]),
        )


def _former_mates(grouping: Grouping, own: Pairs, former: Ints) -> Pairs:
    leaning = np.flatnonzero(former >= 0)
    groups = pl.DataFrame({"former": former[leaning], "group": grouping.group[leaning]})
    mates = pl.DataFrame({"asking": own.left, "former": former[own.right]}).join(groups, on="former")
    return Pairs.union(Pairs(mates["asking"].to_numpy(), mates["group"].to_numpy()))


def _unordered(pairs: Pairs) -> Ints:
    return Pairs(np.minimum(pairs.left, pairs.right), np.maximum(pairs.left, pairs.right)).codes


def _best_of_both(links: Pairs, merit: Floats) -> Mask:
    places = ranks(np.column_stack([links.left, links.right]).ravel(), np.repeat(merit, 2))
    return np.asarray((places.reshape(-1, 2) == 0).all(axis=1))
