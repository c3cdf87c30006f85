"""Turning a table of raw claims into typed ones."""

import datetime
from collections.abc import Mapping

import polars as pl

from kgweld.errors import InputError
from kgweld.graph.model import row_number
from kgweld.values import ValueKind, ValueOptions
from kgweld.values.cells import type_cells


def type_claims(
    claims: pl.DataFrame, options: Mapping[str, ValueOptions] | None = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Add `key`, `number`, `kind` and `record`, with a row for each item of a list. `options` are by attribute.

    An attribute has one kind, and each source its own way to write it. Also returns those columns as inferred.
    A list of people stays one value, since its order and its completeness are part of the claim.
    """
    cell_of = ["attribute", "source", "value"]
    cells = claims.group_by(cell_of).len("count").drop_nulls("value").sort("attribute", "source")
    cells = cells.with_columns(
        cell=row_number(), column=pl.struct("attribute", "source").rle_id().cast(pl.Int32)
    )
    columns = cells.unique("column", maintain_order=True).select(
        "column", "source", header="attribute", group=pl.col("attribute").rle_id(), is_key=False
    )
    options = options or {}
    named = columns.filter(pl.col("header").is_in(list(options))).select("column", "header")
    columns, items = type_cells(
        columns,
        cells.select("column", "count", item="value", tagged=False, declared=pl.lit(None, pl.String)),
        {column: options[attribute] for column, attribute in named.iter_rows()},
        split_people=False,
    )
    items = items.with_columns(
        pl.col("cell").cast(pl.Int32), kind=columns["kind"].gather(cells["column"].gather(items["cell"]))
    )
    typed = claims.with_columns(record=row_number()).join(
        cells.select(*cell_of, "cell"), on=cell_of, how="left", maintain_order="left"
    )
    typed = typed.join(items, on="cell", how="left", maintain_order="left")
    return typed.with_columns(value="item").drop("cell", "item"), columns.rename({"header": "attribute"})


def with_times(
    claims: pl.DataFrame, dates: Mapping[str, str | datetime.date], file: str | None
) -> pl.DataFrame:
    """Turn `time` into numbers that order the claims. A claim without one has its source's date."""
    if strangers := sorted(dates.keys() - set(claims["source"].unique()) if dates else ()):
        raise InputError(
            f"There is a date for {strangers[0]!r}, but no such source.", remedy="Correct its name."
        )
    if "time" not in claims.columns and not dates:
        return claims
    own = pl.col("time") if "time" in claims.columns else pl.lit(None, pl.String)
    spelled = {source: str(date) for source, date in dates.items()}
    claims = claims.with_columns(
        own.fill_null(pl.col("source").replace_strict(spelled, default=None, return_dtype=pl.String)).alias(
            "time"
        )
    )
    times = claims.select("source", attribute=pl.lit("time"), value="time")
    # Seconds since 1970 and version numbers order claims as well as dates do.
    counting = claims["time"].drop_nulls().str.contains(r"^[0-9]+(?:\.[0-9]+)?$").all()
    options = ValueOptions(kind=ValueKind.NUMBER if counting else ValueKind.DATE, decimal=".", separator="")
    typed, columns = type_claims(times, {"time": options})
    if (unread := typed["key"].is_not_null() & typed["number"].is_null()).any():
        time, line = claims.filter(unread).select("time", "line").row(0)
        raise InputError(
            f"{time!r} is not a date.",
            file=file,
            line=line,
            remedy="Write it as 2024-12-31, or leave it empty.",
        )
    if columns["ambiguity"].count():
        raise InputError(
            "the times can be read day first or month first.", file=file, remedy="Write them as 2024-12-31."
        )
    return claims.with_columns(time=typed["number"])
