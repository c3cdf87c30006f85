"""Whether a row of cells names the columns under it, or is one of their rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from kgweld.formats.tables.shapes import NULL

# A column has a shape if this share of its cells do.
TYPICAL = 0.8
# Words that name a column far more often than they fill one.
HEADER_WORDS = re.compile(
    r"[~:@_]?(?:id|key|name|label|title|type|code|value|date|country|city|from|to|left|right|source|target|entity"
    r"|subject|predicate|object|head|relation|tail|\w+_id|\S*:(?:start_|end_)?id(?:\(\w+\))?)"
)
_NUMBER = re.compile(r"[-+−(]?[$€£]? ?[.,]?\d[\d.,:/\-+ TZeE'\u00a0\u202f]*[%)€]?")
_ADDRESS = re.compile(r"<?[a-z][a-z0-9+.\-]*://.+|[^\s@]+@\S+", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE = re.compile(r"(?:19|20)\d\d[-/]\d\d(?:[-/]\d\d)?|\d\d?([./-])\d\d?\1(?:\d\d){1,2}")
_SENTENCE = re.compile(r"(?:\S+ ){4,}\S+\.")


def votes(first: Sequence[str], body: Sequence[Sequence[str]]) -> tuple[float, float]:
    """How many columns say that `first` names them, and how many that it is one of their values."""
    body = [row for row in body if row != first]
    cells = [cell.strip() for cell in first]
    columns = [
        [text for row in body if index < len(row) and (text := row[index].strip()) not in ("", NULL)]
        for index in range(len(cells))
    ]
    periods = _periods(cells, columns)
    cast = [
        1 if index in periods else _vote(cell, columns[index]) for index, cell in enumerate(cells) if cell
    ]
    return sum(vote for vote in cast if vote > 0), -sum(vote for vote in cast if vote < 0)


def is_clear_header(first: Sequence[str], body: Sequence[Sequence[str]], least: float = 1) -> bool:
    for_header, for_data = votes(first, body)
    return for_header >= least and not for_data


def shape(cell: str) -> str:
    if _NUMBER.fullmatch(cell):
        return "number"
    if _ADDRESS.fullmatch(cell):
        return "address"
    return "code" if " " not in cell and re.search(r"\d", cell) else "text"


def _periods(cells: Sequence[str], columns: Sequence[Sequence[str]]) -> list[int]:
    """The places of the years or dates that head the columns of a time series."""
    years = [int(cell) for cell in cells if _YEAR.fullmatch(cell)]
    # Years at even steps may head columns that hold some years too.
    rule = all if len({b - a for a, b in pairwise(years)}) == 1 and years[0] != years[1] else any
    found = [
        index
        for index, (cell, values) in enumerate(zip(cells, columns, strict=True))
        for period, holds in ((_YEAR, rule), (_DATE, any))
        if period.fullmatch(cell) and values and not holds(map(period.fullmatch, values))
    ]
    return found if len(found) > 1 else []


def _vote(cell: str, values: Sequence[str]) -> float:
    """Above zero if the cell names these values, below if it is one of them."""
    own = shape(cell)
    if cell == NULL or (own in ("number", "address") and not values):
        return -1
    if cell in values:
        return -1 if own != "text" else -0.75
    if HEADER_WORDS.fullmatch(cell.lower()):
        return 2
    if not values:
        return 0
    if _SENTENCE.fullmatch(cell) and sum(value.endswith(".") for value in values) >= TYPICAL * len(values):
        return -0.75
    usual, count = Counter(map(shape, values)).most_common(1)[0]
    if own == usual != "text":
        return -1 if own != "code" or _pattern(cell) in map(_pattern, values) else 0
    if usual != "text" and count >= TYPICAL * len(values):
        return 1
    return 0.5 if cell.islower() and not any(map(str.islower, values)) else 0


def _pattern(code: str) -> str:
    return re.sub(r"[^\W_]*\d[^\W_]*(?<=\w{4})|\d+", "9", code)
