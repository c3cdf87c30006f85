"""Whether the graph already has what a text says."""

import polars as pl

from kgweld.text.knowledge import Sort

ENDS = ("subject", "object", "sort", "key", "number", "amount")
# Writers round.
_CLOSE = 0.005


def stated(claims: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
    """Each `row` of `claims` with the `relation` of each fact that has the same ends.

    claims: `subject` and `object` as nodes, and the object's `sort`, `key`, `number` and `amount`.
    """
    claims = claims.select(ENDS).with_row_index("row").drop_nulls("subject")
    sort = pl.col("sort")
    links = claims.join(facts.filter(sort == Sort.THING), on=["subject", "object"])
    strings = claims.join(facts.filter(sort == Sort.STRING), on=["subject", "key"])
    valued = sort >= Sort.DATE
    values = (
        claims.filter(valued).join(facts.filter(valued), on="subject", suffix="_known").filter(_same_value())
    )
    return (
        pl.concat(found.select("row", "relation") for found in (links, strings, values))
        .unique()
        .sort(pl.all())
    )


def _same_value() -> pl.Expr:
    """A date may be more or less precise. A number may be rounded, or in a unit that goes unsaid."""
    key, known, number = pl.col("key"), pl.col("key_known"), pl.col("number_known")
    same_date = (
        (key + "-").str.starts_with(known + "-")
        | known.str.starts_with(key + "-")
        | known.str.starts_with(key + "T")
    )
    is_exact = (pl.col("sort") == Sort.YEAR) | (
        (pl.col("number") == pl.col("amount")) & (pl.col("amount") % 100 != 0) & (pl.col("amount") % 1 == 0)
    )
    slack = pl.when(is_exact).then(0.5).otherwise(_CLOSE * number.abs())
    close = pl.any_horizontal((pl.col(given) - number).abs() <= slack for given in ("number", "amount"))
    dated = (pl.col("sort") == Sort.DATE) | (pl.col("sort_known") == Sort.DATE)
    return pl.when(dated).then(same_date & (pl.col("sort") != Sort.NUMBER)).otherwise(close)
