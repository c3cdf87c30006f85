"""CSV, TSV and their kin, as a table of text with the line of each row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.tables.dialects import DECLARATION, Dialect, find_dialect
from kgweld.formats.tables.grids import FOOTNOTE, MAX_FOOTER_ROWS, field_names, note_not_data, tidy
from kgweld.formats.tables.header_votes import is_clear_header
from kgweld.formats.tables.headers import SAMPLE_ROWS, Layout, Row, filled_count, find_layout, is_comment
from kgweld.formats.tables.shapes import LINE

END_OF_FILE = "\x1a"
# How exports keep a spreadsheet from taking 00123 for a number.
_GUARDED = r'^="([^"]*)"$'
BATCH_ROWS = 100_000
# A wider table would outgrow the regular expression that vouches for plain rows.
MAX_PLAIN_WIDTH = 200


def read_delimited(file: File, *, headed: bool = True) -> pl.DataFrame:
    """All cells as text, with LINE."""
    text = file.text().removesuffix(END_OF_FILE)
    return read_rows(text, *find_shape(text, file, headed=headed), file)


def find_shape(text: str, file: File, *, headed: bool = True) -> tuple[Dialect, Layout]:
    """How a file is written, which its start is enough to tell."""
    dialect = find_dialect(text, file)
    head = list(
        islice(dialect.rows(text), bool(DECLARATION.match(text)), SAMPLE_ROWS + (file.options.header or 0))
    )
    rows = [(line, cells) for line, _, cells in head if cells]
    if head and not rows:
        raise file.error(*_quote_fault(dialect), head[0][0])
    if dialect.delimiter == "," and file.options.delimiter is None and file.options.header is None:
        _refuse_split_column(rows, dialect, file)
    file.infer(delimiter=dialect.delimiter, quote=dialect.quote, escape=dialect.escape)
    return dialect, find_layout(rows, file, headed=headed)


def _refuse_split_column(rows: Sequence[Row], dialect: Dialect, file: File) -> None:
    """One name over "Lovelace, Ada" or "2,5" may be a title, or the header of a single column."""
    if len(rows) < 2:
        return
    (line, top), (below, first), *rest = rows
    is_stacked = len(top) == 1 < len(first) and below == line + 1 and not is_comment(top)
    is_decimal = all(re.fullmatch(r"-?\d[\d.]*,\d+", ",".join(cells)) for _, cells in rows[1:] if cells[1:])
    is_spaced = dialect.padded or is_decimal
    if is_stacked and is_spaced and not is_clear_header(first, [cells for _, cells in rest]):
        raise file.error(
            f'"{top[0][:50]}" may be a title, or the header of one column whose values hold commas.',
            "For one column, quote its values or put `sep=;` above it. For several, name each in a header.",
            line,
        )


def read_rows(text: str, dialect: Dialect, layout: Layout, file: File) -> pl.DataFrame:
    """The rows of a file, or of a stretch of it that starts and ends with a row."""
    layout = replace(layout, first_line=max(1, layout.first_line - file.offset))
    lines = pl.read_lines(text.encode(), name="text", row_index_name=LINE, row_index_offset=1)
    body = _plain_rows(lines.cast({LINE: pl.Int32}), dialect, layout, file)
    if body is None:
        body = _checked_rows(text, lines["text"], dialect, layout, file)
    if '="' in text:
        body = body.with_columns(pl.exclude(LINE).str.replace(_GUARDED, "$1"))
    return tidy(body, layout, file)


def _plain_rows(lines: pl.DataFrame, dialect: Dialect, layout: Layout, file: File) -> pl.DataFrame | None:
    """Polars' parser is quick, but knows no lines and lets short rows pass. It only gets flawless files."""
    width = len(layout.names)
    is_simple = (dialect.delimiter + dialect.quote).isascii() and not (
        dialect.escape or dialect.padded or dialect.delimiter[1:]
    )
    if not is_simple or not 1 < width <= MAX_PLAIN_WIDTH or any("\n" in cell for cell in layout.header):
        return None
    body = lines.filter(pl.col(LINE) >= layout.first_line, pl.col("text") != "")
    if body.is_empty() or not body["text"].str.contains(dialect.plain_row(width)).all():
        return None
    table = pl.read_csv(
        "\n".join(
            [dialect.delimiter.join(field_names(width)), body["text"].str.join("\n").item(), ""]
        ).encode(),
        separator=dialect.delimiter,
        quote_char=dialect.quote or None,
        infer_schema=False,
    )
    return table.with_columns(body[LINE])


