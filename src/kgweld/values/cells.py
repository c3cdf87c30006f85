"""Typing many columns at once: infer their kinds from a sample, then parse every cell."""

from collections.abc import Mapping
from dataclasses import asdict

import polars as pl

from kgweld.values.dialect import commonest
from kgweld.values.inference import find_counters, infer_kinds
from kgweld.values.kinds import ValueKind, ValueOptions
from kgweld.values.lists import NAMES, find_separators, split_lists
from kgweld.values.parsing import parse
from kgweld.values.peers import consult_peers
from kgweld.values.placeholders import with_placeholders
from kgweld.values.text import plain

_SAMPLE_CELLS = 300
_SETTINGS = ("decimal", "date_order", "unit")
_OPTIONS = pl.Schema({"placeholders": pl.List(pl.String())})
_OPTIONS.update(dict.fromkeys(["kind", "separator", *_SETTINGS], pl.String()))
_DOUBTS = {
    "decimal": '"{}" can be read with a decimal point or a decimal comma, and was read with a point. '
    'Set decimal = "," or "." to settle it.',
    "date_order": '"{}" can be read day first or month first, and was read month first. '
    'Set date_order = "dmy" or "mdy" to settle it.',
    "kind": '"{}" can be a time of day or a duration. Set kind = "time" or "duration" to settle it.',
}


def type_cells(
    columns: pl.DataFrame,
    cells: pl.DataFrame,
    options: Mapping[int, ValueOptions],
    *,
    split_people: bool = True,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Type distinct cells. Returns the columns with what was inferred, and `cell, item, key, number`.

    columns: `column` (its row number), `source`, `header`, `is_key` and `group`. The columns of a group share
        a kind, while each has its own unit, decimal mark and date order. `options` are by column.
    cells: `column`, `item`, `count`, `tagged` (it has a language) and `declared` (its datatype's kind, or
        null).
    """
    given = pl.DataFrame(
        [{"column": column, **asdict(option)} for column, option in options.items()],
        schema={"column": columns["column"].dtype, **_OPTIONS},
    ).with_columns(pl.col("unit").str.to_lowercase())
    columns = columns.join(given, on="column", how="left", maintain_order="left")
    cells = cells.with_row_index("cell").with_columns(typed=pl.col("declared").is_not_null())
    columns = _with_kinds(columns, cells, split_people)
    cells = _beside(cells, columns, "group", "source", "kind", "separator", "placeholders", *_SETTINGS)
    items = consult_peers(parse(_items(cells)), columns)
    found = items.select("cell", "item", "key", "number").sort("cell", maintain_order=True)
    return _with_findings(columns, items), found


def _beside(cells: pl.DataFrame, columns: pl.DataFrame, *names: str) -> pl.DataFrame:
    return cells.hstack(columns.select(names)[cells["column"]])


def _items(cells: pl.DataFrame) -> pl.DataFrame:
    """Split the lists, and add `lowered` and `placeholder`."""
    listed = pl.col("separator").fill_null("") != ""
    if cells.select(listed.any()).item():
        lists = _lowered(cells.filter(listed))
        whole = lists.filter("placeholder").select(cells.columns)  # `n/a` is not a list of two.
        parts = split_lists(lists.filter(~pl.col("placeholder")).select(cells.columns))
        cells = pl.concat([cells.filter(~listed), whole, parts])
    return _lowered(cells)


def _lowered(cells: pl.DataFrame) -> pl.DataFrame:
    return with_placeholders(cells.with_columns(lowered=plain(cells["item"])))


def _with_kinds(columns: pl.DataFrame, cells: pl.DataFrame, split_people: bool) -> pl.DataFrame:
    """Fill `kind` and `separator`, and add `doubt`."""
    sample = _beside(
        _sample(_beside(cells, columns, "group")), columns, "source", "header", "placeholders", *_SETTINGS
    )
    sample = _lowered(sample).filter(~pl.col("placeholder"))
    kinds = infer_kinds(sample)
    wordy = kinds.filter(
        pl.col("kind").is_in([ValueKind.NAME, ValueKind.TEXT, ValueKind.CODE, ValueKind.URL])
    )
    separators = find_separators(sample.filter(~pl.col("tagged")).join(wordy, on="group", how="semi"))
    if len(separators):
        items = _items(sample.drop("lowered", "placeholder").join(separators, on="group"))
        kinds = kinds.update(infer_kinds(items.filter(~pl.col("placeholder"))), on="group")
    keys = _beside(cells.filter(columns["is_key"].gather(cells["column"])), columns, "group", "header")
    found = kinds.join(separators, on="group", how="left")
    columns = columns.join(found, on="group", how="left", suffix="_found", maintain_order="left")
    counter = pl.when(pl.col("group").is_in(find_counters(keys).implode())).then(
        pl.lit(ValueKind.COUNTER.value)
    )
    columns = columns.with_columns(
        doubt=pl.when(pl.col("kind").is_null()).then("doubt"),
        unit=pl.coalesce("unit", "unit_found"),
        kind=pl.coalesce("kind", counter, "kind_found", pl.lit(ValueKind.NAME.value)),
    )
    names = pl.when(pl.col("kind") == ValueKind.PEOPLE).then(pl.lit(NAMES if split_people else ""))
    inferred = pl.when(~pl.col("is_key")).then(pl.coalesce(names, "separator_found"))
    return columns.with_columns(pl.col("separator").fill_null(inferred)).drop(
        "kind_found", "unit_found", "separator_found"
    )


def _sample(cells: pl.DataFrame) -> pl.DataFrame:
    """About `_SAMPLE_CELLS` cells of each group, chosen by their content. Common cells are likelier."""
    chance = (pl.col("count") * _SAMPLE_CELLS / pl.col("count").sum().over("group")).clip(upper_bound=1)
    draw = pl.struct("item", "column").hash(seed=0) / 2.0**64
    small = pl.len().over("group") <= _SAMPLE_CELLS
    cells = cells.with_columns(chance=pl.when(small).then(1.0).otherwise(chance)).filter(
        draw <= pl.col("chance")
    )
    return cells.with_columns(pl.col("count") / pl.col("chance")).drop("chance")


def _with_findings(columns: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """Add the settings that the parsers chose, and `ambiguity`: a sentence, where one was a guess."""
    for setting in _SETTINGS:
        columns = columns.update(commonest(items.select("column", setting), "column", setting), on="column")
    doubts = _beside(items.select("column", "item", "guessed", "key"), columns, "doubt").drop_nulls("key")
    doubts = doubts.select("column", "item", doubt=pl.coalesce("guessed", "doubt")).drop_nulls()
    sentence = pl.col("doubt").replace_strict(_DOUBTS, return_dtype=pl.String).str.split_exact("{}", 1).struct
    examples = doubts.group_by("column").agg(pl.col("item", "doubt").min())
    examples = examples.select("column", ambiguity=sentence[0] + pl.col("item") + sentence[1])
    columns = columns.join(examples, on="column", how="left", maintain_order="left")
    return columns.with_columns(pl.col("separator").replace("", None)).drop("doubt", "placeholders")
