"""The two shapes of tabular data between the readers and the graph: wide, and a cell to a row."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from kgweld.formats.files import File
from kgweld.graph.model import row_number

# The column of line numbers. No header can be this, as headers are stripped.
LINE = " line"
NULL = "\\N"


@dataclass(eq=False)
class Cells:
    """The rows of one table, or the items of one list.

    cells: `row`, `column`, `value`, `line`; a row may have several values in a column, and has no empty one.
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

    @cached_property
    def height(self) -> int:
        return self.cells["row"].n_unique()

    def column(self, name: str) -> pl.DataFrame:
        return self._by_column.get((name,), self.cells.clear())

    @cached_property
    def _by_column(self) -> dict[tuple[str, ...], pl.DataFrame]:
        return self.cells.partition_by("column", as_dict=True)

    def named(self, *names: str) -> str | None:
        """The first column that has one of these names, in any letter case."""
        return next((column for name in names for column in self.columns if column.lower() == name), None)


def filled(cell: pl.Expr) -> pl.Expr:
    """The cell as written, or null if it holds nothing."""
    return pl.when(~cell.str.strip_chars().is_in(["", NULL])).then(cell)


def to_cells(table: pl.DataFrame, file: File) -> Cells:
    """A wide table of text with LINE, as cells."""
    columns = [name for name in table.columns if name != LINE]
    rows = table.select(row=row_number(), line=pl.col(LINE).cast(pl.Int32))
    cells = pl.concat(
        rows.with_columns(column=pl.lit(name, pl.Enum(columns)), value=table[name]).drop_nulls("value")
        for name in columns
    )
    return Cells(
        file, file.options.sheet or file.stem, columns, cells.select("row", "column", "value", "line")
    )


def to_wide(table: Cells) -> pl.DataFrame:
    """Cells as a wide table with LINE. Several values in one cell are joined by "; "."""
    rows = table.cells.group_by("row").agg(pl.col("line").min()).sort("row")
    columns = []
    for name in table.columns:
        values = table.column(name).group_by("row").agg(pl.col("value").str.join("; "))
        columns.append(rows.join(values, on="row", how="left", maintain_order="left")["value"].alias(name))
    return pl.DataFrame([*columns, rows["line"].alias(LINE)])
