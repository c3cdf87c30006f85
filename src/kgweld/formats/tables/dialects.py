"""How a delimited file separates and quotes its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from kgweld.formats.files import File
from kgweld.formats.tables.header_votes import shape
from kgweld.formats.tables.headers import SAMPLE_ROWS, is_comment

# Of two that split a file equally well the earlier wins: values hold commas far more often than tabs.
DELIMITERS = ("\t", ";", "|", ",")
# Columns that are aligned with two spaces or more, and the delimiter of MovieLens. Neither has quotes.
ALIGNED, COLONS = "  ", "::"
RARE_DELIMITERS = ("\x01", "\x1f", "^", "~", COLONS, ALIGNED, " ")
# The first line with which a file tells Excel its delimiter.
DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
SAMPLE_CHARACTERS = 1 << 17
MAX_CELL_CHARACTERS = 1 << 26


@dataclass(frozen=True)
class Dialect:
    """`padded`: a space follows each delimiter, and is no part of the cell."""

    delimiter: str
    quote: str = '"'
    escape: str = ""
    padded: bool = False

    def rows(self, text: str) -> Iterator[tuple[int, int, list[str] | None]]:
        """The first and last line of each row that has text, and its cells, or None if a quote is amiss."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        lines, done = io.StringIO(text, newline="\n").readlines(), 0
        if len(self.delimiter) > 1:
            split = re.compile(" {2,}" if self.delimiter == ALIGNED else re.escape(self.delimiter)).split
            yield from ((n, n, split(line.strip())) for n, line in enumerate(lines, 1) if line.strip())
            return
        while done < len(lines):
            start = done
            reader = csv.reader(
                map(lines.__getitem__, range(start, len(lines))),
                delimiter=self.delimiter,
                quotechar=self.quote or None,
                quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
                escapechar=self.escape or None,
                skipinitialspace=self.padded,
                strict=True,
            )
            try:
                for cells in reader:
                    first, done = done + 1, start + reader.line_num
                    if "".join(cells).strip():
                        yield first, done, self._trimmed(cells) if self.padded else cells
            except csv.Error:
                # An unclosed quote has swallowed the lines after it, so reading resumes at the next one.
                done += 1
                yield done, done, None

    def _trimmed(self, cells: list[str]) -> list[str]:
        if self.delimiter == " " and cells[0].startswith(("#", "%")) and not cells[0].strip("#%"):
            return [" ".join(cells)]  # The words of a comment are no cells.
        return [cell.rstrip() for cell in cells] if self.delimiter == "|" else cells

    def plain_row(self, width: int) -> str:
        """A pattern for a row of this width on one line, which every CSV parser reads alike."""
        delimiter, quote = map(_escaped, (self.delimiter, self.quote))
        cell = f"[^{delimiter}{quote}]*"
        if quote:
            cell = f"(?:{cell}|{quote}(?:[^{quote}]|{quote}{quote})*{quote})"
        return f"^{cell}(?:{delimiter}{cell}){{{width - 1}}}$"

    def any_row(self) -> str:
        """A pattern for a row with its line break. A quote counts only where it opens a cell."""
        delimiter, quote, escape = map(_escaped, (self.delimiter, self.quote, self.escape))
        escaped, pad = (rf"|{escape}(?s:.)" if escape else ""), " " * self.padded
        rest = rf"(?:[^{delimiter}{escape}\n]{escaped})*"
        if not quote:
            return rf"{rest}(?:{delimiter}{rest})*\n"
        quoted = f"{quote}(?:[^{quote}{escape}]|{quote}{quote}{escaped})*{quote}"
        bare = rf"(?:(?:[^{delimiter}{quote}{escape}{pad}\n]{escaped}){rest})?"
        cell = f" *(?:{quoted} *)?{bare}" if pad else f"(?:{quoted})?{bare}"
        return rf"{cell}(?:{delimiter}{cell})*\n"


def _escaped(character: str) -> str:
    return rf"\x{{{ord(character):x}}}" if character else ""


