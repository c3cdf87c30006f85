"""Find the table in a grid of cells: what is above it, whether it has a header, and its columns' names."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

from kgweld.formats.files import File
from kgweld.formats.tables.header_votes import is_clear_header, shape, votes

Row = tuple[int, list[str]]

SAMPLE_ROWS = 300
READS_AS_DATA = "reads as data, not as a header"
# How far below the first likely row a fuller header is looked for.
MAX_TITLE_ROWS = 20
# The votes that a row needs to push aside a first row as full as itself.
CLEAR_HEADER = 2
# A header and so many rows under it are a table, wherever they stand.
MIN_TABLE_ROWS = 2
ONE_TABLE = "Save each table as a file or sheet of its own"
_COMMENT = re.compile(r"\s*(?:#|//|%(?:[%\s]|$))")
# A byte-order mark, also one that was read as Windows text and saved again, and other marks of no width.
_UNSEEN = re.compile("^ï»¿|[\ufeff\u200b\u200e\u200f]")


@dataclass(frozen=True)
class Layout:
    """Where the data starts, a name for each of its fields, and the header's own cells if there is one."""

    names: list[str]
    first_line: int
    header: list[str]


def find_layout(rows: Sequence[Row], file: File, *, headed: bool = True) -> Layout:
    """Lay out a table from its first rows that have text. `headed` decides where the cells do not."""
    if not (rows := [row for row in rows if not is_ruler(row[1])]):
        raise file.error("is empty.", "Give a file that has rows, or leave this one out.")
    given = file.options.header
    start = _line_index(rows, int(given), file) if given else _table_start(rows)
    has_header = _is_header(rows, start, file, headed) if given is None else bool(given)
    line, cells = rows[start]
    if given is None:
        _refuse_table_above(rows[:start], line, file)
    file.infer(header=line if has_header else 0)
    top, last, header = _whole_header(rows, start) if has_header else (start, line - 1, [])
    if not all(is_comment(above) for _, above in rows[:top]):
        file.notes.append(f"What stands above line {rows[top][0]} was taken as a title, not as data.")
    if has_header and last > rows[top][0]:
        file.notes.append(f"Lines {rows[top][0]} and {last} were joined as the header.")
    names = [_uncommented(header[0]), *header[1:]] if has_header else [""] * len(cells)
    if file.options.columns:
        if len(file.options.columns) != len(names):
            problem = f"`columns` has {len(file.options.columns)} names for {len(names)} fields."
            raise file.error(problem, "Name each field.", line)
        names = list(file.options.columns)
    return Layout(distinct_names(names), last + 1, header)


def distinct_names(names: Sequence[str]) -> list[str]:
    """Names without spare space; an unnamed column gets its position, and a repeated name a number."""
    cleaned = [" ".join(_UNSEEN.sub("", name).split()) or f"column{n}" for n, name in enumerate(names, 1)]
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
    return bool(_COMMENT.match(cells[0])) or is_ruler(cells)


def is_ruler(cells: Sequence[str]) -> bool:
    """A line such as Markdown and the shells of databases draw under a header."""
    text = "".join(cells)
    return not text.strip(" \t:+|=-") and ("--" in text or "==" in text)


def _uncommented(name: str) -> str:
    return name if name.startswith("# of ") else name.removeprefix("#").strip() or name


def _whole_header(rows: Sequence[Row], start: int) -> tuple[int, int, list[str]]:
    """The index of the header's first row, its last line, and its cells. It may take two rows."""
    for top in range(max(start - 1, 0), min(start + 1, len(rows) - 2)):
        (line, upper), (last, lower) = rows[top : top + 2]
        if last != line + 1 or len(upper) != len(lower) or not 1 < filled_count(upper) < len(upper):
            continue
        # A group's name stands over its first column only.
        groups: Iterable[str] = accumulate(map(str.strip, upper), lambda group, cell: cell or group)
        both = [" ".join(dict.fromkeys(pair)) for pair in zip(groups, map(str.strip, lower), strict=True)]
        named = [cell.strip() for cell in lower if cell.strip()]
        parts_namesakes = top < start and len(set(named)) < len(named) and len(set(both)) == len(both)
        body = [cells for _, cells in rows[top + 2 :]]
        if parts_namesakes or _completes(upper, lower, body) or _groups(upper, lower, body):
            return top, last, both
    return start, rows[start][0], rows[start][1]


