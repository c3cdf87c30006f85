"""The one tree that JSON, XML and nested Parquet are parsed into, and where its records are."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from kgweld.formats.files import File
from kgweld.formats.tables.shapes import NULL

MAX_DEPTH = 100
ID_NAMES = ("id", "~id", "@id", "_id")
# The name of a map's keys, and of the items of a list that are not objects.
KEY, VALUE = "key", "value"
# Beside the main list, one without ids is data if it is at least this share of its length.
MIN_SIDE_LIST = 0.1


class Node(dict[str, Any]):
    """An object or an element. Its values are text, nodes, or lists of either."""

    __slots__ = ("line",)
    line: int

    def add(self, name: str, value: Any) -> None:
        """A name that is given twice keeps both values."""
        if name not in self:
            self[name] = value
        elif isinstance(self[name], list):
            self[name].append(value)
        else:
            self[name] = [self[name], value]


class Number(str):
    """A number, as it was written."""

    __slots__ = ()


def node_at(line: int, fields: Any = ()) -> Node:
    node = Node(fields)
    node.line = line
    return node


def id_name(node: Node) -> str | None:
    return next(
        (
            k
            for k, v in node.items()
            if k.lower() in ID_NAMES and isinstance(v, str) and v.strip() not in ("", NULL)
        ),
        None,
    )


def joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path and name else path or name


def too_deep(file: File, line: int | None) -> Exception:
    return file.error(f"nested more than {MAX_DEPTH} levels deep.", "Flatten the records.", line)


def find_records(root: Any, file: File) -> dict[str, list[Node]]:
    """The main list, and any other that holds records, by path. "" is the root."""
    if file.options.records is not None:
        return {file.options.records: _items(_follow(root, file.options.records, file))}
    lists = dict(_lists(root, ""))
    if not lists:
        path, node = _unwrapped(root)
        if isinstance(node, Node) and [type(value) for value in node.values()] == [list]:
            ((name, node),) = node.items()
            path = joined(path, name)
        lists = {path: _items(node)}
    main = max(lists, key=lambda path: sum(map(len, lists[path])))
    kept = {main: lists[main]}
    fields = {name for item in lists[main] for name in item}
    for path, items in {**dict(_siblings(root, main)), **lists}.items():
        if path == main or not items:
            continue
        is_alike = 2 * len(fields & items[0].keys()) > len(items[0])
        is_list = path in lists and (id_name(items[0]) or len(items) >= MIN_SIDE_LIST * len(lists[main]))
        if is_alike or is_list:
            kept[path] = items
    if len(kept) == 1:
        file.infer(records=main)
    return {path: items for path, items in kept.items() if items}


def _follow(root: Any, path: str, file: File) -> Any:
    if not path:
        return root
    for name in root if isinstance(root, Node) else ():
        if path == name or path.startswith(name + "."):
            return _follow(root[name], path[len(name) + 1 :], file)
    raise file.error(
        f'there is nothing at "{file.options.records}".', "Set `records` to the path of the main list."
    )


def _lists(value: Any, path: str) -> Iterator[tuple[str, list[Node]]]:
    """The outermost lists of objects that are not just part of one record."""
    if isinstance(value, list):
        if not path or not value or any(isinstance(item, Node) for item in value):
            yield path, _items(value)
    elif isinstance(value, Node):
        if _is_record_map(value):
            yield path, _items(value)
            return
        inner = [found for name, child in value.items() for found in _lists(child, joined(path, name))]
        own = sum(isinstance(child, str) for child in value.values())
        is_one_record = id_name(value) and max((len(items) for _, items in inner), default=0) <= 10 * own
        if not is_one_record and (any(items for _, items in inner) or len(value) == len(inner) or not path):
            yield from inner


def _is_record_map(node: Node) -> bool:
    """Whether the values are all objects, and alike: records under their ids."""
    if len(node) < 2 or not all(isinstance(child, Node) for child in node.values()):
        return False
    fields = Counter(name for child in node.values() for name in child)
    return bool(fields) and 2 * max(fields.values()) > len(node)


def _items(value: Any) -> list[Node]:
    if isinstance(value, Node) and _is_record_map(value):
        if all(name.isdigit() for child in value.values() for name in child):
            return _transposed(value)
        return [
            node_at(child.line, {"@" + KEY if KEY in child else KEY: name, **child})
            for name, child in value.items()
        ]
    items: Sequence[Any] = value if isinstance(value, list) else [value]
    return [_record(item) for item in items if item is not None]


def _record(item: Any) -> Node:
    """An item of the main list, without a wrapper that holds nothing else, and with GeoJSON's properties."""
    if not isinstance(item, Node):
        return node_at(0, {VALUE: item})
    if len(item) == 1 and isinstance(inner := next(iter(item.values())), Node) and id_name(inner):
        return inner
    if item.get("type") == "Feature" and "geometry" in item and isinstance(item.get("properties"), Node):
        own = {name: value for name, value in item.items() if name not in ("type", "properties")}
        inner = {(f"properties.{name}" if name in own else name): v for name, v in item["properties"].items()}
        return node_at(item.line, {**inner, **own})
    return item


def _transposed(columns: Node) -> list[Node]:
    """pandas writes each column as an object from row number to cell."""
    rows: dict[str, Node] = {}
    for name, column in columns.items():
        for row, cell in column.items():
            rows.setdefault(row, node_at(column.line))[name] = cell
    return list(rows.values())


def _unwrapped(root: Any) -> tuple[str, Any]:
    path = ""
    while isinstance(root, Node):
        children = [(name, child) for name, child in root.items() if isinstance(child, Node)]
        if len(children) != 1 or (len(root) > 1 and (id_name(root) or not id_name(children[0][1]))):
            break
        path, root = joined(path, children[0][0]), children[0][1]
    return path, root


def _siblings(root: Any, main: str) -> Iterator[tuple[str, list[Node]]]:
    """Single objects beside the main list: in XML, a kind of record that occurs once."""
    parent, path = root, ""
    for name in main.split(".")[:-1]:
        parent, path = parent.get(name) if isinstance(parent, Node) else None, joined(path, name)
    if main and isinstance(parent, Node):
        yield from (
            (joined(path, name), [child]) for name, child in parent.items() if isinstance(child, Node)
        )


def outside(value: Any, path: str, kept: set[str]) -> Iterator[tuple[str, Any]]:
    """The values that lie in none of the `kept` lists, with their paths."""
    if path in kept or value in (None, "", [], {}):
        return
    if isinstance(value, Node) and any(not path or other.startswith(path + ".") for other in kept):
        for name, child in value.items():
            yield from outside(child, joined(path, name), kept)
    else:
        yield path, value
