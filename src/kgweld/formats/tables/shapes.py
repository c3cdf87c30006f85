"""The two shapes of tabular data between the readers and the graph: wide, and a cell to a row."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from kgweld.formats.files import File
from kgweld.graph.model import row_number

# The column of line numbers. No header can be this, as headers are stripped.
LINE = " line"
NULL = "\\N"
# Stands between the columns of a composite key, and between their values in an id.
JOINER = "+"


@dataclass(frozen=True)
class Reference:
    """A foreign key: for each `row` that refers to one, the `target` row of another table, or of this."""

    columns: tuple[str, ...]
    target: File
    rows: pl.DataFrame


@dataclass(frozen=True)
class Declared:
    """What a database says of a table.

    is_target: some foreign key refers to it.
    is_join: a row only pairs the targets of its two references. The cells are of the rows that fail to.
    has_all_links: the database declares foreign keys, so none is guessed.
    has_class: there are other tables of records, so a row's class is its table.
    """

    key: tuple[str, ...]
    references: list[Reference]
    is_target: bool
    is_join: bool
    has_all_links: bool
    has_class: bool


@dataclass(eq=False)
class Cells:
    """The rows of one table, or the items of one list.

    cells: `row`, `column`, `value`, `line`; a row may have several values in a column. Only a database
        has empty ones, as it tells them from missing ones.
    nested: for the records inside another's, the path that leads to them.
    links: the columns known to hold the ids of nested records, with those records' path.
    key, entity, classes: where the format says so, the id column, its id space and the column of classes.
    is_document: the one row is no record, and holds what the file says outside its records.
    """

    file: File
    name: str
    columns: list[str]
    cells: pl.DataFrame
    nested: str | None = None
    links: dict[str, str] = field(default_factory=dict)
    key: str | None = None
    entity: str | None = None
    classes: str | None = None
    is_document: bool = False
    declared: Declared | None = None

    @cached_property
    def height(self) -> int:
        return self.cells["row"].n_unique()

    @property
    def is_join(self) -> bool:
        return self.declared is not None and self.declared.is_join

    @cached_property
    def referring(self) -> set[str]:
        """The columns that are foreign keys by themselves."""
        references = self.declared.references if self.declared else ()
        return {reference.columns[0] for reference in references if len(reference.columns) == 1}

    def column(self, name: str) -> pl.DataFrame:
        return self._by_column.get((name,), self.cells.clear())

    @cached_property
    def _by_column(self) -> dict[tuple[str, ...], pl.DataFrame]:
        return self.cells.partition_by("column", as_dict=True)

    def compose(self, columns: Sequence[str]) -> str:
        """The name under which `column` gives these columns as one, for the rows that have them all."""
        name = JOINER.join(columns)
        if len(columns) > 1:
            escaped = pl.col("value").str.replace_many({"%": "%25", JOINER: "%2B"})
            rows = self.column(columns[0]).with_columns(escaped)
            for column in columns[1:]:
                rows = rows.join(
                    self.column(column).select("row", next=escaped), on="row", maintain_order="left"
                )
                rows = rows.with_columns(pl.col("value") + JOINER + pl.col("next")).drop("next")
            self._by_column[(name,)] = rows
        return name

    def named(self, *names: str) -> str | None:
        """The first column that has one of these names, in any letter case."""
        return next((column for name in names for column in self.columns if column.lower() == name), None)


def filled(cell: pl.Expr) -> pl.Expr:
    """The cell as written, or null if it holds nothing."""
    return pl.when(~cell.str.strip_chars().is_in(["", NULL])).then(cell)


def to_cells(table: pl.DataFrame, file: File) -> Cells:
    """A wide table of text, or of lists of text, with LINE, as cells."""
    columns = [name for name in table.columns if name != LINE]
    rows = table.select(row=row_number(), line=pl.col(LINE).cast(pl.Int32))
    each = (rows.with_columns(column=pl.lit(name, pl.Enum(columns)), value=table[name]) for name in columns)
    cells = pl.concat(
        (one.explode("value") if one["value"].dtype == pl.List else one).drop_nulls("value") for one in each
    )
    return Cells(
        file, file.options.sheet or file.stem, columns, cells.select("row", "column", "value", "line")
    )


def to_wide(table: Cells) -> pl.DataFrame:
    """Cells as a wide table with LINE. Several values in one cell are joined by "; "."""
    rows = table.cells.group_by("row").agg(pl.col("line").min()).sort("row")
    columns = []
    for name in table.columns:
        values = table.column(name)
        if values["row"].n_unique() < values.height:  # Joining is slow, and seldom needed.
            values = values.group_by("row").agg(pl.col("value").str.join("; "))
        columns.append(rows.join(values, on="row", how="left", maintain_order="left")["value"].alias(name))
    return pl.DataFrame([*columns, rows["line"].alias(LINE)])
