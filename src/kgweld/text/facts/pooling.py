"""From the sentences that hold a pair to one probability that the pair is related."""

import numpy as np
import polars as pl

from kgweld.sparse.arrays import Floats, Mask
from kgweld.sparse.keys import paired
from kgweld.text.arrays import logistic
from kgweld.text.facts.pairs import Pairs
from kgweld.text.facts.teaching import FEWEST_TO_TEST
from kgweld.text.fitting import fit_logistic

PAIR = ["one", "other"]
_MOST_COUNTED = 20
# The graph is taken to have at least this share of the facts that the texts state.
_LEAST_COVERED = 0.25
# The known pairs that score above this share of them are taken as surely stated.
_SURE = 0.75


def _logit(share: pl.Expr) -> pl.Expr:
    share = share.clip(0.005, 0.995)
    return (share / (1 - share)).log()


_MEAN = pl.col("total") / pl.col("count")
# Each measure, its weight before any learning, and how far learning may move it.
_MEASURES = (
    (pl.lit(1.0), 0.0, 1.0),
    (_logit(_MEAN), 0.3, 0.5),
    (_logit(pl.col("best")), 0.7, 0.5),
    (pl.col("count").clip(upper_bound=_MOST_COUNTED).log(), 0.0, 0.5),
    ((pl.col("total") + 0.01).log() - (pl.col("as_object") + 0.01).log(), 0.0, 0.5),
    (pl.col("lead") / pl.col("count"), 0.0, 1.5),
    (_MEAN - pl.col("turned"), 0.0, 1.0),
    ((_logit(_MEAN) - _logit(pl.col("turned"))).clip(upper_bound=0), 2.0, 0.7),
    ((pl.col("count") / pl.col("object_count")).log(), 0.0, 0.5),
)


def tally(pairs: Pairs, related: Floats) -> pl.DataFrame:
    """For each distinct pair, the `count` of its sentences and the `total` and `best` of their scores.

    `lead` sums how far each is ahead of the best other subject for the same object.
    """
    best, second = np.zeros((2, pairs.mentions.height))
    subjects, leaders = pairs.terms[pairs.subject], np.zeros(pairs.mentions.height, np.uint64)
    np.maximum.at(best, pairs.object, related.astype(float))
    np.maximum.at(leaders, pairs.object, subjects * (related == best[pairs.object]))
    leads = subjects == leaders[pairs.object]
    np.maximum.at(second, pairs.object, np.where(leads, 0, related.astype(float)))
    lead = related - np.where(leads, second[pairs.object], best[pairs.object])
    rows = pl.DataFrame({"said": paired(pairs.pair, pairs.sentence), "pair": pairs.pair, "lead": lead})
    rows = rows.with_columns(score=related.astype(float)).group_by("said").max()
    sums = rows.group_by("pair").agg(
        pl.sum("lead"), count=pl.len(), total=pl.sum("score"), best=pl.max("score")
    )
    return pairs.distinct.select(PAIR).hstack(sums.sort("pair").drop("pair"))


def summed(tallies: pl.LazyFrame, wanted: pl.LazyFrame) -> pl.DataFrame:
    """The `wanted` pairs over all batches, beside the pair turned round and the object's other pairs."""
    turn = {"one": "other", "other": "one"}
    both = pl.concat([wanted.select(PAIR), wanted.select(**turn)]).unique()
    sums = (
        tallies.join(both, on=PAIR, how="semi")
        .group_by(PAIR)
        .agg(pl.sum("count", "total", "lead"), pl.max("best"))
    )
    objects = (
        tallies.join(wanted, on="other", how="semi")
        .group_by("other")
        .agg(as_object=pl.sum("total"), object_count=pl.sum("count"))
    )
    found = wanted.select(PAIR).join(sums, on=PAIR, how="left", maintain_order="left")
    found = found.join(sums.select(**turn, turned=_MEAN), on=PAIR, how="left", maintain_order="left")
    return (
        found.join(objects, on="other", how="left", maintain_order="left")
        .fill_null(0.0)
        .collect(engine="streaming")
    )


class Pool:
    """Learns from the known pairs how much a corpus must say of a pair.

    What it learns is the chance that the graph has the pair. Divided by the share of sure pairs that the
    graph has, that is the chance that it is true (Elkan and Noto 2008).
    """

    def __init__(self, tallies: pl.DataFrame, is_known: Mask, teaches: Floats, listed: float) -> None:
        """listed: how much of its sentence's facts the source of the known pairs gives, on average."""
        _, prior, spread = zip(*_MEASURES, strict=True)
        self._weights, self.covered = np.array(prior), 1.0
        if not is_known.any():
            return
        measures = _measured(summed(tallies.lazy(), tallies.lazy()))
        if is_known.sum() >= FEWEST_TO_TEST:
            importance = teaches[:, None].astype(np.float32)
            self._weights = fit_logistic(measures, is_known, importance, self._weights, np.array(spread))[
                :, 0
            ]
        self.covered = max(
            listed * float(np.quantile(logistic(measures[is_known] @ self._weights), _SURE)), _LEAST_COVERED
        )

    def __call__(self, sums: pl.DataFrame) -> Floats:
        # Even where dividing would give one half, and never above one.
        odds = np.exp((_measured(sums) @ self._weights).clip(-30, 30)) * (2 - self.covered) / self.covered
        return np.asarray(odds / (1 + odds))


def _measured(sums: pl.DataFrame) -> Floats:
    measures = {str(place): measure for place, (measure, *_) in enumerate(_MEASURES)}
    return sums.with_columns(**measures).select(list(measures)).to_numpy().astype(np.float32)
