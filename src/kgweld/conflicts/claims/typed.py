"""Turning a table of raw claims into typed ones."""

import datetime
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from kgweld.conflicts.claims.tally import numbered, run_id, starts
from kgweld.errors import InputError
from kgweld.graph.model import row_number
from kgweld.values import ValueKind, ValueOptions
from kgweld.values.cells import type_cells

_READS_TWO_WAYS = (
    r"(?:^|[^0-9])(?:[0-9]{1,3}[.,][0-9]{3}(?:[^0-9]|$)|[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.] ?[0-9]{2})"
)
_YEAR_OR_DAY = r"^(?:19|20)[0-9]{2}(?:(?:0[1-9]|1[0-2])[0-3][0-9])?$"
_MAY_HAVE_UNIT = r"^[^0-9]{0,8}[0-9][0-9., ]*[^0-9., ]|^(?:[A-Z]{3}|[^0-9]{0,3}\p{Sc}) ?[0-9]"


def type_claims(
    claims: pl.DataFrame,
    options: Mapping[str, ValueOptions] | None = None,
    earlier: pl.DataFrame | None = None,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Add `key`, `number`, `kind` and `record`, with a row per item of a list. `options` are by attribute.

    An attribute has one kind, and each source its own way to write it. Also returns those columns as
    inferred. A list of people stays one value, since its order and its completeness are part of the claim.
    With the columns that were inferred `earlier`, these claims are read alike.
    """
    columns, column = _columns(claims, earlier)
    cells = claims.select(column=column, item="value", row=row_number())
    first = cells.select(pl.col("row").min().over("column", "item")).to_series()
    distinct = first == cells["row"]
    cell = (distinct.cum_sum().cast(pl.Int32) - 1).gather(first)
    cells = cells.filter(distinct).select(
        "column",
        pl.col("item").fill_null(""),
        count=pl.Series(np.bincount(cell)),
        tagged=False,
        declared=pl.lit(None, pl.String),
    )
    options = options or {}
    named = columns.filter(pl.col("header").is_in(list(options))).select("column", "header")
    by_column = {column: options[attribute] for column, attribute in named.iter_rows()}
    if earlier is not None:
        by_column |= _pinned(columns, earlier, options)
    columns, items = type_cells(columns, cells, by_column, split_people=False)
    kinds = columns["kind"].cast(pl.Enum(ValueKind))
    typed = claims.with_columns(record=row_number(), kind=kinds.gather(column))
    if len(items) > len(cells):
        rows = (
            cell.to_frame("cell")
            .with_row_index()
            .join(
                items.select(pl.col("cell").cast(pl.Int32), part=row_number()),
                on="cell",
                maintain_order="left_right",
            )
        )
        typed, cell = typed[rows["index"]], rows["part"]
    typed = typed.with_columns(items.select("key", "number", value="item")[cell])
    return typed, columns.rename({"header": "attribute"})


def _pinned(
    columns: pl.DataFrame, earlier: pl.DataFrame, options: Mapping[str, ValueOptions]
) -> dict[int, ValueOptions]:
    """What was only a guess is left open, since these claims may settle it."""
    kinds = earlier.select("attribute", "kind", pl.col("separator").fill_null("")).unique("attribute")
    proven = pl.when(pl.col("ambiguity").is_null()).then(pl.col("decimal", "date_order"))
    habits = earlier.select("attribute", "source", "unit", proven)
    known = columns.select("column", "source", attribute="header").join(kinds, on="attribute")
    known = known.join(habits, on=["attribute", "source"], how="left", nulls_equal=True).drop("source")
    return {
        row.pop("column"): replace(
            options.get(row.pop("attribute"), ValueOptions()),
            **{name: setting for name, setting in row.items() if setting is not None},
        )
        for row in known.iter_rows(named=True)
    }


def _columns(claims: pl.DataFrame, earlier: pl.DataFrame | None) -> tuple[pl.DataFrame, pl.Series]:
    """The columns to type, and each claim's. Sources whose habits cannot matter share an unnamed one."""
    value = pl.col("value")
    names = {name: numbered(claims[name]) for name in ("source", "attribute")}
    ids = claims.select(
        voice=names["attribute"][1].cast(pl.Int64) * len(names["source"][0]) + names["source"][1],
        source=names["source"][1],
        attribute=names["attribute"][1],
        two_ways=value.str.contains(_READS_TWO_WAYS),
        unit=value.str.contains(_MAY_HAVE_UNIT),
    )
    voices = ids.group_by("voice").agg(
        pl.col("source", "attribute").first(), pl.col("two_ways", "unit").any()
    )
    own = pl.col("two_ways").any().over("source") | pl.col("unit")
    if earlier is not None:
        named = voices.select(names[name][0].gather(voices[name]).alias(name) for name in names)
        own |= named.to_struct().is_in(earlier.select(*names).to_struct().implode())
    voices = voices.with_columns(source=pl.when(own).then("source")).sort("attribute", "source")
    voices = voices.with_columns(column=run_id("attribute", "source"))
    columns = voices.filter(starts("column"))
    columns = columns.select(
        "column",
        source=names["source"][0].gather(columns["source"]),
        header=names["attribute"][0].gather(columns["attribute"]),
        group="attribute",
        is_key=False,
    )
    return columns, ids["voice"].replace_strict(voices["voice"], voices["column"])


def check_dates(dates: Mapping[str, object], sources: pl.Series) -> None:
    if strangers := sorted(dates.keys() - set(sources.unique()) if dates else ()):
        raise InputError(
            f"There is a date for {strangers[0]!r}, but no such source.", remedy="Correct its name."
        )


def with_times(
    claims: pl.DataFrame, dates: Mapping[str, str | datetime.date], file: str | None
) -> pl.DataFrame:
    """Turn `time` into numbers that order the claims. A claim without one has its source's date."""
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
    written = claims["time"].drop_nulls().unique().str.strip_chars()
    counting = (
        written.str.contains(r"^[0-9]+(?:\.[0-9]+)?$").all() and not written.str.contains(_YEAR_OR_DAY).all()
    )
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
