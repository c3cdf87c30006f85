"""The files that graph libraries and extractors write."""

import json

import networkx as nx
import pytest

EDGES = [("Ada", "knows", "Ben"), ("Ben", "works_at", "Norlund"), ("Ada", "works_at", "Norlund")]
KINDS = {"Ada": "Person", "Ben": "Person", "Norlund": "Firm"}
PLACES = {name: place for place, name in enumerate(KINDS)}


def links(result):
    return {(s, p.rpartition("/")[2], o[1:]) for s, p, o in result.facts if s in KINDS and o[1:] in KINDS}


def network():
    graph = nx.DiGraph()
    graph.add_nodes_from((name, {"kind": kind}) for name, kind in KINDS.items())
    graph.add_edges_from((s, o, {"relation": p, "weight": 0.5}) for s, p, o in EDGES)
    return graph


def node(name):
    return {"id": name, "type": KINDS[name]}


def passage(number, edges):
    names = sorted({name for s, _, o in edges for name in (s, o)})
    return {
        "id": f"p{number}",
        "entities": [{"name": name, "entity_type": KINDS[name]} for name in names],
        "relations": [{"source_entity": s, "relation_type": p, "target_entity": o} for s, p, o in edges],
    }


def locally_numbered(edge):
    start, relation, end = edge
    nodes = [{"id": "e1", "name": start}, {"id": "e2", "name": end}]
    return {"entities": nodes, "relations": [{"source": "e1", "target": "e2", "type": relation}]}


@pytest.mark.parametrize(
    "tree",
    [
        nx.node_link_data(network(), edges="links"),
        {"entities": list(KINDS), "relations": EDGES},
        {"relationships": [{"source": node(s), "target": node(o), "type": p} for s, p, o in EDGES]},
        [passage(1, EDGES[:2]), passage(2, EDGES[2:])],
        [locally_numbered(edge) for edge in EDGES],
        [
            {"entities": list(KINDS), "triples": EDGES[:1]},
            {"triples": [dict(zip(("head", "relation", "tail"), edge, strict=True)) for edge in EDGES[1:]]},
        ],
        {
            "nodes": list(map(node, KINDS)),
            "links": [
                {"source": [*KINDS].index(s), "target": [*KINDS].index(o), "type": p} for s, p, o in EDGES
            ],
        },
    ],
    ids=["node-link", "lists", "whole nodes", "passages", "local ids", "other fields", "positions"],
)
def test_each_shape_of_json_gives_the_same_graph(read, tree):
    result = read("g.json", json.dumps(tree))
    assert set(result.ids) - {"p1", "p2"} == set(KINDS) and links(result) == set(EDGES)


def test_an_edge_names_its_passage(read):
    result = read("g.json", json.dumps([passage(1, EDGES[:2]), passage(2, EDGES[2:])]))
    assert sorted(o for _, p, o in result.facts if p == "passage") == ["p1", "p1", "p2"]


def test_one_short_triple_does_not_spoil_the_others(read):
    result = read("g.json", json.dumps({"triples": [EDGES[0], ("Ben", "born"), ("Ben", "knows", "Ada")]}))
    assert links(result) == {EDGES[0], ("Ben", "knows", "Ada")}


def test_nodes_that_are_tuples(read):
    result = read("g.json", json.dumps(nx.node_link_data(nx.grid_2d_graph(1, 2), edges="links")))
    assert result.ids == ["(0, 0)", "(0, 1)"]


def test_records_that_merely_have_links_or_a_source_and_a_target_stay_records(read):
    people = [{"name": name, "links": [{"source": "web", "target": f"{name}.example"}]} for name in KINDS]
    assert ("Ada", "links.target", "Ada.example") in read("p.json", json.dumps(people)).facts
    assert read("pay.csv", "id,source,target,amount\nt1,Ada,Ben,10\nt2,Ben,Ada,20\n").ids == ["t1", "t2"]
    assert read("words.csv", "source,target\ntaxi,taxi\ndog,Hund\n").ids == ["dog", "taxi"]


def test_graphml_as_networkx_writes_it(read):
    result = read("g.graphml", "\n".join(nx.generate_graphml(network())))
    assert result.ids == sorted(KINDS) and links(result) == set(EDGES)
    assert ("Norlund", "kind", "Firm") in result.facts
    assert [o for _, p, o in result.facts if p == "weight"] == ["0.5"] * 3
