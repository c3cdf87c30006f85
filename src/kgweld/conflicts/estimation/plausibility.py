"""How likely a number is before any source is heard: assets of 64.4 among billions are a slip of scale."""

import polars as pl

# Orders of magnitude rarer than this, against the commonest, count against a number.
_RARE = 0.5
_MOST_DOUBT = 2.0
_LEAST_VALUES = 20


def count_decades(values: pl.DataFrame) -> pl.DataFrame:
    """How many rows of `attribute` and `number` lie about each `decade`."""
    counts = _decades(values).drop_nulls().group_by("attribute", "decade").len()
    # A decade is counted with its neighbours, as 990 and 1,010 are equally likely.
    spread = pl.concat(counts.with_columns(pl.col("decade") + step) for step in (-1, 0, 1))
    return spread.group_by("attribute", "decade").agg(pl.col("len").sum()).sort(pl.all())


def plausibility(values: pl.DataFrame, counts: pl.DataFrame) -> pl.Series:
    """Log-odds of 0 or less for each row. A decade that was never counted is as rare as can be."""
    commonest = counts.group_by("attribute").agg(most=pl.max("len")).filter(pl.col("most") >= _LEAST_VALUES)
    values = _decades(values).join(counts, on=["attribute", "decade"], how="left", maintain_order="left")
    values = values.join(commonest, on="attribute", how="left", maintain_order="left")
    prior = (pl.col("len").fill_null(1) / pl.col("most") / _RARE).log().clip(-_MOST_DOUBT, 0)
    return values.select(prior=pl.when(pl.col("decade").is_not_null()).then(prior))["prior"].fill_null(0)


def _decades(values: pl.DataFrame) -> pl.DataFrame:
    # Zero often stands for "unknown", and is as plausible as a small fraction.
    decade = pl.col("number").abs().replace(0.0, 0.1).log10().floor()
    return values.select("attribute", decade=pl.when(decade.is_finite()).then(decade).cast(pl.Int32))
