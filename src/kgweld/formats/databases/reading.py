"""A database's tables as cells, with its keys as ids and its foreign keys as references."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from kgweld.errors import EmptySourceError
from kgweld.extras import require
from kgweld.formats.databases import sqlite
from kgweld.formats.databases.address import Address
from kgweld.formats.databases.catalogue import Fetch, ForeignKey, Table
from kgweld.formats.files import File
from kgweld.formats.options import ReadOptions
from kgweld.formats.tables import frames
from kgweld.formats.tables.headers import distinct_names
from kgweld.formats.tables.shapes import JOINER, LINE, Cells, Declared, Reference, to_cells
from kgweld.graph.model import row_number


@dataclass(frozen=True)
class _Read:
    """A table with its rows. `headers` maps the database's names for the columns to those of `rows`."""

    table: Table
    rows: pl.DataFrame
    headers: dict[str, str]

    def named(self, columns: Sequence[str]) -> tuple[str, ...]:
        return tuple(self.headers[column] for column in columns)


def database_tables(
    file: File, options: Mapping[str, ReadOptions], server: Address | None = None
) -> list[Cells]:
    """The tables of a SQLite `file`, or of a `server` that it stands for. `options` may hold each one's."""
    with _snapshot(file, server) as (tables, fetch):
        read = {table.name: _in_order(table, fetch(table)) for table in tables}
    if not read:
        raise EmptySourceError(
            "has no table.",
            file=str(server or file.label),
            remedy="To read a view, name it in `tables`.",
        )
    if len(read) == 1:
        file.infer(tables=tuple(read))
    targets = {key.target for table in tables for key in table.foreign_keys}
    files = {name: _file_of(one, file, options) for name, one in read.items()}
    joins = {
        t.name for t in tables if t.is_join and t.name not in targets and files[t.name].options.key is None
    }
    return [
        _cells(
            one,
            files[name],
            Declared(
                key=one.named(one.table.key),
                references=_references(one, read, files),
                is_target=name in targets,
                is_join=name in joins,
                has_all_links=bool(targets),
                has_class=len(read) - len(joins) > 1,
            ),
            _entity(one.table, read, files),
        )
        for name, one in read.items()
    ]


def keep_databases_apart(tables: Sequence[Cells], folder: Path) -> None:
    """Customer 17 of one database in a folder is not customer 17 of another, unless `entity` says so."""
    if len({table.file.path for table in tables if table.declared}) < 2:
        return
    given = {table.file.options.entity for table in tables}
    for table in tables:
        if table.declared and table.entity and table.entity not in given:
            table.entity = f"{table.file.path.relative_to(folder).as_posix()}/{table.entity}"


def _snapshot(file: File, server: Address | None) -> AbstractContextManager[tuple[list[Table], Fetch]]:
    if server is None:
        return sqlite.snapshot(file)
    require("postgres", "A PostgreSQL source")
    from kgweld.formats.databases import postgresql

    return postgresql.snapshot(server, replace(file, label=str(server)))


def _in_order(table: Table, rows: pl.DataFrame) -> _Read:
    """A database keeps rows in no order, so they are given one."""
    headers = dict(zip(table.columns, distinct_names(list(table.columns)), strict=True))
    rows.columns = list(headers.values())
    places = [list(headers).index(column) for column in table.key or headers]
    return _Read(table, rows.sort(pl.nth(places)), headers)


def _file_of(read: _Read, whole: File, options: Mapping[str, ReadOptions]) -> File:
    """A table's account. Its hash is of what it holds, since a file's bytes say too much and too little."""
    table = read.table
    label = f"{whole.label}#{table.name.replace('/', '%2F')}"
    declared = (table.key, table.arrays, sorted(map(repr, table.foreign_keys)), table.is_join)
    digest = hashlib.sha256(f"{declared}{frames.digest(read.rows)}".encode()).hexdigest()
    own = whole.options.overridden_by(options.get(label))
    return replace(whole, options=own, label=label, digest=digest, notes=[], skipped=[])


def _entity(table: Table, read: Mapping[str, _Read], files: Mapping[str, File]) -> str | None:
    """A table whose key is another's says more about the same things. Without any key, that is inferred."""
    seen = {table.name}
    while not files[table.name].options.entity:
        parents = (read[key.target].table for key in table.foreign_keys if key.columns == table.key)
        same = [p for p in parents if ForeignKey(table.key, p.name, p.key) in table.foreign_keys]
        if not same or (parent := min(same, key=lambda parent: parent.name)).name in seen:
            return table.name if table.key or table.foreign_keys else None
        table = parent
        seen.add(table.name)
    return files[table.name].options.entity


def _references(own: _Read, read: Mapping[str, _Read], files: Mapping[str, File]) -> list[Reference]:
    """In the order of their columns."""
    order = list(own.headers)
    keys = sorted(set(own.table.foreign_keys), key=lambda k: ([*map(order.index, k.columns)], repr(k)))
    references = []
    for key in keys:
        columns, target = own.named(key.columns), read[key.target]
        starts = _keyed(own.rows, columns, "row")
        ends = _keyed(target.rows, target.named(key.target_columns), "target")
        on = starts.columns[1:]
        rows = starts.join(ends, on=on).select("row", "target")
        if dangling := starts.join(rows, on="row", how="anti").filter(pl.nth(1) != "").height:
            files[own.table.name].notes.append(
                f'{dangling:,} of the values of "{JOINER.join(columns)}" are in no row of "{key.target}", '
                "and stay text."
            )
        references.append(Reference(columns, files[key.target], rows))
    return references


def _keyed(rows: pl.DataFrame, columns: tuple[str, ...], number: str) -> pl.DataFrame:
    parts = [rows[column].alias(str(place)) for place, column in enumerate(columns)]
    return pl.DataFrame(parts).select(row_number().alias(number), pl.all()).drop_nulls()


def _cells(read: _Read, file: File, declared: Declared, entity: str | None) -> Cells:
    lists = [read.rows[name].str.json_decode(pl.List(pl.String)) for name in read.named(read.table.arrays)]
    table = to_cells(read.rows.with_columns(*lists, pl.lit(None).alias(LINE)), file)
    cells = table.cells
    if declared.is_join:
        # A row that joins two records is a statement. One that does not stays a record, so nothing is lost.
        left, right = (reference.rows for reference in declared.references)
        cells = cells.join(left.join(right, on="row"), on="row", how="anti")
    return replace(table, name=read.table.name, cells=cells, entity=entity, declared=declared)
