"""Parsing each cell by its column's kind."""

from collections.abc import Callable

import polars as pl

from kgweld.values.coordinates import parse_angles, parse_points
from kgweld.values.dates import parse_dates, parse_times
from kgweld.values.durations import parse_durations
from kgweld.values.inference import FALSE, TRUE
from kgweld.values.kinds import ValueKind
from kgweld.values.numbers import parse_numbers
from kgweld.values.people import person_key
from kgweld.values.placeholders import mentions_placeholder
from kgweld.values.text import code_key, text_key, url_key

_TEXTUAL = [ValueKind.NAME.value, ValueKind.TEXT.value, ValueKind.CODE.value, ValueKind.PEOPLE.value]

Parser = Callable[[pl.DataFrame], pl.DataFrame]


def _keyed_by(key: Callable[[pl.Series], pl.Series], text: str = "lowered") -> Parser:
    return lambda cells: cells.with_columns(key=key(cells[text]))


def _parse_booleans(cells: pl.DataFrame) -> pl.DataFrame:
    """Keyed as 1 and 0, which is how many tables write them."""
    answers = dict.fromkeys([*TRUE, "1"], "1") | dict.fromkeys([*FALSE, "0"], "0")
    key = pl.col("lowered").replace_strict(answers, default=None)
    return cells.with_columns(key=key, number=key.cast(pl.Float64))


_PARSERS: dict[str, Parser] = {
    ValueKind.NUMBER: parse_numbers,
    ValueKind.DATE: parse_dates,
    ValueKind.TIME: parse_times,
    ValueKind.DURATION: parse_durations,
    ValueKind.LATITUDE: parse_angles,
    ValueKind.LONGITUDE: parse_angles,
    ValueKind.POINT: parse_points,
    ValueKind.BOOLEAN: _parse_booleans,
    ValueKind.CODE: _keyed_by(code_key),
    ValueKind.COUNTER: _keyed_by(code_key),
    ValueKind.NAME: _keyed_by(text_key),
    ValueKind.TEXT: _keyed_by(text_key),
    ValueKind.PEOPLE: _keyed_by(person_key),
    ValueKind.URL: _keyed_by(url_key, "item"),
}


def parse(items: pl.DataFrame) -> pl.DataFrame:
    """Add `key`, `number` and `guessed`. What its kind cannot read is keyed as text."""
    # A datatype speaks for its own literal in a column of mixed kinds.
    declared = pl.when(pl.col("kind").is_in(_TEXTUAL)).then("declared")
    items = items.with_columns(
        kind=pl.when(~pl.col("placeholder")).then(pl.coalesce(declared, "kind")),
        key=pl.lit(None, pl.String),
        number=pl.lit(None, pl.Float64),
        guessed=pl.lit(None, pl.String),
    )
    parsed = [items.clear()]
    for (kind,), part in items.partition_by("kind", as_dict=True).items():
        parsed.append(part if kind is None else _or_text(_PARSERS[kind](part).select(items.columns)))
    return pl.concat(parsed)


def _or_text(items: pl.DataFrame) -> pl.DataFrame:
    unread = pl.col("key").is_null()
    if items["kind"][0] == ValueKind.DATE:
        items = items.with_columns(pl.when(~mentions_placeholder()).then(pl.col("key", "number")))
    if not items["key"].has_nulls():
        return items
    text = items.select(pl.when(unread, ~mentions_placeholder()).then("item")).to_series()
    return items.with_columns(pl.col("key").fill_null(code_key(text)))
