"""What a database says of its tables, and which of them are read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import polars as pl

from kgweld.formats.files import File

# A longer blob is a picture or a document, which can only be told apart from another: its hash does that.
MAX_BLOB_BYTES = 1024
DEFAULT_SCHEMA = "public"
MOST_LISTED = 30


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    target: str
    target_columns: tuple[str, ...]


@dataclass
class Table:
    """`columns` maps each name to the SQL that gives it as text: for `arrays`, a JSON list of texts.

    `is_plain` is false for a view, a partition or a virtual table, whose rows are mostly another table's.
    """

    name: str
    sql: str
    is_plain: bool
    columns: dict[str, str] = field(default_factory=dict)
    arrays: list[str] = field(default_factory=list)
    key: tuple[str, ...] = ()
    unique: list[tuple[str, ...]] = field(default_factory=list)
    foreign_keys: list[ForeignKey] = field(default_factory=list)

    @property
    def query(self) -> str:
        return f"SELECT {', '.join(self.columns.values())} FROM {self.sql}"

    @property
    def is_join(self) -> bool:
        """Whether a row is nothing but a pair. Rows may be numbered if no pair can repeat."""
        linked = {column for key in self.foreign_keys for column in key.columns}
        counter = self.key if len(self.key) == 1 and linked in map(set, self.unique) else ()
        ends = [set(key.columns) for key in self.foreign_keys]
        return len(ends) == 2 and linked not in ends and set(self.columns) <= {*linked, *counter}


# Gives a table's rows: a column of text for each of its columns, by position.
Fetch = Callable[[Table], pl.DataFrame]


def quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def chosen(tables: Sequence[Table], file: File) -> list[Table]:
    """The tables that the options name or match, else all plain ones, in order of name."""
    wanted: dict[str, Table] = {}
    for pattern in file.options.tables or ("*",):
        found = _matching(pattern, tables)
        if not found and file.options.tables:
            names = sorted(table.name for table in tables)
            listed = ", ".join(names[:MOST_LISTED]) + " and more" * (len(names) > MOST_LISTED)
            raise file.error(f'there is no table "{pattern}".', f"Choose among: {listed or 'none'}.")
        wanted |= {table.name: table for table in found}
    return [wanted[name] for name in sorted(wanted)]


def _matching(pattern: str, tables: Sequence[Table]) -> list[Table]:
    """Only its whole name chooses what is not a plain table. Letter case counts where it has to."""
    if exact := [table for table in tables if table.name == pattern]:
        return exact
    pattern = pattern.lower()
    names = [(table, name.lower()) for table in tables for name in _spellings(table)]
    return [
        table for table, name in names if name == pattern or (table.is_plain and fnmatchcase(name, pattern))
    ]


def _spellings(table: Table) -> tuple[str, ...]:
    return (table.name,) if "." in table.name else (table.name, f"{DEFAULT_SCHEMA}.{table.name}")
