"""The CSV files that `neo4j-admin database import` reads."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from kgweld.formats.tables.headers import distinct_names
from kgweld.formats.writers.pieces import ends, piece, starts, write_pieces
from kgweld.run.export.elements import DELIMITERS, Elements
from kgweld.run.export.property_graph import PropertyGraph

NODES, RELATIONSHIPS, ARGUMENTS = "nodes.csv", "relationships.csv", "import.args"
FILES = (NODES, RELATIONSHIPS, ARGUMENTS)
# Every node has this label, so that one index can cover them all.
COMMON_LABEL = "Entity"

_NODE_ROLES = {"entity": "entity:ID", "classes": ":LABEL"}
_EDGE_ROLES = {"subject": ":START_ID", "object": ":END_ID", "property": ":TYPE"}
# These mean something in a header, and have no escape there.
_SPECIAL = re.compile(r"[(){}\x00-\x1f]+")


def write_neo4j(graph: PropertyGraph, paths: Sequence[Path]) -> None:
    """Write the contents of FILES to `paths`."""
    free = (d for d in DELIMITERS if not (graph.nodes.lists_hold(d) or graph.edges.lists_hold(d)))
    delimiter = next(free, DELIMITERS[-1])
    nodes, relationships, arguments = paths
    _write(graph.nodes, _NODE_ROLES, delimiter, nodes)
    _write(graph.edges, _EDGE_ROLES, delimiter, relationships)
    options = (
        f"--nodes={COMMON_LABEL}={NODES}",
        f"--relationships={RELATIONSHIPS}",
        f"--array-delimiter={delimiter if delimiter.isprintable() else f'U+{ord(delimiter):04X}'}",
        "--multiline-fields=true",
        "--input-encoding=UTF-8",
    )
    arguments.write_bytes("".join(f"{option}\n" for option in options).encode())


def _header(elements: Elements, roles: dict[str, str]) -> str:
    names = distinct_names([_SPECIAL.sub(" ", column.name) for column in elements.columns])
    fields = (
        roles.get(column.name) or f"{name}:{column.type}{'[]' * column.many}"
        for name, column in zip(names, elements.columns, strict=True)
    )
    return ",".join(
        '"' + field.replace('"', '""') + '"' if re.search('[",]', field) else field for field in fields
    )


def _write(elements: Elements, roles: dict[str, str], delimiter: str, path: Path) -> None:
    column, value, last = pl.col("column"), pl.col("value"), len(elements.columns) - 1
    commas = pl.lit("," * last).str
    # Nothing can escape the delimiter. If the lists hold every one, the last gives way to its own picture.
    item = pl.when("many").then(value.str.replace_all(delimiter, "␟", literal=True)).otherwise(value)
    with path.open("wb") as file:
        file.write(f"{_header(elements, roles)}\n".encode())
        for cells in elements.cells():
            write_pieces(
                cells.with_columns(gap=column.diff().clip(0).fill_null(0)),
                file,
                commas.head(pl.col("gap")),
                pl.when(starts("row", "column")).then(pl.lit('"')).otherwise(pl.lit(delimiter)),
                item.str.replace_all('"', '""', literal=True),
                piece(ends("row", "column"), '"'),
                piece(ends("row"), commas.head(last - column), "\n"),
            )
