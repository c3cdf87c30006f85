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
READS_AS_DATA = "reads as data, not as a header"
# How far below the first likely row a fuller header is looked for.
MAX_TITLE_ROWS = 20
# A column has a shape if this share of its cells do.
TYPICAL = 0.8
# The votes that a row needs to push aside a first row as full as itself.
CLEAR_HEADER = 2
# Words that name a column far more often than they fill one.
HEADER_WORDS = re.compile(
    r"[~:@_]?(?:id|key|name|label|title|type|code|value|date|country|city|from|to|left|right|source|target|entity"
    r"|subject|predicate|object|head|relation|tail|\w+_id|\S*:(?:start_|end_)?id(?:\(\w+\))?)"
)
_NUMBER = re.compile(r"[-+−(]?[$€£]? ?[.,]?\d[\d.,:/\-+ TZeE'\u00a0\u202f]*[%)€]?")
_ADDRESS = re.compile(r"<?[a-z][a-z0-9+.\-]*://.+|[^\s@]+@\S+", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d")


@dataclass(frozen=True)
class Layout:
    """Where the data starts, a name for each of its fields, and the header's own cells if there is one."""

    names: list[str]
    first_line: int
    header: list[str]


def find_layout(rows: Sequence[Row], file: File, *, headed: bool = True) -> Layout:
    """Lay out a table from its first rows that have text. `headed` decides where the cells do not."""
    if not rows:
        raise file.error("is empty.", "Give a file that has rows, or leave this one out.")
    given = file.options.header
    start = _line_index(rows, int(given), file) if given else _table_start(rows)
    has_header = _is_header(rows, start, file, headed) if given is None else bool(given)
    line, cells = rows[start]
    if not all(is_comment(above) for _, above in rows[:start]):
        file.notes.append(f"What stands above line {line} was taken as a title, not as data.")
    file.infer(header=line if has_header else 0)
    header = cells if has_header else []
    names = [_uncommented(cells[0]), *cells[1:]] if has_header else [""] * len(cells)
    if file.options.columns:
        if len(file.options.columns) != len(names):
            problem = f"`columns` has {len(file.options.columns)} names for {len(names)} fields."
            raise file.error(problem, "Name each field.", line)
        names = list(file.options.columns)
    return Layout(distinct_names(names), line + has_header, header)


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


def filled_count(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def is_comment(cells: Sequence[str]) -> bool:
    return cells[0].lstrip().startswith(("#", "//"))


def _uncommented(name: str) -> str:
    return name.removeprefix("#").strip() or name


def _line_index(rows: Sequence[Row], line: int, file: File) -> int:
    lines = [number for number, _ in rows]
    if line not in lines:
        raise file.error("no header starts here.", "Set `header` to the header's line, or to 0.", line)
    return lines.index(line)


def _table_start(rows: Sequence[Row]) -> int:
    """The first row that is neither a title nor a comment."""
    grid = [cells for _, cells in rows]
    body = [cells for cells in grid if not is_comment(cells)] or grid
    width = Counter(len(c) for c in reversed([c for c in body if len(c) > 1] or body)).most_common(1)[0][0]
    counts = sorted(filled_count(cells) for cells in body if len(cells) == width)
    usual = counts[len(counts) // 2]
    start = _after_comments(grid, width)
    start = next((i for i in range(start, len(grid)) if filled_count(grid[i]) >= min(usual, 2)), start)
    # A title may have several cells, but then a header with more of them follows.
    fullest = filled_count(grid[start])
    for index in range(start + 1, min(start + MAX_TITLE_ROWS, len(grid) - 1)):
        if (count := filled_count(grid[index])) > fullest:
            for_header, for_data = _evidence(grid[index], grid[index + 1 :])
            is_wider = len(grid[start]) * 2 <= width == len(grid[index])
            if count >= usual and (is_wider or (for_header >= 1 and not for_data)):
                return index
            fullest = count
    return _after_full_title(rows, start, width)


def _after_full_title(rows: Sequence[Row], start: int, width: int) -> int:
    """A title as wide as the table is no header, and a clear header follows it at once or after a gap."""
    grid = [cells for _, cells in rows]
    for index in range(start + 1, min(start + MAX_TITLE_ROWS, len(grid) - 1)):
        is_placed = index == start + 1 or rows[index][0] > rows[index - 1][0] + 1
        if is_placed and len(set(grid[index])) == filled_count(grid[index]) == width > 1:
            for_header, for_data = _evidence(grid[index], grid[index + 1 :])
            if for_header >= CLEAR_HEADER and not for_data:
                return index if _evidence(grid[start], grid[start + 1 :])[0] < 1 else start
    return start


def _after_comments(grid: Sequence[list[str]], width: int) -> int:
    """Skip opening comments. The last may be the header, and a row like "#1 Hits,1999" is no comment."""
    end = next((index for index, cells in enumerate(grid) if not is_comment(cells)), len(grid) - 1)
    start = end
    while start and len(grid[start - 1]) == width and filled_count(grid[start - 1]) * 2 > max(width, 2):
        start -= 1
    if start == end:
        return end
    for_header, for_data = _evidence(grid[end], grid[end + 1 :])
    return end if for_header > for_data else start


def _is_header(rows: Sequence[Row], start: int, file: File, headed: bool) -> bool:
    line, first = rows[start]
    for_header, for_data = _evidence(first, [cells for _, cells in rows[start + 1 :]])
    if for_data > for_header or not (for_header or headed):
        file.notes.append(f"Line {line} {READS_AS_DATA}. `header = {line}` makes it one.")
        return False
    if not for_header:
        file.notes.append(
            f"Line {line} was taken as the header but could be data. `header = 0` makes it data."
        )
    return True


def _shape(cell: str) -> str:
    if _NUMBER.fullmatch(cell):
        return "number"
    if _ADDRESS.fullmatch(cell):
        return "address"
    return "code" if " " not in cell and re.search(r"\d", cell) else "text"


def _evidence(first: Sequence[str], body: Sequence[Sequence[str]]) -> tuple[float, float]:
    """How many columns say that `first` names them, and how many that it is one of their values."""
    body = [row for row in body if row != first]
    years = [int(cell) for cell in first if _YEAR.fullmatch(cell.strip())]
    has_year_columns = len(years) > 1 and len({b - a for a, b in pairwise(years)}) == 1
    votes = []
    for index, cell in enumerate(map(str.strip, first)):
        values = [text for row in body if index < len(row) and (text := row[index].strip()) not in ("", NULL)]
        if has_year_columns and _YEAR.fullmatch(cell) and not all(map(_YEAR.fullmatch, values)):
            votes.append(1.0)
        elif cell:
            votes.append(_vote(cell, values))
    return sum(vote for vote in votes if vote > 0), -sum(vote for vote in votes if vote < 0)


def _vote(cell: str, values: Sequence[str]) -> float:
    """Above zero if the cell names these values, below if it is one of them."""
    own = _shape(cell)
    if cell == NULL or (own in ("number", "address") and not values):
        return -1
    if cell in values:
        return -1 if own != "text" else -0.75
    if HEADER_WORDS.fullmatch(cell.lower()):
        return 2
    if not values:
        return 0
    shape, count = Counter(map(_shape, values)).most_common(1)[0]
    if own == shape != "text":
        return -1 if own != "code" or _pattern(cell) in map(_pattern, values) else 0
    if shape != "text" and count >= TYPICAL * len(values):
        return 1
    return 0.5 if cell.islower() and not any(map(str.islower, values)) else 0


def _pattern(code: str) -> str:
    return re.sub(r"[^\W_]*\d[^\W_]*(?<=\w{4})|\d+", "9", code)
