"""Parallel composition: one measure from several."""

from collections.abc import Sequence

import polars as pl

from kgweld.schema.methods.measure import Measure, figure
from kgweld.schema.methods.sets import union
from kgweld.schema.result import PAIR, proposals

# A matcher's name, its share of the weight, and its measure.
Part = tuple[str, float, Measure]

_WEIGHT = pl.col("weight")


def by_weights(parts: Sequence[Part]) -> Measure:
    """The weighted mean of the confidences. Every matcher judges the pairs that any of them found."""
    said = pl.format("{} {}", "matcher", figure("confidence")).str.join(", ")
    return _combined(parts, pl.col("confidence"), pl.col("strength"), pl.format("Weighted mean of {}.", said))


def by_vote(parts: Sequence[Part]) -> Measure:
    """The share of the weight that accepts a mapping. The voters' confidences settle ties."""
    voters = pl.format("Accepted by {}.", pl.col("matcher").str.join(", "))
    return _combined(parts, pl.lit(1.0), 1 + 1e-4 * pl.col("strength"), voters)


def _combined(parts: Sequence[Part], confidence: pl.Expr, strength: pl.Expr, summary: pl.Expr) -> Measure:
    def score(pairs: pl.DataFrame) -> pl.DataFrame:
        opinions = pl.concat(
            measure.score(pairs).with_columns(matcher=pl.lit(name), weight=weight)
            for name, weight, measure in parts
        )
        leading = opinions.sort(-_WEIGHT * pl.col("confidence"), "matcher", "reason")
        return proposals(
            leading.group_by(*PAIR, "relation").agg(
                pl.col("inverse").any(),
                pl.col("basis").first(),
                scale=pl.col("scale").filter(pl.col("scale") != 1).first().fill_null(1),
                confidence=(_WEIGHT * confidence).sum().round(6),
                strength=(_WEIGHT * strength).sum().round(9),
                reason=pl.format("{} {}", summary, pl.col("reason").first()),
            )
        )

    measures = [measure for _, _, measure in parts]
    rejected = pl.concat(measure.rejected for measure in measures)
    return Measure(union(*(measure.candidates for measure in measures)), score, rejected)
