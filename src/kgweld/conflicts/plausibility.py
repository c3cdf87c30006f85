"""How likely a number is before any source is heard: assets of 64.4 among billions are a slip of scale."""

import polars as pl

# Orders of magnitude rarer than this, against the commonest, count against a number.
_RARE = 0.5
_MOST_DOUBT = 2.0
_LEAST_VALUES = 20


def plausibility(values: pl.DataFrame) -> pl.Series:
    """Log-odds of 0 or less for each row of `attribute` and `number`."""
    # Zero often stands for "unknown", and is as plausible as a small fraction.
    decade = pl.col("number").abs().replace(0.0, 0.1).log10().floor()
    values = values.select("attribute", decade=pl.when(decade.is_finite()).then(decade).cast(pl.Int32))
    counts = values.drop_nulls().group_by("attribute", "decade").len()
    # A decade is counted with its neighbours, as 990 and 1,010 are equally likely.
    spread = pl.concat(counts.with_columns(pl.col("decade") + step) for step in (-1, 0, 1))
    around = spread.group_by("attribute", "decade").agg(pl.col("len").sum())
    commonest = pl.col("len").max().over("attribute")
    prior = (pl.col("len") / commonest / _RARE).log().clip(-_MOST_DOUBT, 0)
    priors = around.filter(commonest >= _LEAST_VALUES).select("attribute", "decade", prior=prior)
    return values.join(priors, on=["attribute", "decade"], how="left", maintain_order="left")[
        "prior"
    ].fill_null(0)
