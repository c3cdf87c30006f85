"""A SQLite file, opened so that nothing can be written to it."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import groupby

import polars as pl

from kgweld.formats.databases.catalogue import MAX_BLOB_BYTES, Fetch, ForeignKey, Table, chosen, quoted
from kgweld.formats.files import File

BATCH_ROWS = 50_000
WAIT_SECONDS = 30
SMALLEST_PAGE = 512
# SQLite's own text of a float has 15 digits, which is not always that float.
_AS_TEXT = (
    "CASE typeof({0}) WHEN 'real' THEN real_text({0}) WHEN 'blob' THEN blob_text({0}) "
    "ELSE CAST({0} AS TEXT) END"
)
# The bytes of the header that say whether the file has a write-ahead log.
_JOURNAL_MODE = slice(18, 20)


@contextmanager
def snapshot(file: File) -> Iterator[tuple[list[Table], Fetch]]:
    """The chosen tables, and a way to read them, all as of one moment."""
    try:
        with closing(_connect(file)) as connection:
            connection.execute("PRAGMA trusted_schema = OFF")
            connection.create_function("real_text", 1, lambda real: repr(real).removesuffix(".0"))
            connection.create_function("blob_text", 1, _blob_text)
            if file.options.encoding:
                connection.text_factory = file.decode
            connection.execute("BEGIN")
            tables = chosen(_tables(connection), file)
            for table in tables:
                _describe(connection, table)
            for table in tables:
                table.foreign_keys = list(_foreign_keys(connection, table, tables))
            yield tables, partial(_rows, connection)
    except sqlite3.Error as error:
        if "UTF-8" in str(error):
            raise file.error("holds text that is not UTF-8.", "Set its `encoding`, such as cp1252.") from None
        raise file.error(
            f"cannot be read as SQLite: {error}.",
            "Check that it is whole, readable and not encrypted, and that no program keeps it locked.",
        ) from None


def _connect(file: File) -> sqlite3.Connection:
    if file.name != file.path.name:
        content = bytearray(file.content())
        _refuse_cut(len(content))
        content[_JOURNAL_MODE] = b"\1\1"
        connection = sqlite3.connect(":memory:", isolation_level=None)
        connection.deserialize(content)
        return connection
    path = file.path.resolve()
    _refuse_cut(path.stat().st_size)
    # Even a reader makes files beside a database that keeps a log, unless it is told that none is kept.
    is_frozen = not os.access(path.parent, os.W_OK) and _keeps_log(file)
    is_frozen = is_frozen and not path.with_name(path.name + "-wal").exists()
    uri = f"{path.as_uri()}?mode=ro{'&immutable=1' * is_frozen}"
    return sqlite3.connect(uri, uri=True, timeout=WAIT_SECONDS, isolation_level=None)


def _refuse_cut(size: int) -> None:
    """SQLite would fill a last page that is cut short with zeros, and say nothing."""
    if size % SMALLEST_PAGE:
        raise sqlite3.DatabaseError("it is cut short, or not a database")


def _keeps_log(file: File) -> bool:
    return next(file.blocks(_JOURNAL_MODE.stop), b"")[_JOURNAL_MODE] == b"\2\2"


def _blob_text(blob: bytes) -> str:
    return blob.hex() if len(blob) <= MAX_BLOB_BYTES else f"sha256:{hashlib.sha256(blob).hexdigest()}"


def _tables(connection: sqlite3.Connection) -> list[Table]:
    found = connection.execute("SELECT name, type FROM pragma_table_list WHERE name NOT GLOB 'sqlite_*'")
    return [Table(name, quoted(name), kind == "table") for name, kind in found]


def _describe(connection: sqlite3.Connection, table: Table) -> None:
    def ask(query: str, name: str = table.name) -> list[str]:
        return [answer for (answer,) in connection.execute(query, [name])]

    columns = ask("SELECT name FROM pragma_table_xinfo(?) WHERE hidden != 1 ORDER BY cid")
    table.columns = {name: _AS_TEXT.format(quoted(name)) for name in columns}
    table.key = tuple(ask("SELECT name FROM pragma_table_xinfo(?) WHERE pk ORDER BY pk"))
    indexes = ask('SELECT name FROM pragma_index_list(?) WHERE "unique" AND NOT partial')
    table.unique = [tuple(ask("SELECT name FROM pragma_index_info(?)", index)) for index in indexes]


def _foreign_keys(connection: sqlite3.Connection, table: Table, tables: list[Table]) -> Iterator[ForeignKey]:
    """A key may spell names in any letter case, leave out the target's columns, or name what is not there."""
    rows = connection.execute(
        'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq', [table.name]
    )
    for _, pairs in groupby(rows, key=lambda row: row[0]):
        _, names, columns, ends = zip(*pairs, strict=True)
        for target in (other for other in tables if other.name.lower() == names[0].lower()):
            spelled = {name.lower(): name for name in target.columns}
            found = tuple(spelled[e.lower()] for e in ends if e.lower() in spelled) if ends[0] else target.key
            if len(found) == len(columns):
                yield ForeignKey(columns, target.name, found)


def _rows(connection: sqlite3.Connection, table: Table) -> pl.DataFrame:
    cursor = connection.execute(table.query)
    schema = pl.Schema({str(place): pl.String for place in range(len(table.columns))})
    batches = iter(partial(cursor.fetchmany, BATCH_ROWS), [])
    return pl.concat([schema.to_frame(), *(pl.DataFrame(rows, schema, orient="row") for rows in batches)])
