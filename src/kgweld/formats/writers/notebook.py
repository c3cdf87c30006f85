"""How a result shows in a notebook: its summary, and the first rows of its tables."""

from html import escape
from typing import ClassVar

import polars as pl

MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 8, 12, 300

# No colour is set, so that the notebook's own light or dark theme applies.
_STYLE = """<style>
.kgweld p { white-space: pre-wrap; margin: .2em 0 .6em }
.kgweld summary { cursor: pointer; margin: .3em 0 }
.kgweld small, .kgweld .more { opacity: .65 }
.kgweld details > div { overflow-x: auto }
.kgweld table { border-collapse: collapse; table-layout: auto; margin: .2em 0 .8em;
  color: inherit; font-size: .9em }
.kgweld table th, .kgweld table td { padding: .25em .7em; text-align: left; white-space: nowrap;
  max-width: 20em; overflow: hidden; text-overflow: ellipsis }
.kgweld table th { border-bottom: 1px solid }
.kgweld table .number { text-align: right; font-variant-numeric: tabular-nums }
</style>"""


class Shown:
    """A base for results. `_shown` names the attributes that hold their main tables."""

    _shown: ClassVar[tuple[str, ...]] = ()

    def summary(self) -> str:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        starts = {name: start for name in self._shown if (start := self._start_of(name))[1]}
        tables = (
            _folded(name, *start, is_open=not place) for place, (name, start) in enumerate(starts.items())
        )
        return f'<div class="kgweld">{_STYLE}<p>{escape(self.summary())}</p>{"".join(tables)}</div>'

    def _start_of(self, name: str) -> tuple[pl.DataFrame, int]:
        """A table's first rows, and how many it has."""
        table = getattr(self, name)
        return (pl.DataFrame(), 0) if table is None else (table.head(MOST_ROWS), table.height)


def _folded(name: str, start: pl.DataFrame, height: int, *, is_open: bool) -> str:
    shown = start[:MOST_ROWS, :MOST_COLUMNS]
    marks = [' class="number"' if dtype.is_numeric() else "" for dtype in shown.dtypes]

    def row(tag: str, cells: tuple[object, ...], more: str) -> str:
        spelled = (_cell(tag, mark, cell) for mark, cell in zip(marks, cells, strict=True))
        rest = f'<{tag} class="more">{more}</{tag}>' if start.width > shown.width else ""
        return f"<tr>{''.join(spelled)}{rest}</tr>"

    header = row("th", tuple(shown.columns), f"{start.width - shown.width:,} more")
    body = "".join(row("td", cells, "…") for cells in shown.rows())
    size = (
        f"first {shown.height} of {height:,} rows"
        if height > shown.height
        else f"{height} row{'s' * (height > 1)}"
    )
    return (
        f"<details{' open' * is_open}><summary><code>.{name}</code> <small>{size}</small></summary>"
        f"<div><table><thead>{header}</thead><tbody>{body}</tbody></table></div></details>"
    )


def _cell(tag: str, mark: str, cell: object) -> str:
    text = "" if cell is None else str(round(cell, 4) if isinstance(cell, float) else cell)
    text = escape(text[:MOST_CHARACTERS])
    # A notebook would set the text between two dollar signs as mathematics, unless an element parts them.
    return f'<{tag}{mark} dir="auto" title="{text}">{text.replace("$", "<span>$</span>")}</{tag}>'
