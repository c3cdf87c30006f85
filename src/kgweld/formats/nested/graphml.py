"""GraphML as a list of nodes and one of edges."""

from collections.abc import Iterator
from typing import Any

from kgweld.formats.nested.trees import Node, node_at


def from_graphml(root: Node) -> Node:
    """GraphML declares its attributes once, and gives their values by key."""
    keys = [key for key in _listed(root.get("key")) if "id" in key]
    names = {key["id"]: key.get("attr.name") or key["id"] for key in keys}

    def element(node: Node, tag: str) -> Node:
        plain = node_at(node.line, {k: v for k, v in node.items() if k not in ("data", "graph")})
        given = {data.get("key"): data for data in _listed(node.get("data"))}
        for key in keys:
            if "default" in key and key["id"] not in given and key.get("for", "all") in (tag, "all"):
                plain.add(names[key["id"]], key["default"])
        for id_, data in given.items():
            name, inner = names.get(id_, id_) or "data", {k: v for k, v in data.items() if k != "key"}
            value = inner.get("") if inner.keys() <= {""} else node_at(data.line, inner)
            # An attribute may be called `id` or `source`, as the tag's own are.
            plain.add(f"data.{name}" if name in node else name, value)
        return plain

    graphs = list(_graphs(root))
    found = {
        f"{tag}s": [element(each, tag) for graph in graphs for each in _listed(graph.get(tag))]
        for tag in ("node", "edge", "hyperedge")
    }
    return node_at(root.line, {name: items for name, items in found.items() if items})


def _graphs(node: Node) -> Iterator[Node]:
    for graph in _listed(node.get("graph")):
        yield graph
        for inner in _listed(graph.get("node")):
            yield from _graphs(inner)


def _listed(value: Any) -> list[Node]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, Node)]