def _checked_rows(text: str, lines: pl.Series, dialect: Dialect, layout: Layout, file: File) -> pl.DataFrame:
    fields = field_names(len(layout.names))
    schema = pl.Schema({**dict.fromkeys(fields, pl.String()), LINE: pl.Int32()})
    rows = _whole_rows(text, lines, dialect, layout, file)
    frames = [schema.to_frame()]
    while batch := list(islice(rows, BATCH_ROWS)):
        frames.append(pl.DataFrame(batch, schema=schema, orient="row"))
    return pl.concat(frames, rechunk=True)


def _whole_rows(
    text: str, lines: pl.Series, dialect: Dialect, layout: Layout, file: File
) -> Iterator[list[object]]:
    """The rows that have the table's fields, each with its line last."""
    width = len(layout.names)
    needed = max((index for index, cell in enumerate(layout.header, 1) if cell.strip()), default=width)
    remarks: list[int] = []
    # Rows of one cell that are a footnote if the table ends with them, and faults otherwise.
    loose: list[tuple[int, int, list[str]]] = []

    def refuse(first: int, last: int, cells: list[str] | None) -> None:
        problem, remedy = _fault(cells, dialect, layout, file)
        file.bad_row(first, problem, remedy, lines[first - 1 : last].str.join("\n").item())

    for first, last, cells in dialect.rows(text):
        if first < layout.first_line and (cells or lines[first - 1].startswith("#") or layout.header):
            continue
        if cells and len(cells) >= needed and not filled_count(cells[width:]):
            while loose:
                refuse(*loose.pop(0))
            yield [*cells[:width], *[""] * (width - len(cells)), first]
        elif cells and is_comment(cells) and (filled_count(cells) == 1 or cells[0].startswith("# ")):
            remarks.append(first)
        elif cells and len(cells) == 1 and " " in cells[0].strip() and len(loose) < MAX_FOOTER_ROWS:
            loose.append((first, last, cells))
        else:
            refuse(first, last, cells)
    follows_a_row = loose and lines[loose[0][0] - 2].strip(dialect.delimiter + " ")
    if not file.is_last or (follows_a_row and not FOOTNOTE.match(loose[0][2][0])):
        for row in loose:
            refuse(*row)
        loose.clear()
    note_not_data(remarks + [first for first, *_ in loose], file)


def _quote_fault(dialect: Dialect) -> tuple[str, str]:
    return (
        "a quote is not closed, or text follows the closing one.",
        f'Double each {dialect.quote} inside a quoted value, or set `quote = ""` if nothing is quoted.',
    )


def _fault(cells: list[str] | None, dialect: Dialect, layout: Layout, file: File) -> tuple[str, str]:
    if cells is None:
        return _quote_fault(dialect)
    model = f"the header on line {file.options.header}" if layout.header else "the first row"
    problem = f"{len(cells)} field{'s' * (len(cells) > 1)} where {model} has {len(layout.names)}."
    mark = "tab" if dialect.delimiter == "\t" else f'"{dialect.delimiter}"'
    if len(cells) > len(layout.names):
        quotes = "straight quotes" if "“" in "".join(cells) else "quotes"
        return problem, f"A value with a {mark} in it needs {quotes}, and every column a place in the header."
    if len(cells) == 1 and cells[0].count(dialect.delimiter) >= len(layout.names) - 1:
        return problem, "The whole row is quoted, as a spreadsheet saves what it has in one cell. Unquote it."
    return problem, f"An empty value still needs its {mark}, and a line break inside a value must be quoted."
