"""A PostgreSQL database, read in one transaction that cannot write."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import polars as pl
import psycopg

from kgweld.formats.databases.address import Address, malformed
from kgweld.formats.databases.catalogue import (
    DEFAULT_SCHEMA,
    MAX_BLOB_BYTES,
    Fetch,
    ForeignKey,
    Table,
    chosen,
    quoted,
)
from kgweld.formats.files import File

WAIT_SECONDS = "30"
Connection = psycopg.Connection[tuple[Any, ...]]

# A value's text must not depend on how the server or the role is set up.
_SESSION = """
SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC; SET LOCAL IntervalStyle = iso_8601;
SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex
"""
_TABLES = """
SELECT c.oid, n.nspname, c.relname, c.relkind, c.relispartition OR EXISTS (
    SELECT FROM pg_depend d WHERE d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e')
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
"""
# A domain counts as the type that it rests on.
_COLUMNS = """
SELECT a.attrelid, a.attnum, a.attname, t.typname, t.typcategory = 'A' AND t.typelem <> 0
FROM pg_attribute a JOIN pg_type own ON own.oid = a.atttypid
JOIN pg_type t ON t.oid = COALESCE(NULLIF(own.typbasetype, 0), own.oid)
WHERE a.attrelid = ANY(%s::oid[]) AND a.attnum > 0 AND NOT a.attisdropped ORDER BY 1, 2
"""
_KEYS = """
SELECT conrelid, contype, conkey, confrelid, confkey FROM pg_constraint
WHERE conrelid = ANY(%(tables)s::oid[]) AND (contype = 'p' OR confrelid = ANY(%(tables)s::oid[]))
UNION ALL SELECT indrelid, 'u', indkey::int2[], 0, NULL FROM pg_index
WHERE indrelid = ANY(%(tables)s::oid[]) AND indisunique AND indpred IS NULL AND indexprs IS NULL
"""
_AS_TEXT = {
    # These casts spell out `true`, and drop the padding of a char(n).
    "bool": "{0}::text",
    "bpchar": "{0}::text",
    "bytea": f"CASE WHEN octet_length({{0}}) <= {MAX_BLOB_BYTES} THEN encode({{0}}, 'hex') "
    "ELSE 'sha256:' || encode(sha256({0}), 'hex') END",
}
_AS_ITEMS = "to_json(CASE WHEN array_ndims({0}) > 1 THEN ARRAY[{0}::text] ELSE {0}::text[] END)"
# A vector or a position means something only whole and in order.
_KEPT_WHOLE = ("_float4", "_float8", "_numeric")
_ESCAPES = {"\\\\": "\\", "\\b": "\b", "\\f": "\f", "\\n": "\n", "\\r": "\r", "\\t": "\t", "\\v": "\v"}


@contextmanager
def snapshot(address: Address, file: File) -> Iterator[tuple[list[Table], Fetch]]:
    """The chosen tables, and a way to read them, all as of one moment."""
    if not set(address.settings) <= {option.keyword.decode() for option in psycopg.pq.Conninfo.parse(b"")}:
        raise malformed()
    remedy = "Check the address and the password, which may also be in PGPASSWORD or ~/.pgpass."
    try:
        with _connect(address) as connection:
            remedy = "Grant what is missing, or choose the tables to read by adding ?tables=A,B to the URL."
            connection.read_only, connection.isolation_level = True, psycopg.IsolationLevel.REPEATABLE_READ
            connection.execute(_SESSION)
            yield _catalogue(connection, file), partial(_rows, connection)
            return
    except psycopg.Error as error:
        problem = error.diag.message_primary or str(error).partition("\n")[0]
    # Raised out here, it keeps no tie to the driver's error, which holds the connection's password.
    raise file.error(f"cannot be read: {' '.join(problem.split()).rstrip('.')}.", remedy)


def _connect(address: Address) -> Connection:
    usual = {
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", WAIT_SECONDS),
        "application_name": "kgweld",
    }
    settings: dict[str, Any] = {**usual, **address.settings, "client_encoding": "UTF8"}
    return psycopg.connect(prepare_threshold=None, **settings)


def _catalogue(connection: Connection, file: File) -> list[Table]:
    known = {}
    for oid, schema, name, kind, is_part in connection.execute(_TABLES):
        # Without ONLY, a table would repeat the rows of those that inherit from it.
        sql = f"{'ONLY ' * (kind == 'r')}{quoted(schema)}.{quoted(name)}"
        called = name if schema == DEFAULT_SCHEMA else f"{schema}.{name}"
        known[oid] = Table(called, sql, is_plain=kind in "rp" and not is_part)
    wanted = chosen(list(known.values()), file)
    oids = [oid for oid, table in known.items() if any(table is other for other in wanted)]
    names = {}
    for oid, number, name, kind, is_array in connection.execute(_COLUMNS, [oids]):
        names[oid, number] = name
        has_items = is_array and kind not in _KEPT_WHOLE
        known[oid].columns[name] = (_AS_ITEMS if has_items else _AS_TEXT.get(kind, "{0}")).format(
            quoted(name)
        )
        known[oid].arrays += [name] * has_items
    for oid, kind, numbers, target, ends in connection.execute(_KEYS, {"tables": oids}):
        table, columns = known[oid], tuple(names[oid, number] for number in numbers)
        if kind == "p":
            table.key = columns
        elif kind == "u":
            table.unique.append(columns)
        else:
            pointed = tuple(names[target, end] for end in ends)
            table.foreign_keys.append(ForeignKey(columns, known[target].name, pointed))
    return [table for table in wanted if table.columns]


def _rows(connection: Connection, table: Table) -> pl.DataFrame:
    """COPY's text form has no quoting, and tells NULL from empty text."""
    places = [str(place) for place in range(len(table.columns))]
    text = io.BytesIO()
    text.write("\t".join([*places, "end\n"]).encode())
    # The last column keeps a row of one empty text from being a blank line.
    with connection.cursor().copy(
        f"COPY (SELECT *, 0 FROM ({table.query}) AS rows) TO STDOUT".encode()
    ) as copy:
        text.writelines(copy)
    text.seek(0)
    rows = pl.read_csv(
        text,
        separator="\t",
        quote_char=None,
        null_values="\\N",
        empty_string_is_null=False,
        infer_schema=False,
    )
    return rows.select(pl.col(places).str.replace_many(_ESCAPES))
