"""What was learned from many claims, kept by name so that it can be applied to a few."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from kgweld.conflicts.claims.tally import Tally

Learned = Mapping[str, pl.DataFrame]


@dataclass(frozen=True)
class Lessons:
    """What is read off all the claims before they are weighed: `found` in these, or `earlier` in more."""

    earlier: Learned
    found: dict[str, pl.DataFrame] = field(default_factory=dict)

    def settle(self, title: str, table: pl.DataFrame, *on: str) -> pl.DataFrame:
        """The table, in which an earlier one has the last word on the keys that it has."""
        self.found[title] = pl.concat([self.found.get(title, table.clear()), table])
        if (earlier := self.earlier.get(title)) is None:
            return table
        return pl.concat([earlier.cast(table.schema), table.join(earlier, on=on, how="anti")])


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
