"""Which claims a newer one has overtaken."""

import polars as pl

from kgweld.conflicts.claims.tally import shared
from kgweld.conflicts.estimation.learned import Lessons
from kgweld.values import ValueKind

# Errors fall anywhere in time, changes come last. So many times more dissent at the end shows change.
_CHANGE_RATIO = 2


def find_outdated(rows: pl.DataFrame, attributes: pl.DataFrame, lessons: Lessons) -> pl.Series:
    """Among `rows` (dated or not, of single-valued items), the values that a newer value has replaced."""
    rows = rows.filter(shared("item")).drop_nulls("time")
    time = pl.col("time")
    values = rows.group_by("item", "attribute", "value").agg(
        first=time.min(), last=time.max(), voices=pl.col("source").n_unique(), claims=pl.len()
    )
    changing = lessons.settle("changing", _changing(rows, values, attributes), "attribute")
    values = values.join(changing, on="attribute")
    # A source that changes its own mind is believed; others must be believable.
    believed = pl.when(pl.col("changes") | (pl.col("voices") * 2 >= pl.col("voices").max().over("item") + 2))
    replaced = values.filter(pl.col("last") < believed.then("first").max().over("item"))["value"]
    rows = rows.with_columns(old=time < time.max().over("item", "source"))
    votes = rows.group_by("value", "source").agg(pl.col("old").all())
    withdrawn = votes.group_by("value").agg(pl.col("old").all()).filter("old")["value"]
    return pl.concat([replaced, withdrawn]).unique()


def _changing(rows: pl.DataFrame, values: pl.DataFrame, attributes: pl.DataFrame) -> pl.DataFrame:
    """`changes`: whether an attribute's lone dissent comes last more often than errors would put it there."""
    time = pl.col("time")
    rows = rows.join(values.select("value", lone=pl.col("claims") == 1), on="value").filter(
        pl.len().over("item") > 2
    )
    rows = rows.with_columns(early=time < time.max().over("item"), late=time > time.min().over("item"))
    middle, end = pl.col("early") & pl.col("late"), ~pl.col("early") & pl.col("late")
    rates = (
        rows.filter(~pl.col("lone").all().over("item"))
        .group_by("attribute")
        .agg(
            errors=(pl.col("lone") & middle).sum() / (middle.sum() + 2),
            endings=((pl.col("lone") & end).sum() + 1) / (end.sum() + 1),
        )
    )
    # A date of birth does not change when a newer source gives another.
    changes = (pl.col("endings") >= _CHANGE_RATIO * pl.col("errors")).fill_null(True) & (
        pl.col("kind") != ValueKind.DATE
    )
    return attributes.join(rates, on="attribute", how="left").select("attribute", changes=changes)
