"""A pair's score beside those of its rivals."""

import polars as pl

from kgweld.schema.result import PAIR, untaken

# A score is the names' similarity plus what the structure adds or takes. At this score the odds are even.
EVEN = 0.8
# Names that score this much are as good as equal.
SETTLED = 0.9

_SLOPE = 15
_WIDEST_MARGIN = 0.2
_MOST_TAKEN = 0.3
_PER_REPEAT, _MOST_REPEATS = 0.05, 3
# However clearly a likeness leads, it is less sure than equal names.
_DAMPING = 0.5
_TIED = EVEN - 0.01


def confidence() -> pl.Expr:
    return (1 / (1 + (-_SLOPE * (pl.col("score") - EVEN)).exp())).round(3)


def mutual_best(pairs: pl.DataFrame, column: str = "score") -> pl.DataFrame:
    """The pairs in which each term is the other's best, with no tie."""
    score = pl.col(column)
    best = pairs.filter(score == score.max().over("left"), score == score.max().over("right"))
    return best.filter(pl.col("left").is_unique(), pl.col("right").is_unique())


def believed(pairs: pl.DataFrame) -> pl.DataFrame:
    return mutual_best(pairs.filter(pl.col("score") >= EVEN))


def rivalled(pairs: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Equal names settle their terms. Among the rest, what counts is how clearly a pair leads.

    A term that is more like one that is taken probably has no partner. A `difference` between names that
    recurs, such as "vehicle" for "car", is probably only a habit of wording.
    """
    score, margin = pl.col("score"), pl.col("margin")
    pairs = pairs.with_columns(score.round(6), equal=pl.col("lexical") >= SETTLED).with_columns(alone=score)
    settled = pl.concat([known, believed(pairs.filter("equal"))[PAIR]])
    is_free = untaken(settled)
    free, taken = pairs.filter(is_free), pairs.filter(~is_free)
    rivals = pl.max_horizontal(_best_rival(free, side) for side in PAIR)
    better = pl.max_horizontal(_best_among(taken, side) for side in PAIR) - score
    leads = (margin > 0) & pl.col("difference").is_not_null()
    repeats = pl.when(leads).then(leads.sum().over("difference") - 1).otherwise(0)
    adjusted = (
        score
        + margin.clip(-_WIDEST_MARGIN, _WIDEST_MARGIN)
        - _WIDEST_MARGIN / 2
        - better.clip(0, _MOST_TAKEN)
        + _PER_REPEAT * repeats.clip(0, _MOST_REPEATS)
    )
    damped = EVEN + _DAMPING * (adjusted - EVEN)
    ceiling = pl.when(margin == 0).then(_TIED).when("equal").then(score)
    free = free.with_columns(margin=score - rivals).with_columns(
        score=pl.min_horizontal(damped, ceiling).round(6)
    )
    return pl.concat([free.drop("margin"), taken.with_columns(score=score * pl.col("equal"))])


def _best_among(pairs: pl.DataFrame, side: str) -> pl.Expr:
    """The best score that each row's term has among these pairs."""
    best = pairs.group_by(side).agg(pl.max("score"))
    return pl.col(side).replace_strict(best[side], best["score"], default=0.0, return_dtype=pl.Float64)


def _best_rival(pairs: pl.DataFrame, side: str) -> pl.Expr:
    """The best score among the other pairs of each row's term."""
    seconds = pairs[side, "score"].sort("score", descending=True).filter(~pl.col(side).is_first_distinct())
    best = _best_among(pairs, side)
    return pl.when(pl.col("score") == best).then(_best_among(seconds, side)).otherwise(best)
