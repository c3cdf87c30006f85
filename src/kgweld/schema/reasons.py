"""The sentence that says why two terms were mapped."""

import polars as pl

_WORTH_SAYING = 0.05


def about_names() -> pl.Expr:
    """A closing clause, or null where the names gave no support."""
    names = pl.col("names")
    same, alike = pl.lit(", and the names mean the same"), pl.lit(", and the names are alike")
    return pl.when(names == 1).then(same).when(names >= 0.5).then(alike)


def property_reason() -> pl.Expr:
    """From the columns of a judged pair of properties."""
    rows = pl.col("rows")
    records = pl.format("{} matched record{}", rows, _only(rows != 1, pl.lit("s")))
    agree, equal = _percent(pl.col("agree")), _percent(pl.col("equal"))
    backwards = _only(pl.col("inverse"), pl.lit("Read in opposite directions, the"), "The")
    converted = (pl.col("scale") != 1) & pl.col("gap").is_not_null()
    values = (
        pl.when(rows == 0)
        .then(pl.lit("No matched record has both, but they hold the same kind of value"))
        .when("link")
        .then(pl.format("{} links agree {} of the time over {}", backwards, agree, records))
        .when(converted | pl.col("by_nearness") & (pl.col("equal") < pl.col("agree") - _WORTH_SAYING))
        .then(pl.format("{} values of {} {}", _conversion(), records, _distance()))
        .when(pl.col("agree") > pl.col("equal") + _WORTH_SAYING)
        .then(pl.format("The values of {} share {} of their words, and {} are equal", records, agree, equal))
        .otherwise(pl.format("The values are equal for {} of {}", equal, records))
    )
    units = pl.format(" The numbers are converted between {} and {}.", "left_unit", "right_unit")
    units = pl.when(pl.col("scale") != 1, ~converted).then(units)
    by_chance = (rows > 1) & ~pl.col("by_nearness") & ~converted & (pl.col("chance") >= _WORTH_SAYING)
    chance = pl.when(by_chance).then(pl.format(" (chance would give {})", _percent(pl.col("chance"))))
    return pl.concat_str(values, chance, about_names(), pl.lit("."), units, ignore_nulls=True)


def _only(condition: pl.Expr, text: pl.Expr, otherwise: str = "") -> pl.Expr:
    return pl.when(condition).then(text).otherwise(pl.lit(otherwise))


def _percent(share: pl.Expr) -> pl.Expr:
    return pl.format("{}%", (100 * share).round().cast(pl.Int64, strict=False))


def _figure(number: pl.Expr, digits: int) -> pl.Expr:
    return number.round_sig_figs(digits).cast(pl.String).str.strip_suffix(".0")


def _conversion() -> pl.Expr:
    scale = pl.col("scale")
    smaller = pl.when(scale > 1).then("right_source_name").otherwise("left_source_name")
    factor = _figure(pl.max_horizontal(scale, 1 / scale), 6)
    return _only(scale != 1, pl.format("Once those of {} are multiplied by {}, the", smaller, factor), "The")


def _distance() -> pl.Expr:
    """A percentage means nothing for a date or a coordinate."""
    gap = pl.col("gap")
    hits = _only(pl.col("hits") > 1, pl.format(" ({} agree to three digits)", "hits"))
    return (
        pl.when(~pl.col("left_holds").is_in(["number", "duration"]))
        .then(
            pl.format(
                "are close for {}, and equal for {}", _percent(pl.col("agree")), _percent(pl.col("equal"))
            )
        )
        .when(gap < 1e-4)
        .then(pl.lit("typically agree to four digits"))
        .otherwise(pl.format("typically differ by {}%{}", _figure(100 * gap, 2), hits))
    )
