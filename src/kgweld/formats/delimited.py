"""CSV, TSV and their kin, as a table of text with the line of each row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.headers import SAMPLE_ROWS, Layout, Row, filled_count, find_layout, is_comment
from kgweld.formats.tables import LINE, filled

DELIMITERS = ("\t", ";", "|", ",")
SAMPLE_CHARACTERS = 1 << 17
MAX_CELL_CHARACTERS = 1 << 26
BATCH_ROWS = 100_000


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    escape: str = ""

    def rows(self, text: str) -> Iterator[tuple[int, list[str] | csv.Error]]:
        """Each row that has text, or the error in it, with the line on which it starts."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        reader = csv.reader(
            io.StringIO(text, newline="\n"),
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape or None,
            strict=True,
        )
        while True:
            line = reader.line_num + 1
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                yield line, error
            else:
                if "".join(cells).strip():
                    yield line, cells


def read_delimited(file: File, text: str | None = None) -> pl.DataFrame:
    """All cells as text, with LINE."""
    text = (file.text() if text is None else text).replace("\r\n", "\n").replace("\r", "\n")
    dialect = find_dialect(text, file)
    file.infer(delimiter=dialect.delimiter, quote=dialect.quote, escape=dialect.escape)
    head = islice(dialect.rows(text), SAMPLE_ROWS + int(file.options.header or 0))
    layout = find_layout([(line, cells) for line, cells in head if isinstance(cells, list)], file)
    fields = [f"field{index}" for index in range(len(layout.names))]
    rows = _rows(text, dialect, layout, file)
    table = pl.DataFrame(
        list(islice(rows, file.sample)),
        schema={**dict.fromkeys(fields, pl.String), LINE: pl.Int32},
        orient="row",
    )
    table = table.with_columns(filled(pl.col(name)).alias(name) for name in fields)
    return table.rename(dict(zip(fields, layout.names, strict=True)))


def find_dialect(text: str, file: File) -> Dialect:
    sample = text[:SAMPLE_CHARACTERS]
    delimiters = [file.options.delimiter] if file.options.delimiter else DELIMITERS
    return max((Dialect(d) for d in delimiters), key=lambda dialect: _regularity(sample, dialect))


def _regularity(sample: str, dialect: Dialect) -> float:
    widths = [len(c) if isinstance(c, list) else 0 for _, c in islice(dialect.rows(sample), SAMPLE_ROWS)]
    width, count = Counter(widths or [0]).most_common(1)[0]
    return count / len(widths) if width > 1 else 0


def _rows(text: str, dialect: Dialect, layout: Layout, file: File) -> Iterator[list[object]]:
    for line, cells in dialect.rows(text):
        if line < layout.first_line:
            continue
        if isinstance(cells, list) and len(cells) == len(layout.names):
            yield [*cells, line]
        else:
            file.bad_row(line, "the row does not have the header's fields.", "Correct the row.", str(cells))
