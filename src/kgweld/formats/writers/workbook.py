"""Excel workbooks. Text never becomes a formula or a link, and no row is lost to a sheet's limit."""

import io
import logging
import traceback
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from kgweld.formats.writers.spreadsheet import inert
from kgweld.scratch import scratch_folder

# Excel's limits. One row of a sheet is its header, and a cell's length is in UTF-16 units.
SHEET_ROWS, CELL_LENGTH = 1_048_575, 32_767
EXACT_DIGITS = 15
NARROWEST, WIDEST, MEASURED_ROWS = 8, 60, 500
BATCH_ROWS = 20_000

_PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?$"


def write_workbook(
    sheets: Mapping[str, pl.DataFrame], path: Path, numeric: Mapping[str, Collection[str]] | None = None
) -> None:
    """A sheet for each table, continued on `Title 2` and so on if it is too long.

    `numeric` names, by sheet, columns of text whose plain numbers are written as numbers.
    """
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with scratch_folder() as scratch:
        options = {"constant_memory": True, "use_zip64": True, "nan_inf_to_errors": True}
        book = Workbook(packed := io.BytesIO(), {**options, "tmpdir": str(scratch)})
        bold = book.add_format({"bold": True, "bottom": 1})
        for title, table in sheets.items():
            for number, start in enumerate(range(0, max(table.height, 1), SHEET_ROWS), 1):
                sheet = book.add_worksheet(title if number == 1 else f"{title} {number}")
                _lay_out(sheet, rows := table.slice(start, SHEET_ROWS), bold)
                _fill(sheet, rows, (numeric or {}).get(title, ()))
        try:
            book.close()
        except FileCreateError as error:
            # XlsxWriter leaves its archive open, which would complain when it is collected later.
            traceback.clear_frames(error.args[0].__traceback__)
            raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


def _lay_out(sheet: Any, table: pl.DataFrame, bold: Any) -> None:
    headers = _texts(pl.Series(table.columns), sheet.name)
    for place, (header, column) in enumerate(zip(headers, table.head(MEASURED_ROWS), strict=True)):
        longest = max([len(header) + 2, *column.cast(pl.String).str.len_chars().drop_nulls()])
        sheet.set_column(place, place, min(max(longest + 2, NARROWEST), WIDEST))
        sheet.write_string(0, place, header, bold)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, table.height, table.width - 1)


def _fill(sheet: Any, table: pl.DataFrame, numeric: Collection[str]) -> None:
    writers = {str: sheet.write_string, float: sheet.write_number, bool: sheet.write_boolean}
    for start in range(0, table.height, BATCH_ROWS):
        columns = [
            _cells(column, column.name in numeric, sheet.name) for column in table.slice(start, BATCH_ROWS)
        ]
        for row, cells in enumerate(zip(*columns, strict=True), start + 1):
            for place, cell in enumerate(cells):
                if cell is not None:
                    writers[type(cell)](row, place, cell)


def _cells(column: pl.Series, is_numeric: bool, title: str) -> list[Any]:
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return (column.cast(pl.Float64) if column.dtype.is_numeric() else column).to_list()
    text = column.cast(pl.String)
    cells: list[Any] = _texts(text, title)
    if is_numeric:
        is_exact = text.str.contains(_PLAIN_NUMBER) & (text.str.count_matches("[0-9]") <= EXACT_DIGITS)
        for row in is_exact.arg_true():
            cells[row] = float(cells[row])
    return cells


def _texts(column: pl.Series, title: str) -> list[str]:
    texts = pl.select(inert(pl.lit(column))).to_series()
    cells = texts.to_list()
    units = {row: cells[row].encode("utf-16-le") for row in (texts.str.len_bytes() > CELL_LENGTH).arg_true()}
    long = [row for row in units if len(units[row]) > 2 * CELL_LENGTH]
    for row in long:
        cells[row] = units[row][: 2 * (CELL_LENGTH - 1)].decode("utf-16-le", "ignore") + "…"
    if long:
        logging.getLogger("kgweld").warning(
            f'text under "{column.name}" of the sheet {title} was cut to the {CELL_LENGTH:,} '
            "characters that a cell holds."
        )
    return cells
