"""Settling what a column leaves open by the reading that agrees with other sources.

`3/4/2020` is in April if another source has the third of April, and a bare `180` is in centimetres if
another has `180 cm` under the same header.
"""

import polars as pl

from kgweld.values.dialect import commonest
from kgweld.values.kinds import ValueKind
from kgweld.values.parsing import parse

_OTHER_READING = {"decimal": ",", "date_order": "dmy"}
# A reading wins with this share of its values found elsewhere, if that is so many times the other's.
_LEAST_FOUND, _LEAD = 0.2, 2
_TRIED_CELLS = 200


def consult_peers(items: pl.DataFrame, columns: pl.DataFrame) -> pl.DataFrame:
    """Read again the parsed `items` of the columns whose open setting their peers decide."""
    # Dates are telling enough to be compared under any header.
    topic = (
        pl.when(pl.col("kind") != ValueKind.DATE)
        .then(pl.col("header").str.to_lowercase())
        .otherwise(pl.lit(""))
    )
    topics = columns.select("column", topic=topic)
    for setting, reading in _OTHER_READING.items():
        if setting in items["guessed"]:
            open_ = items.filter(pl.col("guessed") == setting)
            tried = open_.select("column").unique().with_columns(pl.lit(reading).alias(setting))
            items = _settle(items, topics, open_, tried, setting)
    if items["unit"].count():
        bare = items.filter(pl.col("kind") == ValueKind.NUMBER, pl.col("unit").is_null())
        usual = commonest(items.select("column", "unit").join(topics, on="column"), "topic", "unit")
        tried = topics.join(usual, on="topic").join(bare, on="column", how="semi").drop("topic")
        if len(tried):
            items = _settle(items, topics, bare.join(tried, on="column", how="semi"), tried, "unit")
    return items


def _settle(
    items: pl.DataFrame, topics: pl.DataFrame, open_: pl.DataFrame, tried: pl.DataFrame, setting: str
) -> pl.DataFrame:
    """Weigh the `open_` cells as they were read against the setting that `tried` gives their column."""
    peers = items.select("column", "key").join(tried, on="column", how="anti").join(topics, on="column")
    peers = peers.select("topic", meaning=_meaning()).unique()
    open_ = open_.filter(pl.col("item").hash(seed=0).rank("ordinal").over("column") <= _TRIED_CELLS)
    as_read, as_tried = (_found(cells, topics, peers) for cells in (open_, _reread(open_, tried, setting)))
    shares = as_read.join(as_tried, on="column", suffix="_tried")

    def wins(share: str, other: str) -> pl.DataFrame:
        return shares.filter(pl.col(share) >= _LEAST_FOUND, pl.col(share) >= _LEAD * pl.col(other))

    confirmed = pl.col("column").is_in(wins("found", "found_tried")["column"].implode()) & (
        pl.col("guessed") == setting
    )
    items = items.with_columns(guessed=pl.when(~confirmed).then("guessed"))
    changed = pl.col("column").is_in(wins("found_tried", "found")["column"].implode())
    return pl.concat([items.filter(~changed), _reread(items.filter(changed), tried, setting)])


def _reread(items: pl.DataFrame, settings: pl.DataFrame, setting: str) -> pl.DataFrame:
    return parse(items.update(settings.select("column", setting), on="column"))


def _found(cells: pl.DataFrame, topics: pl.DataFrame, peers: pl.DataFrame) -> pl.DataFrame:
    cells = cells.join(topics, on="column").select("column", "topic", meaning=_meaning())
    cells = cells.join(peers.with_columns(found=True), on=["topic", "meaning"], how="left")
    return cells.group_by("column").agg(pl.col("found").fill_null(False).mean())


def _meaning() -> pl.Expr:
    """The key, without a time of day: the day alone tells the order."""
    return pl.col("key").str.replace("T.*", "")
