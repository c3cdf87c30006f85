"""Trees that hold a graph, put into the one shape that is read as one: a list of nodes and one of edges."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from kgweld.formats.lifting.edge_names import CLEAR_ENDS, PREDICATES, SOURCE_ENDS, end_names, first_named
from kgweld.formats.nested.trees import VALUE, Node, Number, id_name, node_at

NODES, PASSAGES = "nodes", "passages"
# The attribute that says in which passage an edge was found.
PASSAGE = "passage"
_NODE_LISTS = ("nodes", "entities", "vertices")
_EDGE_LISTS = ("edges", "links", "relations", "relationships", "triples", "triplets")
_ENDS = (*SOURCE_ENDS, *CLEAR_ENDS)
_TRIPLE = ("subject", "predicate", "object")


def with_plain_graph(root: Any) -> Any:
    """Extractors write a graph for each passage, triples as lists, and whole nodes at an edge's ends."""
    if isinstance(root, Node):
        return _plain(root) if any(_edge_lists(root)) else root
    if not (isinstance(root, list) and root and all(isinstance(item, Node) for item in root)):
        return root
    if not any(_edge_lists(next((item for item in root if _lists(item, _EDGE_LISTS)), root[0]))):
        return root
    return _of_passages(list(map(_plain, root)))


def _of_passages(passages: list[Node]) -> Node:
    whole, rest = node_at(passages[0].line), []
    has_local_ids = _has_local_ids(passages)
    for number, passage in enumerate(passages, 1):
        if has_local_ids:
            _go_by_names(passage)
        edges = {name: passage.pop(name) for name in list(_edge_lists(passage))}
        for name in _lists(passage, _NODE_LISTS):
            whole.setdefault(name, []).extend(passage.pop(name))
        if is_described := any(passage.values()):
            rest.append(passage)
            if not id_name(passage):
                passage["id"] = f"{PASSAGE}-{number}"
        for name, items in edges.items():
            listed = whole.setdefault(name, [])
            listed += _fielded_like(listed[0], items) if listed else items
            for edge in listed[-len(items) :] if is_described else ():
                edge.setdefault(PASSAGE, passage[id_name(passage) or "id"])
    return node_at(whole.line, {**whole, PASSAGES: rest}) if rest else whole


def _has_local_ids(passages: list[Node]) -> bool:
    """Whether `e1` is another thing in each passage."""
    names = defaultdict(list)
    for passage in passages:
        for id_, name in _names_by_id(passage).items():
            names[id_].append(name.casefold())
    differing = [len(set(own)) > 1 for own in names.values() if len(own) > 1]
    return 2 * sum(differing) > len(differing)


def _names_by_id(graph: Node) -> dict[str, str]:
    keyed = ((node, id_name(node), _name_of(node)) for node in _nodes(graph))
    return {node[key]: node[name] for node, key, name in keyed if key and name}


def _go_by_names(graph: Node) -> None:
    names = _names_by_id(graph)
    for node in _nodes(graph):
        if key := id_name(node):
            node[key] = names.get(node[key], node[key])
    for edge, end in _ends(graph):
        if isinstance(edge[end], str):
            edge[end] = names.get(edge[end], edge[end])


def _fielded_like(model: Node, edges: list[Node]) -> list[Node]:
    """One passage's `head` is another's `subject`."""

    def roles(edge: Node) -> tuple[str | None, ...]:
        return *next(end_names(edge), (None, None)), first_named(edge, PREDICATES)

    names = {old: new for old, new in zip(roles(edges[0]), roles(model), strict=True) if old and new}
    if all(old == new for old, new in names.items()):
        return edges
    return [node_at(edge.line, {names.get(k, k): v for k, v in edge.items()}) for edge in edges]


def _lists(node: Node, names: tuple[str, ...]) -> list[str]:
    return [
        name for name, value in node.items() if name.lower() in names and isinstance(value, list) and value
    ]


def _nodes(graph: Node) -> list[Node]:
    return [node for name in _lists(graph, _NODE_LISTS) for node in graph[name] if isinstance(node, Node)]


def _ends(graph: Node) -> list[tuple[Node, str]]:
    """Each edge with the name of each of its ends."""
    lists = ((graph[name], next(end_names(graph[name][0]))) for name in _edge_lists(graph))
    return [(edge, end) for edges, ends in lists for end in ends for edge in edges if end in edge]


def _edge_lists(node: Node) -> Iterator[str]:
    """Any record may have `links`, so those are edges only beside nodes."""
    for name in _lists(node, _EDGE_LISTS):
        items = node[name]
        if name.lower() == "links" and not _lists(node, _NODE_LISTS):
            continue
        if all(isinstance(item, list) for item in items):
            if 2 * sum(map(_is_triple, items)) >= len(items):
                yield name
        elif all(isinstance(item, Node) for item in items) and any(end_names(items[0], _ENDS)):
            yield name


def _is_triple(item: list[Any]) -> bool:
    return len(item) == len(_TRIPLE) and all(isinstance(part, str) for part in item)


def _as_edge(item: Any, line: int) -> Any:
    if not isinstance(item, list):
        return item
    parts, further = [*item, None, None, None], item[len(_TRIPLE) :]
    return node_at(line, dict(zip(_TRIPLE, parts, strict=False)) | ({VALUE: further} if further else {}))


def _plain(graph: Node) -> Node:
    listed = next(iter(_lists(graph, _NODE_LISTS)), NODES)
    nodes = [
        item if isinstance(item, Node) else node_at(graph.line, {"name": item})
        for item in (graph[listed] if _lists(graph, _NODE_LISTS) else ())
    ]
    for name in list(_edge_lists(graph)):
        graph[name] = [_as_edge(item, graph.line) for item in graph[name]]
    ends = _ends(graph)
    # NetworkX writes a node that is a tuple as a list.
    for holder, name in (*((node, "id") for node in nodes), *ends) if nodes else ():
        if isinstance(parts := holder.get(name), list) and all(isinstance(part, str) for part in parts):
            holder[name] = f"({', '.join(parts)})"
    known = {node[key] for node in nodes if (key := id_name(node))}
    _resolve_positions(nodes, ends, known)
    for edge, end in ends:
        if isinstance(node := edge[end], Node) and (key := id_name(node) or _name_of(node)):
            edge[end] = node[key]
            if node[key] not in known and len(node) > 1:
                known.add(node[key])
                nodes.append(node)
    if nodes and isinstance(graph.get(listed, []), list):
        graph[listed] = nodes
    return graph


def _resolve_positions(nodes: list[Node], ends: list[tuple[Node, str]], known: set[str]) -> None:
    """D3 gives an end as a place in the list of nodes."""
    places = {str(place): node for place, node in enumerate(nodes)} if ends else {}
    values = (edge[end] for edge, end in ends)
    if ends and all(isinstance(own, Number) and own in places and own not in known for own in values):
        for place, node in places.items():
            if not id_name(node):
                node["id"] = place
        for edge, end in ends:
            node = places[edge[end]]
            edge[end] = node[id_name(node) or "id"]


def _name_of(node: Node) -> str | None:
    return "name" if isinstance(node.get("name"), str) else None