def find_dialect(text: str, file: File) -> Dialect:
    """The dialect under which most rows have one width."""
    options = file.options
    for name in ("delimiter", "quote", "escape"):
        value = getattr(options, name) or ""
        if (len(value) > 1 and (name != "delimiter" or value not in RARE_DELIMITERS)) or value in (
            "\n",
            "\r",
        ):
            raise file.error(f"`{name}` is {value!r}.", 'Set it to one character, such as ";" or "\\t".')
    sample = text[:SAMPLE_CHARACTERS]
    told = options.delimiter or (declared[1] if (declared := DECLARATION.match(sample)) else "")
    delimiters = [told] if told else [d for d in DELIMITERS if d in sample] or [","]
    candidates = [variant for delimiter in delimiters for variant in _variants(delimiter, sample, text, file)]
    scores = [_regularity(sample, dialect) for dialect in candidates]
    if not max(scores) and not told:
        return _without_usual_delimiter(sample, text, file)
    if max(scores) < 1 and not told and "\t" not in sample and _splits_all(Dialect(COLONS, quote=""), sample):
        return Dialect(COLONS, quote="")
    best = candidates[scores.index(max(scores))]
    if not best.quote and options.quote is None and best.delimiter == "\t":
        file.notes.append("Its quotes do not pair up within cells, so they are text. `quote` settles this.")
    return best


def _without_usual_delimiter(sample: str, text: str, file: File) -> Dialect:
    for delimiter in RARE_DELIMITERS:
        dialect = _variants(delimiter, sample, text, file)[0]
        if (dialect.quote or '"' not in sample or delimiter != ALIGNED) and _splits_all(dialect, sample):
            return dialect
    file.notes.append("No delimiter splits its rows, so it is one column. `delimiter` can name one.")
    return _variants(",", sample, text, file)[0]


def _splits_all(dialect: Dialect, sample: str) -> bool:
    """A rare delimiter must split every row alike, and in three, since two words may be a name."""
    whole = sample if len(sample) < SAMPLE_CHARACTERS else sample[: sample.rfind("\n")]
    rows = [cells or [""] for *_, cells in islice(dialect.rows(whole), SAMPLE_ROWS)]
    rows = [cells for cells in rows if not is_comment(cells)]
    if len(rows) < 2 or len(set(map(len, rows))) > 1:
        return False
    is_pair = dialect.delimiter == ALIGNED or all(shape(cell) == "address" for cell in rows[-1])
    return len(rows[0]) + is_pair > 2


def _variants(delimiter: str, sample: str, text: str, file: File) -> list[Dialect]:
    """The ways of quoting that the text gives reason to try, likeliest first."""
    if len(delimiter) > 1:
        return [Dialect(delimiter, quote="")]
    mark = re.escape(delimiter)
    usual = Dialect(
        delimiter, padded=delimiter == " " or (delimiter != "\t" and _is_padded(sample, delimiter))
    )
    variants = [usual]
    if f'{delimiter} "' in sample:
        variants.append(replace(usual, padded=True))
    if '\\"' in sample:
        variants.append(replace(usual, escape="\\"))
    if f"'{delimiter}'" in sample and not re.search(rf'(?:^|{mark})"', sample, re.MULTILINE):
        variants.insert(0, replace(usual, quote="'"))
    if delimiter == "\t" and '"' in text and _quotes_are_text(text):
        variants.insert(0, replace(usual, quote=""))
    given = {
        name: value for name in ("quote", "escape") if (value := getattr(file.options, name)) is not None
    }
    return [replace(variant, **given) for variant in variants]


def _is_padded(sample: str, delimiter: str) -> bool:
    """Whether the first rows, outside their quotes, have a space after every delimiter."""
    lines = [line for line in sample.split("\n") if delimiter in line and not is_comment([line])]
    unquoted = re.sub(r'"[^"]*"', "", "\n".join(lines[:2]))
    mark = re.escape(delimiter)
    return f"{delimiter} " in unquoted and not re.search(rf"{mark}[^ \n{mark}]", unquoted)


def _quotes_are_text(text: str) -> bool:
    """Tab-separated files often quote nothing: every line has all its tabs, and some quote is unpaired."""
    opened = re.findall(r'(?:^|\t)("[^\t\n]*)', text, re.MULTILINE)
    if all(re.fullmatch(r'"(?:[^"]|"")*"', cell) for cell in opened):
        return False
    counts = {line.count("\t") for line in text.split("\n") if line and not line.startswith("#")}
    return len(counts) == 1


def _regularity(sample: str, dialect: Dialect) -> float:
    """The share of rows that have the usual width, from the first that has more than one cell."""
    rows = [cells for *_, cells in islice(dialect.rows(sample), SAMPLE_ROWS)]
    widths = [len(cells) if cells else 0 for cells in rows if not (cells and is_comment(cells))]
    split = [width for width in widths or [len(cells or ()) for cells in rows] if width > 1]
    if not split:
        return 0
    count = Counter(split).most_common(1)[0][1]
    # A column of text in which some cells happen to hold the delimiter is not a table.
    return count / len(rows) if len(split) * 2 > len(widths) - (widths or split).index(split[0]) else 0
