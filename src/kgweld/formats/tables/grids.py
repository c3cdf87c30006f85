"""From the rows under a header to a table: without empty rows, comments, repeated headers or footnotes."""

import re
from collections.abc import Sequence

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.tables.header_votes import is_clear_header, shape
from kgweld.formats.tables.headers import (
    MIN_TABLE_ROWS,
    ONE_TABLE,
    SAMPLE_ROWS,
    Layout,
    distinct_names,
    filled_count,
    find_layout,
    is_ruler,
)
from kgweld.formats.tables.shapes import LINE, filled
from kgweld.formats.tables.totals import find_totals

MAX_FOOTER_ROWS = 10
MAX_LINES_IN_NOTE = 10
SENTENCE_WORDS = 5
# Where a second table is looked for, and among how many rows on either side.
MAX_GAPS, NEAR_ROWS = 50, 20
FOOTNOTE = re.compile(
    r"[*†©] |\(\d+ rows|(?:sources?|notes?|quelle|fuente|fonte|generated|exported)\b.{0,12}:", re.IGNORECASE
)
MIN_ROWS_UNDER_UNITS = 3
_UNIT = re.compile(r"(?!(?i:n/?a|nan|null|none|[?.]+)$)[^\d\s].{0,11}")


def field_names(width: int) -> list[str]:
    """Users' names are put on last: Polars reads some names as patterns."""
    return [f"field{index}" for index in range(width)]


def table_of_grid(grid: pl.DataFrame, file: File, *, headed: bool = True) -> pl.DataFrame:
    """The table in a grid of text whose first row is line 1, such as a sheet."""
    grid = grid[[column.name for column in grid if column.null_count() < grid.height]]
    grid.columns = fields = field_names(grid.width)
    grid = grid.with_row_index(LINE, 1).cast({LINE: pl.Int32})
    head = grid.filter(pl.any_horizontal(False, *(filled(pl.col(name)).is_not_null() for name in fields)))
    rows = head.head(SAMPLE_ROWS + int(file.options.header or 0)).fill_null("").rows()
    layout = find_layout([(line, list(cells)) for line, *cells in rows], file, headed=headed)
    body = grid.filter(pl.col(LINE) >= layout.first_line)
    return tidy(body, layout, file)


def tidy(body: pl.DataFrame, layout: Layout, file: File) -> pl.DataFrame:
    """Name the fields of `body`, which also has LINE, and keep the rows that are data."""
    fields = field_names(len(layout.names))
    table = body.select(*(filled(pl.col(name)).alias(name) for name in fields), LINE)
    counts = table.select(pl.sum_horizontal(pl.col(fields).is_not_null())).to_series()
    table, counts = table.filter(counts > 0), counts.filter(counts > 0)
    if not file.offset and table.height and is_ruler([cell or "" for cell in table[fields].row(0)]):
        table, counts = table[1:], counts[1:]
    _refuse_packed(table, layout, file)
    names = layout.names
    if layout.header and not file.offset and (units := _units(table.head(SAMPLE_ROWS), fields)):
        file.notes.append(f"Line {table[LINE][0]} gives the columns' units, which were added to their names.")
        names = distinct_names(
            [f"{n} ({units[f]})" if units.get(f) else n for f, n in zip(fields, names, strict=True)]
        )
        table, counts = table[1:], counts[1:]
    aside = _footer(table, counts, fields, file)
    if len(fields) > 1:
        aside |= (counts == 1) & table[fields[0]].str.contains(r"^(#\s|##|//)").fill_null(False)
    if layout.header and len(fields) > 1:
        same = (
            pl.col(f).fill_null("").str.strip_chars("\ufeff ") == h.strip()
            for f, h in zip(fields, layout.header, strict=True)
        )
        aside |= table.select(pl.all_horizontal(same)).to_series()
        # Lines that are set aside leave no gap.
        _refuse_table_below(table.with_columns(pl.when(~aside).then(pl.col(fields))), layout, file)
    if len(fields) > 1:
        kept = (~aside).arg_true()
        aside = aside.scatter(kept.filter(find_totals(table.select(fields).filter(~aside), file)), True)
    note_not_data(table.filter(aside)[LINE].to_list(), file)
    table = table.filter(~aside)
    unnamed = {f for f, h in zip(fields, layout.header or [""] * len(fields), strict=True) if not h.strip()}
    keeps_all = file.options.columns or file.is_stretch
    unused = [f for f in unnamed if table[f].null_count() == table.height > 0 and not keeps_all]
    return table.drop(unused).rename(
        {f: name for f, name in zip(fields, names, strict=True) if f not in unused}
    )


