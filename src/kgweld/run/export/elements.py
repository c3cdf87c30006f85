"""Nodes or edges with typed attributes. They come a value to a row, as most lack most attributes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import XSD

# These are the names that both Neo4j and GraphML use, though GraphML has no date.
STRING, LONG, DOUBLE, BOOLEAN, DATE = "string", "long", "double", "boolean", "date"
# What may stand between the items of a list, best first.
DELIMITERS = (";", "|", "~", "\x1f")
EXACT_DIGITS = 15
# So many values are kept in memory from one pass to the next. More are read again.
MOST_KEPT = 4_000_000

_INTEGERS = [
    *(XSD + name for name in ("integer", "long", "int", "short", "byte")),
    *(f"{XSD}unsigned{size}" for size in ("Long", "Int", "Short", "Byte")),
    *(f"{XSD}{sign}Integer" for sign in ("positive", "negative", "nonPositive", "nonNegative")),
]
_VALUE, _DATATYPE = pl.col("value"), pl.col("datatype")
_READERS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    LONG: lambda text: text.cast(pl.Int64, strict=False),
    DOUBLE: lambda text: text.cast(pl.Float64, strict=False),
    BOOLEAN: lambda text: pl.when(text.is_in(["true", "1", "false", "0"])).then(text.is_in(["true", "1"])),
    DATE: lambda text: text.str.to_date("%Y-%m-%d", strict=False),
}


@dataclass(frozen=True)
class Column:
    """`many` if some element has several values."""

    name: str
    type: str
    many: bool = False


class Elements:
    """`read` gives batches of `row` (from 0 in each), `name`, `value` and `datatype`, each time it is called.

    The `fixed` columns come first, and every element has a value in the first of them.
    """

    def __init__(self, fixed: tuple[Column, ...], read: Callable[[], Iterator[pl.DataFrame]]) -> None:
        self._fixed, self._read = {column.name: column for column in fixed}, read

    @cached_property
    def _survey(self) -> Mapping[str, Mapping[str, int]]:
        """By name, the fullest first: how many values there are, and of what sort."""
        parts, values = [], 0
        kept: list[pl.DataFrame] = []
        for batch in self._read():
            parts.append(_counted(batch))
            values += batch.height
            kept = [*kept, batch] if values <= MOST_KEPT else []
        if kept:
            self._read = lambda: iter(kept)
        counts = pl.concat(parts).group_by("name").sum().sort("values", "name", descending=[True, False])
        return {row["name"]: row for row in counts.rows(named=True)}

    @cached_property
    def columns(self) -> list[Column]:
        """A column has a type if that holds each of its values exactly."""
        found = (
            Column(
                name, next((t for t in _READERS if n[t] == n["values"]), STRING), n["values"] > n["holders"]
            )
            for name, n in self._survey.items()
            if name not in self._fixed
        )
        return [*self._fixed.values(), *found]

    def __len__(self) -> int:
        return self._survey.get(self.columns[0].name, {}).get("values", 0)

    def lists_hold(self, delimiter: str) -> bool:
        """Whether one of DELIMITERS is part of an item of some list."""
        return any(
            column.many and self._survey.get(column.name, {}).get(delimiter) for column in self.columns
        )

    def cells(self) -> Iterator[pl.DataFrame]:
        """Batches of `row`, `column` (a place in `columns`), its `type` and `many`, and `value`, in order.

        A typed value has the spelling that other programs read.
        """
        columns = pl.DataFrame([vars(column) for column in self.columns]).with_columns(column=row_number())
        plain = [
            read(pl.when(pl.col("type") == name).then(_VALUE)).cast(pl.String)
            for name, read in _READERS.items()
        ]
        for batch in self._read():
            cells = batch.join(columns, on="name", maintain_order="left")
            cells = cells.sort(pl.col("row").cast(pl.Int64) * 2**32 + pl.col("column"), maintain_order=True)
            yield cells.select("row", "column", "type", "many", value=pl.coalesce(*plain, _VALUE))

    def typed(self, keep: Callable[[Column], bool]) -> Iterator[tuple[int, dict[str, pl.DataFrame]]]:
        """For each batch its number of elements, and by name the `row` and typed `value` of each cell."""
        for cells in self.cells():
            parts = cells.select("row", "column", "value").partition_by("column", as_dict=True)
            columns = {
                column.name: _typed(parts.get((place,), cells.clear()), column)
                for place, column in enumerate(self.columns)
                if keep(column)
            }
            yield cells["row"].n_unique(), columns


def _typed(cells: pl.DataFrame, column: Column) -> pl.DataFrame:
    values = cells.select(
        "row", _READERS[column.type](_VALUE).alias("value") if column.type in _READERS else _VALUE
    )
    return values.group_by("row", maintain_order=True).agg("value") if column.many else values


def _counted(batch: pl.DataFrame) -> pl.DataFrame:
    def as_type(name: str, *datatypes: str) -> pl.Expr:
        return _READERS[name](pl.when(_DATATYPE.is_in(datatypes)).then(_VALUE))

    decimal = as_type(DOUBLE, XSD + "decimal", *_INTEGERS)
    is_exact = (_VALUE.str.len_bytes() <= EXACT_DIGITS) | (decimal.cast(pl.String) == _VALUE)
    sorts = {
        LONG: as_type(LONG, *_INTEGERS).is_not_null(),
        DOUBLE: as_type(DOUBLE, XSD + "double", XSD + "float")
        .fill_null(pl.when(is_exact).then(decimal))
        .is_finite(),
        BOOLEAN: as_type(BOOLEAN, XSD + "boolean").is_not_null(),
        DATE: as_type(DATE, XSD + "date").is_not_null() & (_VALUE.str.len_bytes() == len("2024-05-31")),
        **{delimiter: _VALUE.str.contains(delimiter, literal=True) for delimiter in DELIMITERS},
    }
    sorted_values = batch.select("name", "row", **sorts)
    return sorted_values.group_by("name").agg(
        pl.col(list(sorts)).sum(), values=pl.len(), holders=pl.col("row").n_unique()
    )
