"""What was learned from many claims, kept by name so that it can be applied to a few."""

from collections.abc import Mapping

import polars as pl

from kgweld.conflicts.tally import Tally

Learned = Mapping[str, pl.DataFrame]


def by_name(learned: Learned, tally: Tally) -> dict[str, pl.DataFrame]:
    """With names in place of the numbers of sources and attributes."""
    return {
        title: table.with_columns(names.gather(table[c]).alias(c) for c, names in _names(table, tally))
        for title, table in learned.items()
    }


def by_number(learned: Learned, tally: Tally) -> dict[str, pl.DataFrame]:
    """The reverse. What these claims do not have is left out."""
    numbered = {}
    for title, table in learned.items():
        for column, names in _names(table, tally):
            number = pl.col(column).cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int32)
            table = table.with_columns(number).drop_nulls(column)
        numbered[title] = table
    return numbered


def _names(table: pl.DataFrame, tally: Tally) -> list[tuple[str, pl.Series]]:
    columns = {"source": tally.sources, "other": tally.sources, "attribute": tally.attributes}
    return [(column, names) for column, names in columns.items() if column in table]
