"""Any file or frame that is not RDF, as tables."""

import re
from pathlib import Path
from typing import Any

import polars as pl

from kgweld.errors import UsageError
from kgweld.formats.databases.address import Address, as_address
from kgweld.formats.databases.reading import database_tables
from kgweld.formats.detection import detect_format
from kgweld.formats.files import File
from kgweld.formats.nested.flattening import tables_of
from kgweld.formats.nested.graph_documents import with_plain_graph
from kgweld.formats.nested.graphml import from_graphml
from kgweld.formats.nested.json_records import read_json, read_json_lines
from kgweld.formats.nested.trees import Node
from kgweld.formats.nested.xml_records import read_xml
from kgweld.formats.nested.xml_text import root_tag
from kgweld.formats.options import ReadOptions
from kgweld.formats.sources import SourceLike, is_path, require
from kgweld.formats.tables import frames
from kgweld.formats.tables.delimited import read_delimited
from kgweld.formats.tables.excel import read_sheets
from kgweld.formats.tables.grids import table_of_grid
from kgweld.formats.tables.shapes import LINE, Cells, to_cells, to_wide

FLAT_FORMATS = ("csv", "triples")


def read_table(
    source: SourceLike, options: ReadOptions | None = None, *, headed: bool = True
) -> pl.DataFrame:
    """One table as text columns, null where a cell is empty, and the line of each row in LINE.

    `headed` says whether a first row that could be either is the header.
    """
    if address := as_address(source):
        file = File(address.path or Path(address.engine), options or ReadOptions())
        return _only_table(address_tables(address, file, {}), file)
    file = File(Path(source) if is_path(source) else Path("frame"), options or ReadOptions())
    if not is_path(source):
        table = _typed_table(source)
        return to_wide(_from_typed(table, file)[0]) if frames.is_nested(table) else table
    require(file.path)
    file.infer(format=detect_format(file))
    if file.options.format in FLAT_FORMATS:
        return read_delimited(file, headed=headed)
    return _only_table(read_tables(file, {}), file)


def _only_table(tables: list[Cells], file: File) -> pl.DataFrame:
    if not tables:
        raise file.error("has no rows.", "Give a file that has some.")
    if len(tables) > 1 and tables[0].declared:
        url = f"sqlite:///{file.path}" if file.options.format == "sqlite" else "URL"
        raise file.error(
            f"has several tables: {', '.join(table.name for table in tables)}.",
            f"Say which is meant, as in {url}?table=NAME.",
        )
    if len({table.file.label for table in tables}) > 1:
        raise file.error("has several sheets.", "Save the one that is meant as a file of its own.")
    return to_wide(tables[0])


def read_tables(file: File, options: dict[str, ReadOptions]) -> list[Cells]:
    """The tables of a file whose format is known. `options` may hold settings for its sheets."""
    match file.options.format:
        case "csv" | "triples":
            return [to_cells(read_delimited(file, headed=file.options.format == "csv"), file)]
        case "excel":
            return _from_sheets(file, options)
        case "parquet":
            return _from_typed(frames.as_text(frames.read_parquet(file)), file)
        case "json":
            return _from_json(read_json(file, file.text()), file)
        case "jsonl":
            text = file.text()
            is_array = re.match(r"\s*\[\s*\{", text)
            return _from_json(read_json(file, text) if is_array else read_json_lines(file, text), file)
        case "xml":
            is_graph = root_tag(file.opening()).startswith("<graphml")
            return tables_of(from_graphml(read_xml(file)) if is_graph else read_xml(file), file)
        case "sqlite":
            return database_tables(file, options)
    raise file.error(
        f"is {file.options.format}, where a table is needed.", "Give CSV, Excel, Parquet or JSON."
    )


def address_tables(address: Address, file: File, options: dict[str, ReadOptions]) -> list[Cells]:
    """The tables of a database that was given by its URL, which overrules the options."""
    file.infer(format=address.engine, tables=address.tables or file.options.tables)
    if address.path:
        require(address.path)
    return database_tables(file, options, None if address.path else address)


def frame_tables(frame: Any, file: File) -> list[Cells]:
    table = _typed_table(frame)
    file.digest = frames.digest(table)
    return _from_typed(table, file)


def _typed_table(frame: Any) -> pl.DataFrame:
    if not (frames.library_of(frame) & {"polars", "pandas"} and type(frame).__name__.endswith("Frame")):
        raise UsageError(
            f"A {type(frame).__name__} is not a source. Give a path, a frame or an rdflib graph."
        )
    return frames.as_text(frames.as_polars(frame))


def _from_typed(table: pl.DataFrame, file: File) -> list[Cells]:
    if frames.is_nested(table):
        return tables_of(read_json_lines(file, table.drop(LINE).write_ndjson()), file)
    return [to_cells(table, file)] if table.width > 1 else []


def _from_sheets(file: File, options: dict[str, ReadOptions]) -> list[Cells]:
    sheets = read_sheets(file)
    tables = []
    for name, grid in sheets.items():
        label = f"{file.label}#{name}"
        own = (
            file if len(sheets) == 1 else file.sibling(label, file.options.overridden_by(options.get(label)))
        )
        own.infer(sheet=name)
        if own is not file and grid.width == 1:
            file.notes.append(f'The sheet "{name}" looks like notes and was not read. `sheet` can choose it.')
        else:
            tables.append(to_cells(table_of_grid(grid, own), own))
    if tables and tables[0].file is not file:
        tables[0].file.notes += file.notes
    return tables


def _from_json(root: Any, file: File) -> list[Cells]:
    rows = _rows_in(root)
    if rows is None or not any(rows):
        return tables_of(root if file.options.records is not None else with_plain_graph(root), file)
    if isinstance(root, Node):
        file.infer(header=1)
    width = max(map(len, rows))
    cells = [
        [str(c).lower() if isinstance(c, bool) else c for c in row] + [None] * (width - len(row))
        for row in rows
    ]
    grid = pl.DataFrame(cells, schema={str(index): pl.String for index in range(width)}, orient="row")
    return [to_cells(table_of_grid(grid, file), file)]


def _rows_in(root: Any) -> list[list[Any]] | None:
    """A table written as lists: of rows, perhaps under a list called "columns", or of columns."""
    if isinstance(root, Node) and isinstance(root.get("columns"), list):
        rows = root.get("data") or root.get("rows")
        root = [root["columns"], *rows] if isinstance(rows, list) else None
    elif (
        isinstance(root, Node) and len(root) > 1 and all(isinstance(column, list) for column in root.values())
    ):
        is_even = len({len(column) for column in root.values()}) == 1
        root = [list(root), *map(list, zip(*root.values(), strict=True))] if is_even else None
    is_grid = isinstance(root, list) and root and all(isinstance(row, list) for row in root)
    return (
        root if is_grid and not any(isinstance(cell, list | Node) for row in root for cell in row) else None
    )
