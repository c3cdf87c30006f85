"""From the rows under a header to a table: without empty rows, comments, repeated headers or footnotes."""

import re
from collections.abc import Sequence

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.headers import SAMPLE_ROWS, Layout, distinct_names, find_layout
from kgweld.formats.tables import LINE, filled

MAX_FOOTER_ROWS = 10
MAX_LINES_IN_NOTE = 10
SENTENCE_WORDS = 5
FOOTNOTE = re.compile(
    r"[*†©] |\(\d+ rows|(?:sources?|notes?|quelle|fuente|fonte|generated|exported)\b.{0,12}:", re.IGNORECASE
)
MIN_ROWS_UNDER_UNITS = 3
_UNIT = re.compile(r"(?!(?i:n/?a|nan|null|none|[-?.]+)$)[^\d\s].{0,11}")
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt|totale|totaal|合计|合計|итого):?", re.IGNORECASE)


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
    names = layout.names
    if layout.header and not file.offset and (units := _units(table.head(SAMPLE_ROWS), fields)):
        file.notes.append(f"Line {table[LINE][0]} gives the columns' units, which were added to their names.")
        names = distinct_names(
            [f"{n} ({units[f]})" if f in units else n for f, n in zip(fields, names, strict=True)]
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
    return {name: cell.strip("()[]") for name, cell in cells.items()}


def note_not_data(lines: Sequence[int], file: File) -> None:
    if lines:
        shown = ", ".join(str(line + file.offset) for line in lines[:MAX_LINES_IN_NOTE]) + (
            ", ..." if len(lines) > MAX_LINES_IN_NOTE else ""
        )
        file.notes.append(f"Comments, footnotes, totals and repeated headers are not data: line {shown}.")


def _footer(table: pl.DataFrame, counts: pl.Series, fields: list[str], file: File) -> pl.Series:
    """The last rows, if they are sentences in the first column alone, or a total."""
    start = table.height
    while file.is_last and len(fields) > 1 and start > max(1, table.height - MAX_FOOTER_ROWS):
        first = table[fields[0]][start - 1] or ""
        is_note = counts[start - 1] == 1 and _is_footnote(first, table.head(start), counts.head(start))
        is_total = _TOTAL.fullmatch(first.strip()) and _has_sum(table[fields[1:]].head(start), file)
        if not (is_note or is_total):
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


def _has_sum(table: pl.DataFrame, file: File) -> bool:
    """Whether the last row holds only numbers, one of them its column's sum: Total is also a company."""
    numbers = table.select(pl.all().str.replace_all(r"[\s'$€£]", "").str.replace(r",(\d{1,2})$", ".$1"))
    numbers = numbers.select(pl.all().str.replace_all(",", "").cast(pl.Float64, strict=False))
    if any(number[-1] is None and text[-1] is not None for number, text in zip(numbers, table, strict=True)):
        return False
    sums = [(column[-1], float(column[:-1].sum())) for column in numbers if column[-1] is not None]
    if file.offset:  # The rows of the earlier stretches add to the sum.
        return not sums or any(abs(last) >= abs(total) for last, total in sums)
    return not sums or any(abs(last - total) <= 0.005 * abs(total) for last, total in sums)
