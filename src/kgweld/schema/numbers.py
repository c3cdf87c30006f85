"""Whether two numeric columns hold the same quantity, though rounded, dated or in another unit."""

import math

import numpy as np
import polars as pl

# Two numbers are near within this share of the distance between two that are unrelated.
_NEAR = 0.15
_SAME_DIGITS = 1e-9
_THREE_DIGITS = 0.001
# Wide enough for a year with or without a leap day.
_SAME_SHIFT = 0.01

_FOOT, _MILE, _POUND = 0.3048, 1609.344, 0.45359237
_CONVERSIONS = (
    *(10.0**power for power in range(1, 13)),
    *(60, 3600, 86400, 60_000, 24, 12, 1024, 1024**2, 1024**3),
    *(_FOOT, _FOOT**2, _MILE, _MILE / 1000, _MILE**2, _MILE**2 / 1e6, 1.852, 2.54, 0.0254, 25.4),
    *(_POUND, _POUND * 1000, _POUND * 1000 / 16, 0.40468564224, 4046.8564224, 3.785411784, 3.6, 4.184),
)
_FACTORS = np.array(sorted({1.0, *_CONVERSIONS, *(1 / factor for factor in _CONVERSIONS)}))
# How far the median ratio may be from a conversion. Estimates of different years still find their thousands.
_OFF_A_CONVERSION, _OFF_A_THOUSAND = 0.01, 0.25
_CONSTANT_RATIO = 0.01
_FEWEST_RATIOS = 3


def compare_numbers(rows: pl.DataFrame) -> pl.DataFrame:
    """Summarise `x` against `y` for each `pair`. The `stated` factor holds unless the numbers show another.

    `factor` takes y to x, and `usual_factor` says that it is 1 or a known conversion. After it, `near` and
    `near_by_chance` are mean closenesses and `gap` the median relative difference. `bias` is near 1 when
    one column is always the larger, as an end is later than its start. `hits` counts the rows that agree to
    three digits, and `hits_by_chance` those where y does so with the next larger x instead.
    `shift` is the usual x - y, `shifted` the share of rows that differ by it, and `shifts` their distinct x.
    """
    x, y = pl.col("x"), pl.col("y")
    rows = rows.join(_factors(rows), on="pair", how="left", maintain_order="left").with_columns(
        pl.coalesce("factor", "stated"), pl.col("usual_factor").fill_null(True)
    )
    difference, shift = x - y * pl.col("stated"), pl.col("shift")
    rows = rows.with_columns(shift=difference.median().over("pair")).with_columns(
        shifted=(difference - shift).abs() < _SAME_SHIFT * shift.abs()
    )
    place = pl.int_range(pl.len())
    rows = rows.with_columns(y=y * pl.col("factor")).with_columns(
        other=y.gather((place + pl.max_horizontal(pl.len() * 38 // 100, 1)) % pl.len()).over("pair")
    )
    rows = rows.with_columns(gap=_gap(x, y), other_gap=_gap(x, pl.col("other")))
    tolerance = _NEAR * pl.col("other_gap").median().over("pair") + _SAME_DIGITS
    # Small counts and round figures coincide whenever they are near.
    precise = _gap(y, y.round_sig_figs(2)) > _SAME_DIGITS
    above = x.sort().search_sorted(x + 5 * _THREE_DIGITS * x.abs(), side="right")
    next_x = x.sort().gather(above % pl.len()).over("pair")
    return (
        rows.with_columns(
            hits=precise & (pl.col("gap") < _THREE_DIGITS),
            hits_by_chance=precise & (_gap(next_x, y) < _THREE_DIGITS),
            near=1 / (1 + (pl.col("gap") / tolerance) ** 2),
            near_by_chance=1 / (1 + (pl.col("other_gap") / tolerance) ** 2),
            sign=(x - y).sign() * (pl.col("gap") > tolerance / 1000),
        )
        .group_by("pair")
        .agg(
            pl.col("factor", "usual_factor", "shift").first(),
            pl.col("near", "near_by_chance", "shifted").mean(),
            pl.col("hits", "hits_by_chance").sum(),
            gap=2 * pl.col("gap").median(),
            bias=pl.col("sign").mean().abs(),
            numbers=pl.len(),
            shifts=x.filter("shifted").n_unique(),
        )
    )


def _gap(x: pl.Expr, y: pl.Expr) -> pl.Expr:
    return ((x - y).abs() / (x.abs() + y.abs())).fill_nan(0)


def _factors(rows: pl.DataFrame) -> pl.DataFrame:
    ratio = pl.col("ratio")
    ratios = (
        rows.filter(pl.col("x") * pl.col("y") > 0)
        .select("pair", "x", "stated", ratio=(pl.col("x") / pl.col("y")).log())
        .group_by("pair")
        .agg(
            ratio.median(),
            pl.first("stated"),
            spread=(ratio - ratio.median()).abs().median(),
            variety=(pl.col("x").abs().log() - pl.col("x").abs().log().median()).abs().median(),
            count=pl.col("x").n_unique(),
        )
        # A ratio is only constant if it varies much less than the numbers do.
        .filter((pl.col("count") >= _FEWEST_RATIOS) & (pl.col("spread") < 0.3 * pl.col("variety")))
        .filter(ratio.is_finite())
    )
    middle, spread, stated = (ratios[column].to_numpy() for column in ("ratio", "spread", "stated"))
    conversion = _FACTORS[np.abs(middle[:, None] - np.log(_FACTORS)).argmin(axis=1)]
    thousands = 1000.0 ** np.round(middle / math.log(1000))
    constant = spread < _CONSTANT_RATIO
    is_conversion = (np.abs(middle - np.log(conversion)) < _OFF_A_CONVERSION) & (spread < 5 * _CONSTANT_RATIO)
    is_thousands = (np.abs(middle - np.log(thousands)) < _OFF_A_THOUSAND) & ~constant
    off_stated = np.abs(middle - np.log(stated))
    is_stated = (stated != 1) & (off_stated < np.where(constant, _OFF_A_CONVERSION, _OFF_A_THOUSAND))
    factor = np.select(
        [is_stated, is_conversion, is_thousands, constant],
        [stated, conversion, thousands, np.exp(middle)],
        stated,
    )
    usual = is_stated | is_conversion | is_thousands | ~constant
    return ratios.select("pair", factor=pl.Series(factor).round_sig_figs(12), usual_factor=usual)
