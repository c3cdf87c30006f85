"""A pair's score beside those of its rivals."""

import polars as pl

from kgweld.schema.ontology.structure import PAIR

# A score is the names' similarity plus what the structure adds or takes. At this score the odds are even.
EVEN = 0.8
# Names that score this much are as good as equal.
SETTLED = 0.9

_SLOPE = 15
_WIDEST_MARGIN = 0.2
_TAKEN, _MOST_TAKEN = 1.0, 0.3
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
    recurs, such as "contribution" for "paper", is probably only a habit of wording.
    """
    score, free = pl.col("score"), pl.col("free")
    pairs = pairs.with_columns(score.round(6), equal=pl.col("lexical") >= SETTLED)
    settled = pl.concat([known, believed(pairs.filter("equal"))[PAIR]])
    pairs = pairs.with_columns(
        free=pl.all_horizontal(~pl.col(side).is_in(settled[side].implode()) for side in PAIR)
    )
    lost = pl.when(~free).then(score).otherwise(0.0)
    pairs = pairs.with_columns(
        margin=score - pl.max_horizontal(_best_rival(side) for side in PAIR),
        taken=pl.max_horizontal(lost.max().over(side) for side in PAIR) - score,
    )
    margin = pl.col("margin")
    leads = free & (margin > 0) & pl.col("difference").is_not_null()
    repeats = pl.when(leads).then(leads.sum().over("difference") - 1).otherwise(0)
    adjusted = (
        score
        + margin.clip(-_WIDEST_MARGIN, _WIDEST_MARGIN)
        - _WIDEST_MARGIN / 2
        - _TAKEN * pl.col("taken").clip(0, _MOST_TAKEN)
        + _PER_REPEAT * repeats.clip(0, _MOST_REPEATS)
    )
    damped = EVEN + _DAMPING * (adjusted - EVEN)
    final = (
        pl.when(free & (margin == 0))
        .then(damped.clip(upper_bound=_TIED))
        .when(free)
        .then(damped)
        .when("equal")
        .then(score)
        .otherwise(0.0)
    )
    return pairs.with_columns(alone=score, score=final.round(6))


def _best_rival(side: str) -> pl.Expr:
    score, rivals = pl.col("score"), (side, "free")
    best = score.max().over(rivals)
    second = pl.when(score < best).then(score).otherwise(0.0).max().over(rivals)
    return pl.when((score == best) & ((score == best).sum().over(rivals) == 1)).then(second).otherwise(best)
