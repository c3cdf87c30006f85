"""Counts that can be taken of each part of a run, and added up."""

from collections.abc import Iterable, Mapping

import polars as pl
from polars import selectors

Tallies = Mapping[str, pl.DataFrame]


def tally(frame: pl.DataFrame, *keys: str | pl.Expr, **counts: pl.Expr) -> pl.DataFrame:
    """Its counts are known by their type, which no key has."""
    counted = {name: count.cast(pl.UInt64) for name, count in counts.items()}
    return frame.group_by(keys).agg(**counted)


def added(tallies: Iterable[pl.DataFrame]) -> pl.DataFrame:
    counts = selectors.by_dtype(pl.UInt64)
    return pl.concat(tallies).group_by(~counts).agg(counts.sum())
