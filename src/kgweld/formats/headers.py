"""Find the table in a grid of cells: what is above it, whether it has a header, and its columns' names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from kgweld.formats.files import File
from kgweld.formats.tables import NULL

Row = tuple[int, list[str]]

SAMPLE_ROWS = 300
# A column has a shape if this share of its cells do.
TYPICAL = 0.8
_NUMBER = re.compile(r"[-+−(]?[$€£]? ?[\d.,]*\d[\d.,:/\-+ TZeE'\u00a0\u202f]*[%)€]?")
_ADDRESS = re.compile(r"<?[a-z][a-z0-9+.\-]*://\S+|\S+@\S+\.\S+")
_YEAR = re.compile(r"(?:19|20)\d\d")


@dataclass(frozen=True)
class Layout:
    """Where the data starts, and a name for each of its fields."""

    names: list[str]
    first_line: int


def find_layout(rows: Sequence[Row], file: File) -> Layout:
    """Lay out a table from its first rows, each with its line. Rows with no text are left out."""
    if not rows:
        raise file.error("is empty.", "Give a file that has rows, or leave this one out.")
    given = file.options.header
    start = _line_index(rows, int(given), file) if given else _table_start(rows)
    if given is None:
        start, has_header = _find_header(rows, start, file)
    else:
        has_header = bool(given)
    line, cells = rows[start]
    if start:
        file.notes.append(
            f"Lines {rows[0][0]} to {rows[start - 1][0]} stand above the table and are not data."
        )
    file.infer(header=line if has_header else 0)
    names = [cells[0].removeprefix("#") or cells[0], *cells[1:]] if has_header else [""] * len(cells)
    if file.options.columns:
        if len(file.options.columns) != len(names):
            raise file.error(
                f"`columns` has {len(file.options.columns)} names for {len(names)} fields.",
                "Name each field.",
                line,
            )
        names = list(file.options.columns)
    return Layout(distinct_names(names), line + has_header)


def distinct_names(names: Sequence[str]) -> list[str]:
    """Names without spare space; an unnamed column gets its position, and a repeated name a number."""
    cleaned = [" ".join(name.split()) or f"column{index}" for index, name in enumerate(names, 1)]
    taken, seen, result = set(cleaned), Counter[str](), []
    for name in cleaned:
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}_{seen[name]}" in taken:
                seen[name] += 1
            name = f"{name}_{seen[name]}"
            taken.add(name)
        result.append(name)
    return result


def _line_index(rows: Sequence[Row], line: int, file: File) -> int:
    lines = [number for number, _ in rows]
    if line not in lines:
        raise file.error(
            "no header starts here.", "Set `header` to the header's line, or to 0 for none.", line
        )
    return lines.index(line)


def filled_count(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def is_comment(cells: Sequence[str]) -> bool:
    return cells[0].lstrip().startswith(("#", "//", "%"))


def _table_start(rows: Sequence[Row]) -> int:
    """The first row that is neither a title nor a comment."""
    body = [cells for _, cells in rows if not is_comment(cells)] or [cells for _, cells in rows]
    width = Counter(len(cells) for cells in reversed(body)).most_common(1)[0][0]
    counts = sorted(filled_count(cells) for cells in body if len(cells) == width)
    usual = counts[len(counts) // 2]
    comments_are_data = is_comment(rows[-1][1]) and len(body) * 2 <= len(rows) or len(body) == len(rows)
    for index, (_, cells) in enumerate(rows):
        count = filled_count(cells)
        following = rows[index + 1][1] if index + 1 < len(rows) else cells
        if is_comment(cells) and not comments_are_data:
            if len(cells) == width and count >= max(usual, 2) and not is_comment(following):
                return index if _evidence(cells, [row for _, row in rows[index + 1 :]])[1] >= 0 else index + 1
        elif count >= min(usual, 2) and count * 2 > usual or _heads(cells, rows[index + 1 :], width):
            return index
    return 0


def _heads(cells: Sequence[str], below: Sequence[Row], width: int) -> bool:
    """Whether a sparse row belongs to the table all the same: it has numbers where the rows below do."""
    return len(cells) == width and filled_count(cells) > 2


def _find_header(rows: Sequence[Row], start: int, file: File) -> tuple[int, bool]:
    line, first = rows[start]
    body = [cells for _, cells in rows[start + 1 :] if len(cells) == len(first)]
    for_header, for_data = _evidence(first, body)
    if for_data > for_header:
        file.notes.append(
            f"Line {line} reads as data, so the columns have no names. `header = {line}` makes it the header."
        )
        return start, False
    if not for_header:
        file.notes.append(
            f"Line {line} was taken as the header, but could be data. `header = 0` makes it data."
        )
    return start, True


def _shape(cell: str) -> str:
    if _NUMBER.fullmatch(cell):
        return "number"
    if _ADDRESS.fullmatch(cell):
        return "address"
    return "code" if re.fullmatch(r"\S*\d\S*", cell) else "text"


def _evidence(first: Sequence[str], body: Sequence[Sequence[str]]) -> tuple[float, float]:
    """How many columns say that `first` names them, and how many that it is one of their values."""
    for_header = for_data = 0.0
    years = [int(cell) for cell in first if _YEAR.fullmatch(cell.strip())]
    has_year_columns = len(years) > 1 and len({b - a for a, b in pairwise(years)} - {0}) == 1
    for index, cell in enumerate(map(str.strip, first)):
        values = [text for row in body if index < len(row) and (text := row[index].strip()) not in ("", NULL)]
        if not cell or not values:
            continue
        shape, count = Counter(map(_shape, values)).most_common(1)[0]
        own = _shape(cell)
        if cell == NULL:
            for_data += 1
        elif has_year_columns and _YEAR.fullmatch(cell) and not any(map(_YEAR.fullmatch, values[:5])):
            for_header += 1
        elif cell.lower() in ("id", "~id"):
            for_header += 2
        elif own == shape != "text":
            for_data += 1 if own != "code" or _pattern(cell) in map(_pattern, values) else 0
        elif shape != "text" and count >= TYPICAL * len(values):
            for_header += 1
        elif cell in values:
            for_data += 0.75
        elif cell.islower() and not any(map(str.islower, values)):
            for_header += 0.5
    return for_header, for_data


def _pattern(code: str) -> str:
    return re.sub(r"\d+", "9", code)
