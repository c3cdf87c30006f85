"""Nodes-and-edges tables: the headers of Neo4j and Gremlin, and plain edge lists."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.lifting.edge_names import LABELS, SOURCE_ENDS, end_names, first_named
from kgweld.formats.lifting.triple_tables import is_joined
from kgweld.formats.nested.trees import ID_NAMES
from kgweld.formats.tables.delimited import read_delimited
from kgweld.formats.tables.headers import distinct_names
from kgweld.formats.tables.shapes import LINE, Cells

_TYPES = "string|char|bool(?:ean)?|byte|short|int|long|float|double|point|duration|(?:local)?(?:date|time)+"
_TYPED = re.compile(rf"(.+):(?:{_TYPES}|ignore)(?:\{{.*\}}|\((?:single|set)\))*(\[\])?", re.IGNORECASE)
_ROLE = re.compile(r"(.*):(ID|START_ID|END_ID|LABEL|TYPE)(?:\((.*?)\))?(?:\{.*\})?")
_FIXED_ROLES = {
    **{"~id": "ID", "~from": "START_ID", "~to": "END_ID", "~label": "LABEL"},
    **{"_start": "START_ID", "_end": "END_ID", "_labels": "LABEL"},
}
_NAMES = ("name", "title", "entityname", "entity", "label")
# The share of a plain edge list's ends that must be ids in another table.
MIN_KNOWN_ENDS = 0.8
# Nodes whose header names no id space are all in one.
GLOBAL_SPACE = "nodes"


@dataclass(frozen=True)
class Edges:
    """A table whose rows are edges, with the columns that say so and the id space of each end, if stated."""

    table: Cells
    start: str
    end: str
    label: str | None
    key: str | None
    start_space: str | None = None
    end_space: str | None = None


def with_header_files(files: Sequence[File]) -> list[File]:
    """Neo4j keeps the header of movies.csv or movies-part1.csv in movies-header.csv. Hand it over."""
    headers = {}
    for file in files:
        stem = re.sub(r"[-_.]?headers?[-_.]?", "", file.name.rpartition(".")[0], flags=re.IGNORECASE)
        if "header" in file.name.lower() and re.fullmatch(r".*:(?:START_)?ID\b.*\s*", file.opening()):
            headers[file] = stem, tuple(read_delimited(file).drop(LINE).columns)
    data = [file for file in files if file not in headers]
    for file in data:
        fitting = [(stem, names) for stem, names in headers.values() if file.name.startswith(stem)]
        if fitting and file.options.header is None:
            file.infer(header=0, columns=max(fitting)[1])
    return data


def split_edges(tables: Sequence[Cells]) -> tuple[list[Cells], list[Edges]]:
    """The tables whose rows are records, with plain column names, and those whose rows are edges."""
    nodes, edges = [], []
    for table in tables:
        own_nodes, own_edges = _by_header(table)
        nodes += own_nodes
        edges += own_edges
    plain = {table: found for table in nodes if (found := plain_edges(table, nodes) or _lone_edges(table))}
    return [table for table in nodes if table not in plain], [*edges, *plain.values()]


def _by_header(table: Cells) -> tuple[list[Cells], list[Edges]]:
    roles: dict[str, tuple[int, str | None]] = {}
    names, lists = [], []
    for index, header in enumerate(table.columns):
        role, typed = _ROLE.fullmatch(header), _TYPED.fullmatch(header)
        if role:
            roles[role[2]] = index, role[3]
        elif header.lower() in _FIXED_ROLES:
            roles[_FIXED_ROLES[header.lower()]] = index, None
        elif typed and typed[2]:
            lists.append(index)
        names.append(role[1] or header if role else typed[1] if typed else header)
    has_ends = {"START_ID", "END_ID"} <= roles.keys()
    if not has_ends and "ID" not in roles:
        return [table], []
    names = distinct_names(names)
    column = {role: names[index] for role, (index, _) in roles.items()}
    classes = column.get("LABEL")
    table = _renamed(table, names, [names[index] for index in lists], classes)
    key = column.get("ID") or table.named("_id", "id")
    nodes = replace(table, key=key, classes=classes, entity=roles.get("ID", (0, None))[1] or GLOBAL_SPACE)
    if not has_ends:
        return [nodes], []
    label = column.get("TYPE") or table.named("_type") or classes
    start, end = column["START_ID"], column["END_ID"]
    edges = Edges(table, start, end, label, key, roles["START_ID"][1], roles["END_ID"][1])
    # Neo4j's APOC writes nodes and edges into one file.
    is_node = ~pl.col("column").is_in([start, end]).any().over("row")
    if not (classes and label != classes and table.cells.select(is_node.any()).item()):
        return [], [edges]
    only_edges = replace(edges, table=replace(table, cells=table.cells.filter(~is_node)))
    return [replace(nodes, cells=table.cells.filter(is_node))], [only_edges]


def _renamed(table: Cells, names: list[str], lists: list[str], classes: str | None) -> Cells:
    """The table under plain names, with a cell for each item of a list and for each class."""
    column, value = pl.col("column"), pl.col("value")
    cells = table.cells.with_columns(
        column.cast(pl.String).replace(table.columns, names).cast(pl.Enum(names))
    )
    is_list, is_class = column.is_in(lists), column.is_in([classes] if classes else [])
    # APOC writes classes as ":Person:Actor".
    listed = (
        pl.when(is_class & value.str.starts_with(":")).then(value.str.replace_all(":", ";")).otherwise(value)
    )
    items = cells.filter(is_list | is_class).with_columns(value=listed.str.split(";")).explode("value")
    return replace(
        table, columns=names, cells=pl.concat([cells.filter(~is_list, ~is_class), items.filter(value != "")])
    )


def plain_edges(table: Cells, tables: Sequence[Cells]) -> Edges | None:
    """Columns such as `source` and `target` are an edge's ends if they hold another table's ids or names.

    Nodes that have no id are then keyed by their names.
    """
    for start, end in end_names(table.columns) if _may_be_edges(table) else ():
        others = [t for t in tables if t is not table and not {start, end} <= set(t.columns)]
        ends = pl.concat([table.column(start)["value"], table.column(end)["value"]])
        for column_of in (_id_column, _name_column):
            held = {t: column for t in others if (column := column_of(t))}
            known = [t.column(column)["value"] for t, column in held.items()]
            if known and ends.is_in(pl.concat(known).implode()).sum() >= max(MIN_KNOWN_ENDS * len(ends), 1):
                found = _with_ids(table, [start, end], held, ends)
                return Edges(found, start, end, first_named(table.columns, LABELS), table.named("id"))
    return None


def _lone_edges(table: Cells) -> Edges | None:
    """With no table of nodes, `source` and `target` are ends if some targets are sources too.

    Rows that have ids and no kind of link, such as payments, are things themselves.
    """
    label, key = first_named(table.columns, LABELS), table.named("id")
    if (
        not _may_be_edges(table)
        or table.file.options.key is not None
        or table.declared
        or (key and not label)
    ):
        return None
    for start, end in end_names(table.columns, SOURCE_ENDS):
        if is_joined(table, start, end):
            table.file.notes.append(
                f'Each row was read as an edge from "{start}" to "{end}". `key = ""` makes it a record.'
            )
            return Edges(table, start, end, label, key)
    return None


def _may_be_edges(table: Cells) -> bool:
    if (declared := table.declared) and (len(declared.key) == 1 or declared.is_target or declared.is_join):
        return False
    return not (table.nested or table.file.options.key or table.file.options.format == "triples")


def _stated_key(table: Cells) -> str | None:
    return table.key or table.file.options.key or table.named(*ID_NAMES)


def _id_column(table: Cells) -> str:
    return _stated_key(table) or table.columns[0]


def _name_column(table: Cells) -> str | None:
    return first_named(table.columns, _NAMES)


def _with_ids(table: Cells, names: list[str], held: dict[Cells, str], ends: pl.Series) -> Cells:
    """The edges with their nodes' ids at the ends, which are values of the `held` columns."""
    ids: list[pl.DataFrame] = []
    for nodes, column in held.items():
        values, key = nodes.column(column), _stated_key(nodes)
        if nodes.declared or key == column or not values["value"].is_in(ends.implode()).any():
            continue
        if key:
            ids.append(values.join(nodes.column(key).select("row", id="value"), on="row")["value", "id"])
        else:
            nodes.key = column
    if not ids:
        return table
    # A name that two nodes have stays a node of its own: nothing says which is meant.
    named, value = pl.concat(ids).unique().unique("value", keep="none"), pl.col("value")
    at_ends = pl.when(pl.col("column").is_in(names)).then(value.replace(named["value"], named["id"]))
    return replace(table, cells=table.cells.with_columns(value=at_ends.otherwise(value)))
