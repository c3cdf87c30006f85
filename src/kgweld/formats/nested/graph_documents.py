"""Trees that hold a graph, put into the one shape that is read as one: a list of nodes and one of edges."""

from collections.abc import Iterator
from typing import Any

from kgweld.formats.lifting.edge_names import CLEAR_ENDS, SOURCE_ENDS, end_names
from kgweld.formats.nested.trees import Node, id_name, node_at

NODES, EDGES, PASSAGES = "nodes", "edges", "passages"
# The attribute that says in which passage an edge was found.
PASSAGE = "passage"
_NODE_LISTS = ("nodes", "entities", "vertices")
_EDGE_LISTS = ("edges", "links", "relations", "relationships", "triples", "triplets")
_TRIPLE = ("subject", "predicate", "object")


def with_plain_graph(root: Any) -> Any:
    """Extractors write a graph for each passage, triples as lists, and whole nodes at an edge's ends."""
    if isinstance(root, Node):
        return _plain(root) if any(_edge_lists(root)) else root
    if not (isinstance(root, list) and root and all(isinstance(item, Node) for item in root)):
        return root
    if not any(_edge_lists(next((item for item in root if _lists(item, _EDGE_LISTS)), root[0]))):
        return root
    whole = node_at(root[0].line)
    for passage in map(_plain, root):
        key = id_name(passage)
        for name in _lists(passage, _NODE_LISTS) + list(_edge_lists(passage)):
            items = passage.pop(name)
            whole.setdefault(name, []).extend(items)
            if key and name.lower() in _EDGE_LISTS:
                for edge in items:
                    edge.setdefault(PASSAGE, passage[key])
    rest = [passage for passage in root if any(passage.values())]
    return node_at(whole.line, {**whole, PASSAGES: rest}) if rest else whole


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


def _lists(node: Node, names: tuple[str, ...]) -> list[str]:
    return [
        name for name, value in node.items() if name.lower() in names and isinstance(value, list) and value
    ]


def _edge_lists(node: Node) -> Iterator[str]:
    for name in _lists(node, _EDGE_LISTS):
        if all(_is_triple(item) or isinstance(item, Node) for item in node[name]):
            first = node[name][0]
            if _is_triple(first) or any(end_names(first, (*SOURCE_ENDS, *CLEAR_ENDS))):
                yield name


def _is_triple(item: Any) -> bool:
    return (
        isinstance(item, list) and len(item) == len(_TRIPLE) and all(isinstance(part, str) for part in item)
    )


def _plain(graph: Node) -> Node:
    listed = next(iter(_lists(graph, _NODE_LISTS)), NODES)
    nodes = [
        item if isinstance(item, Node) else node_at(graph.line, {"name": item})
        for item in (graph[listed] if _lists(graph, _NODE_LISTS) else ())
    ]
    known = {node[key] for node in nodes if (key := id_name(node))}
    for name in list(_edge_lists(graph)):
        graph[name] = edges = [
            node_at(graph.line, zip(_TRIPLE, item, strict=True)) if _is_triple(item) else item
            for item in graph[name]
        ]
        for end in next(end_names(edges[0])):
            for edge in edges:
                if isinstance(node := edge.get(end), Node) and (key := id_name(node) or _name_of(node)):
                    edge[end] = node[key]
                    if node[key] not in known and len(node) > 1:
                        known.add(node[key])
                        nodes.append(node)
    if nodes and isinstance(graph.get(listed, []), list):
        graph[listed] = nodes
    return graph


def _name_of(node: Node) -> str | None:
    return "name" if isinstance(node.get("name"), str) else None
