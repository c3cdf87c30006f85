"""What every method returns."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from kgweld.schema.methods.sets import union
from kgweld.schema.result import PAIR, proposals


@dataclass(frozen=True)
class Measure:
    """A method's view of a job.

    candidates: the pairs that it finds worth a look.
    score: its proposals for any pairs, so that it can also judge what another method found.
    rejected: the mappings of the input alignment that it drops, each with the `reason` why.
    """

    candidates: pl.DataFrame
    score: Callable[[pl.DataFrame], pl.DataFrame]
    rejected: pl.DataFrame = field(default_factory=lambda: union().with_columns(reason=pl.lit("")))


def listed(found: pl.DataFrame) -> Measure:
    """The measure of a method that has nothing to say beyond these proposals."""
    return Measure(union(found), lambda pairs: found.join(pairs, on=PAIR, how="semi"))


def scored(pairs: pl.DataFrame, basis: str) -> pl.DataFrame:
    """Proposals from `confidence` and `reason`. A `preference` from 0 to 1 settles ties."""
    preference = pl.col("preference") if "preference" in pairs else 0
    confidence = pl.col("confidence").cast(pl.Float64).round(6)
    return proposals(
        pairs.with_columns(confidence, strength=(confidence + 1e-4 * preference).round(9)), basis=basis
    )


def whole(column: str | pl.Expr) -> pl.Expr:
    """A count, for a reason."""
    return pl.coalesce(column).round().cast(pl.Int64)


def figure(column: str | pl.Expr) -> pl.Expr:
    """A similarity, for a reason."""
    return pl.coalesce(column).cast(pl.Float64).round(2)
