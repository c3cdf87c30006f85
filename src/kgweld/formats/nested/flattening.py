"""Turn the records of a tree into cells: a path is a column, and an object with an id is a record."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.nested.trees import KEY, Node, Number, find_records, id_name, joined, node_at, outside
from kgweld.formats.tables.shapes import Cells, filled

# An object is a map if its keys are at least this many, and each is in at most this share of the objects.
MIN_MAP_KEYS, MAX_MAP_FILL = 20, 0.2
# Past this many keys it is a map whatever its values are.
MAX_COLUMNS_PER_OBJECT = 1000
TUPLE_LENGTHS = (2, 3, 4)
# The start of the path of what stands outside the records.
DOCUMENT = "document"
MOST_NOTED = 20

# The row that a value belongs to, its line, and the value.
Placed = tuple[int, int, Any]


def tables_of(root: Any, file: File) -> list[Cells]:
    """A table for each list of records in the tree, and for each kind of record nested in them.

    What stands outside the records describes the file, and is a last table of one row.
    """
    lists = find_records(root, file)
    tables: list[Cells] = []
    maps: list[str] = []
    for path, items in lists.items():
        name = path.rpartition(".")[2] if len(lists) > 1 else file.stem
        _Table(file, name, None, tables, maps).fill(items)
    if any(table.height for table in tables) and (rest := dict(outside(root, "", set(lists)))):
        file.notes.append(
            f"Outside the records, and kept as facts about the file: {', '.join(list(rest)[:MOST_NOTED])}."
        )
        fields = node_at(root.line, {joined(DOCUMENT, path): value for path, value in rest.items()})
        _Table(file, file.stem, None, tables, maps, is_document=True).fill([fields])
    if maps:
        file.infer(maps=tuple(maps))
    return [table for table in tables if table.columns]


@dataclass
class _Table:
    """Works a path at a time, so that each choice is made once for all records."""

    file: File
    name: str
    nested: str | None
    tables: list[Cells]
    maps: list[str]
    columns: dict[str, list[Placed]] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    is_document: bool = False

    def fill(self, items: Sequence[Node]) -> None:
        position = len(self.tables)
        self._fields([(row, item.line, item) for row, item in enumerate(items)], "")
        names = list(self.columns)
        frames = [
            _frame(placed).with_columns(column=pl.lit(name, pl.Enum(names)))
            for name, placed in self.columns.items()
        ]
        if frames:
            cells = pl.concat(frames).select(
                "row", "column", filled(pl.col("value")), pl.col("line").replace(0, None)
            )
            table = Cells(self.file, self.name, names, cells.drop_nulls("value"), self.nested, self.links)
            table.is_document = self.is_document
            self.tables.insert(position, table)

    def _fields(self, nodes: list[Placed], path: str) -> None:
        fields: dict[str, list[Placed]] = defaultdict(list)
        for row, _, node in nodes:
            line = node.line
            for name, value in node.items():
                if value is not None:
                    fields[name].append((row, line, value))
        if path and self._is_map(joined(self.nested or "", path), fields, len(nodes)):
            self._map(fields, path)
            return
        for name, placed in fields.items():
            self._values(placed, joined(path, name.strip()) or "text")

    def _values(self, placed: list[Placed], path: str) -> None:
        kinds = set(map(type, map(itemgetter(2), placed)))
        if kinds <= {str, Number}:
            texts, nodes, lists = placed, [], []
        else:
            texts, nodes, lists = (
                [e for e in placed if isinstance(e[2], kind)] for kind in (str, Node, list)
            )
            texts += [
                (row, line, str(value).lower()) for row, line, value in placed if isinstance(value, bool)
            ]
        if texts:
            self.columns.setdefault(path, []).extend(texts)
        if length := _tuple_length(lists):
            for index in range(length):
                self._values(
                    [(row, line, items[index]) for row, line, items in lists if items], f"{path}.{index}"
                )
        elif lists:
            self._values([(row, line, item) for row, line, items in lists for item in items], path)
        if nodes:
            self._nodes(nodes, path)

    def _nodes(self, nodes: list[Placed], path: str) -> None:
        ids = [None if self.is_document else id_name(node) for *_, node in nodes]
        if records := [(row, node, name) for (row, _, node), name in zip(nodes, ids, strict=True) if name]:
            self.links[path] = full = joined(self.nested or "", path)
            self.columns.setdefault(path, []).extend(
                (row, node.line, node[name]) for row, node, name in records
            )
            _Table(self.file, path.rpartition(".")[2], full, self.tables, self.maps).fill(
                [n for _, n, _ in records]
            )
        self._fields([entry for entry, name in zip(nodes, ids, strict=True) if not name], path)

    def _is_map(self, path: str, fields: dict[str, list[Placed]], objects: int) -> bool:
        if self.file.options.maps is not None and path not in self.maps:
            found = path in self.file.options.maps
        elif len(fields) < MIN_MAP_KEYS:
            found = False
        else:
            is_sparse = sum(map(len, fields.values())) <= MAX_MAP_FILL * objects * len(fields)
            found = len(fields) > MAX_COLUMNS_PER_OBJECT or (
                is_sparse and (_is_lookup(fields) or _are_alike(fields))
            )
        if found and path not in self.maps:
            self.maps.append(path)
        return found

    def _map(self, fields: dict[str, list[Placed]], path: str) -> None:
        entries = [(name, *entry) for name, placed in fields.items() for entry in placed]
        self._values([(row, line, name) for name, row, line, _ in entries], joined(path, KEY))
        # Where a text does not follow from its key, it keeps the key in front: nothing else would pair them.
        pair = not _is_lookup(fields)
        self._values(
            [
                (row, line, f"{name}: {v}" if pair and isinstance(v, str) else v)
                for name, row, line, v in entries
            ],
            path,
        )


def _is_lookup(fields: dict[str, list[Placed]]) -> bool:
    """Whether keys recur and nearly always have the same text, as language codes and their names do."""
    values = [(name, value) for name, placed in fields.items() for *_, value in placed]
    if not all(isinstance(value, str) for _, value in values):
        return False
    pairs = set(values)
    tells_key = len({value for _, value in pairs}) >= 0.9 * len(fields)
    return tells_key and len(pairs) <= 1.1 * len(fields) and len(values) >= 1.5 * len(pairs)


def _are_alike(fields: dict[str, list[Placed]]) -> bool:
    """Whether the values are objects with the same few fields under every key."""
    values = [value for placed in fields.values() for *_, value in placed]
    if not all(isinstance(value, Node) for value in values):
        return False
    return 2 * sum(map(len, values)) >= len(values) * len({name for value in values for name in value})


def _tuple_length(lists: list[Placed]) -> int:
    """Short lists of decimals that all have one length, as coordinates do, mean something by position."""
    lengths = {len(items) for *_, items in lists} - {0}
    if len(lengths) != 1 or (length := lengths.pop()) not in TUPLE_LENGTHS:
        return 0
    values = [item for *_, items in lists for item in items]
    is_numeric = all(isinstance(value, Number) for value in values)
    return length if is_numeric and any("." in value for value in values) else 0


def _frame(placed: list[Placed]) -> pl.DataFrame:
    rows, lines, values = (list(map(itemgetter(index), placed)) for index in range(3))
    return pl.DataFrame(
        {"row": rows, "line": lines, "value": values},
        schema={"row": pl.Int32, "line": pl.Int32, "value": pl.String},
    )