def _units(table: pl.DataFrame, fields: list[str]) -> dict[str, str]:
    """The first row's cells, if the row has no name of its own and only marks such as "kg" over numbers."""
    if table.height < MIN_ROWS_UNDER_UNITS or table[fields[0]][0] is not None:
        return {}
    cells = {name: cell.strip() for name in fields if (cell := table[name][0])}
    for name, cell in cells.items():
        below = table[name][1:].drop_nulls()
        if not (
            _UNIT.fullmatch(cell) and len(below) and below.str.contains(r"^\s*[-+]?[.,]?\d[\d.,\s]*$").all()
        ):
            return {}
    return {name: cell.strip("()[]-") for name, cell in cells.items()}


def note_not_data(lines: Sequence[int], file: File) -> None:
    if lines:
        shown = ", ".join(str(line + file.offset) for line in lines[:MAX_LINES_IN_NOTE]) + (
            ", ..." if len(lines) > MAX_LINES_IN_NOTE else ""
        )
        file.notes.append(f"Comments, footnotes, totals and repeated headers are not data: line {shown}.")


def _footer(table: pl.DataFrame, counts: pl.Series, fields: list[str], file: File) -> pl.Series:
    """The last rows, if they are sentences in the first column alone."""
    start = table.height
    while file.is_last and len(fields) > 1 and start > max(1, table.height - MAX_FOOTER_ROWS):
        first = table[fields[0]][start - 1] or ""
        if counts[start - 1] > 1 or not _is_footnote(first, table.head(start), counts.head(start)):
            break
        start -= 1
    return pl.int_range(table.height, eager=True) >= start


def _is_footnote(text: str, table: pl.DataFrame, counts: pl.Series) -> bool:
    """A row with only a name is data. A footnote says what it is, or is unlike the rest of the column."""
    full = (counts > 1).arg_true()
    if " " not in text.strip() or full.is_empty():
        return False
    stands_apart = table[LINE][-1] - table[LINE][full[-1]] > table.height - 1 - full[-1]
    is_unlike = not table.to_series().gather(full).str.strip_chars().str.contains(" ").any()
    return bool(FOOTNOTE.match(text)) or (is_unlike and (stands_apart or len(text.split()) >= SENTENCE_WORDS))


def _refuse_packed(table: pl.DataFrame, layout: Layout, file: File) -> None:
    """A spreadsheet that expects another delimiter puts each row in one cell, and saves it so."""
    cells = table.to_series().head(SAMPLE_ROWS).drop_nulls()
    if filled_count(layout.header) != 1 or cells.is_empty() or file.options.columns:
        return
    for mark in re.findall(r"\S([,;\t])\S", layout.header[0])[:1]:
        if (cells.str.count_matches(mark) >= layout.header[0].count(mark)).all():
            raise file.error(
                f"each row stands in one cell, with {mark!r} between its values.",
                "Give the file as it was before a spreadsheet saved it, or split it with Text to Columns.",
                file.options.header,
            )


def _refuse_table_below(table: pl.DataFrame, layout: Layout, file: File) -> None:
    """Under a new header, or this one in another order, values would land in the wrong columns."""
    names, cells = sorted(cell.strip() for cell in layout.header), table.drop(LINE)
    after_gap = (table[LINE].diff() > 1).fill_null(False)
    # The second table may have a title.
    after_gap |= after_gap.shift(fill_value=False) & cells.to_series(1).is_null().shift(fill_value=False)
    for index in (after_gap | cells.to_series().is_in(names)).arg_true().head(MAX_GAPS):
        row = [(cell or "").strip() for cell in cells.row(index)]
        if sorted(row) == names or (after_gap[index] and _starts_table(row, index, cells)):
            raise file.error(
                "a second table starts here.",
                f"{ONE_TABLE}. If this is a row of the first, delete the empty line above it.",
                table[LINE][index],
            )


def _starts_table(row: list[str], index: int, cells: pl.DataFrame) -> bool:
    names = [cell for cell in row if cell]
    if not 1 < len(set(names)) == len(names) or any(shape(name) != "text" for name in names):
        return False
    above = cells[max(0, index - NEAR_ROWS) : index].fill_null("").rows()
    below = cells[index + 1 : index + NEAR_ROWS].fill_null("").rows()
    # A line break in a cell leaves a gap in the line numbers too.
    is_new = "\n" not in "".join(above[-1]) and not any(set(names).intersection(other) for other in above)
    is_widest = len(names) >= max(map(filled_count, below[:MIN_TABLE_ROWS]), default=0)
    return is_new and is_widest and len(below) >= MIN_TABLE_ROWS and is_clear_header(row, below)
