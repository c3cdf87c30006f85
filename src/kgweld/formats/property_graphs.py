"""Nodes-and-edges tables: the headers of Neo4j and Gremlin, and plain edge lists."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from kgweld.formats.delimited import read_delimited
from kgweld.formats.files import File
from kgweld.formats.headers import distinct_names
from kgweld.formats.tables import LINE, Cells

_TYPES = "string|char|bool(?:ean)?|byte|short|int|long|float|double|point|duration|(?:local)?(?:date|time)+"
_TYPED = re.compile(rf"(.+):(?:{_TYPES}|ignore)(?:\{{.*\}}|\((?:single|set)\))*(\[\])?", re.IGNORECASE)
_ROLE = re.compile(r"(.*):(ID|START_ID|END_ID|LABEL|TYPE)(?:\((.*?)\))?(?:\{.*\})?")
_FIXED_ROLES = {
    **{"~id": "ID", "~from": "START_ID", "~to": "END_ID", "~label": "LABEL"},
    **{"_start": "START_ID", "_end": "END_ID", "_labels": "LABEL"},
}
_PLAIN_ENDS = (
    ("source", "target"),
    ("subject", "object"),
    ("head", "tail"),
    ("from", "to"),
    ("src", "dst"),
    ("start", "end"),
    ("source_id", "target_id"),
    ("from_id", "to_id"),
)
_PLAIN_LABELS = ("label", "relation", "relationship", "predicate", "type")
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
    plain = [found for table in nodes if (found := plain_edges(table, nodes))]
    return [table for table in nodes if all(table is not e.table for e in plain)], edges + plain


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
    """Columns such as `source` and `target` are an edge's ends only if they hold another table's ids."""
    if (declared := table.declared) and (len(declared.key) == 1 or declared.is_target or declared.is_join):
        return None
    for names in _PLAIN_ENDS:
        start, end = (table.named(name) for name in names)
        if (
            not (start and end)
            or table.nested
            or table.file.options.key
            or table.file.options.format == "triples"
        ):
            continue
        others = [t for t in tables if t is not table and not all(map(t.named, names))]
        ids = [
            t.column(t.key or t.file.options.key or t.named("id") or t.columns[0])["value"] for t in others
        ]
        ends = pl.concat([table.column(start)["value"], table.column(end)["value"]])
        if ids and len(ends) and ends.is_in(pl.concat(ids).implode()).sum() >= MIN_KNOWN_ENDS * len(ends):
            return Edges(table, start, end, table.named(*_PLAIN_LABELS), table.named("id"))
    return None
