"""Choosing between two readings of a column, such as 1,234 or 3/4/2020, from all its cells."""

import polars as pl


def settle(
    cells: pl.DataFrame, setting: str, says: pl.Expr, unclear: pl.Expr, default: pl.Expr
) -> pl.DataFrame:
    """Fill column `setting` with the reading that most cells of the column prove, else most of its source's.

    `says` is the reading a cell proves, or null; `unclear` marks the cells that read both ways. Adds
    `guessed`: the name of the setting on unclear cells that nothing settled.
    """
    cells = cells.with_columns(says=says)
    proofs = cells.select("column", "source", "says").drop_nulls()
    found = [pl.col(setting)]
    for scope in ("column", "source"):
        winners = commonest(proofs, scope, "says")
        found.append(pl.col(scope).replace_strict(*winners, default=None, return_dtype=pl.String))
    return cells.with_columns(pl.coalesce(found).alias(setting)).with_columns(
        pl.col(setting).fill_null(default),
        guessed=pl.when(unclear, pl.col(setting).is_null()).then(pl.lit(setting)),
    )


def commonest(cells: pl.DataFrame, scope: str, value: str) -> pl.DataFrame:
    """Columns `scope` and `value`: the commonest value in each scope, the first in order on a tie."""
    counts = cells.drop_nulls(value).group_by(scope, value).len().sort("len", value, descending=[True, False])
    return counts.unique(scope, keep="first").select(scope, value)