def _completes(upper: list[str], lower: list[str], body: Sequence[list[str]]) -> bool:
    """Whether the lower row has no name of its own, as all others have, and fills the gaps in the upper."""
    names = [cell.strip() for cell in upper if cell.strip()]
    gaps = [below.strip() for cell, below in zip(upper, lower, strict=True) if not cell.strip()]
    return (
        lower[0].strip() in ("", upper[0].strip())
        and all([upper[0].strip(), *gaps, *(row[0].strip() for row in body)])
        and (all(shape(name) == "text" for name in names) or not votes(upper, body)[1])
        and is_clear_header(["", *lower[1:]], body)
    )


def _groups(upper: list[str], lower: list[str], body: Sequence[list[str]]) -> bool:
    """Whether the upper row leaves the first column and others to a lower one that names them all."""
    for_header, for_data = votes(lower, body)
    has_gaps = not upper[0].strip() and filled_count(upper) < len(upper) - 1
    return has_gaps and filled_count(lower) == len(lower) and for_header >= for_data + CLEAR_HEADER


def _refuse_table_above(rows: Sequence[Row], line: int, file: File) -> None:
    """Pairs such as "Author, Jo" describe the export. A table above the header would be lost."""
    for width, block in groupby(rows, lambda row: 0 if is_comment(row[1]) else filled_count(row[1])):
        (first, header), *under = block
        body = [cells for _, cells in under]
        has_ids = all(shape(cells[0].strip()) != "text" for cells in body)
        if len(body) >= MIN_TABLE_ROWS and width + has_ids > 2 and is_clear_header(header, body):
            raise file.error(
                f"a second table starts here, under the one on line {first}.",
                f"{ONE_TABLE}, or set `header = {line}` to read only this one.",
                line,
            )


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
            is_wider = len(grid[start]) * 2 <= width == len(grid[index])
            if count >= usual and (is_wider or is_clear_header(grid[index], grid[index + 1 :])):
                return index
            fullest = count
    return _after_full_title(rows, start, width)


def _after_full_title(rows: Sequence[Row], start: int, width: int) -> int:
    """A title as wide as the table is no header, and a clear header follows it at once or after a gap."""
    grid = [cells for _, cells in rows]
    for index in range(start + 1, min(start + MAX_TITLE_ROWS, len(grid) - 1)):
        is_placed = index == start + 1 or rows[index][0] > rows[index - 1][0] + 1
        is_full = len(set(grid[index])) == filled_count(grid[index]) == width > 1
        if is_placed and is_full and is_clear_header(grid[index], grid[index + 1 :], CLEAR_HEADER):
            return index if votes(grid[start], grid[start + 1 :])[0] < 1 else start
    return start


def _after_comments(grid: Sequence[list[str]], width: int) -> int:
    """Skip opening comments. The last may be the header, and a row like "#1 Hits,1999" is no comment."""
    end = next((index for index, cells in enumerate(grid) if not is_comment(cells)), len(grid) - 1)
    start = end
    while start and len(grid[start - 1]) == width and filled_count(grid[start - 1]) * 2 > max(width, 2):
        start -= 1
    if start == end:
        return end
    for_header, for_data = votes(grid[end], grid[end + 1 :])
    return end if for_header > for_data else start


def _is_header(rows: Sequence[Row], start: int, file: File, headed: bool) -> bool:
    line, first = rows[start]
    for_header, for_data = votes(first, [cells for _, cells in rows[start + 1 :]])
    if for_data > for_header or not (for_header or headed):
        file.notes.append(f"Line {line} {READS_AS_DATA}. `header = {line}` makes it one.")
        return False
    if not for_header:
        file.notes.append(
            f"Line {line} was taken as the header but could be data. `header = 0` makes it data."
        )
    return True
