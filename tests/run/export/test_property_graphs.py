import datetime
import json

import networkx as nx
import pandas as pd

import kgweld
from kgweld.formats import read_sources

K2, CAMP = "http://x.example/k2", "http://x.example/camp"


def test_to_networkx(odd, entity, texts, small_batches):
    graph = odd.to_networkx()
    assert set(graph) == set(odd.clusters["entity"])
    assert graph.nodes[entity(odd, K2)] == {
        **{"known_as": "K2", "records": [f"atlas:{K2}"], "classes": ["Landmark", "Peak"]},
        **{
            "label": "K2",
            "label@zh": "乔戈里峰",
            "tag": ["a;b", "c"],
            "count": 7,
            "share": 0.25,
            "open": True,
        },
        **{
            "first": datetime.date(1954, 7, 31),
            "records (property)": "taken",
            "huge": "12345678901234567890123",
        },
        **texts,
    }
    assert graph.nodes[entity(odd, "n1")]["code"] == "004"
    near = graph[entity(odd, K2)][entity(odd, CAMP)][0]
    assert (near["property"], near["sources"]) == ("near", ["atlas"])
    parallel = graph[entity(odd, "n1")][entity(odd, "n2")].values()
    assert [(edge["property"], str(edge["since"])) for edge in parallel] in (
        [("knows", "1999"), ("knows", "2005")],
        [("knows", "2005"), ("knows", "1999")],
    )
    assert nx.utils.graphs_equal(graph, kgweld.open_run(odd.output).to_networkx())


def test_only_values_that_won_are_attributes(demo, small_batches):
    graph = demo.to_networkx()
    real = demo.conflicts.filter(kind="real", status="rejected")
    assert real.height
    for owner, name, value in real["entity", "property", "value"].rows():
        assert str(graph.nodes[owner].get(name)) != value


def test_graphml(odd, export, entity, texts, small_batches):
    graph, expected = nx.read_graphml(export(odd, "graph.graphml")), odd.to_networkx()
    assert sorted(graph.edges()) == sorted(expected.edges()) and set(graph) == set(expected)
    k2 = graph.nodes[entity(odd, K2)]
    assert {name: k2[name] for name in texts} == texts | {"control": "a␁b␛c"}
    assert (k2["count"], k2["share"], k2["open"], json.loads(k2["tag"])) == (7, 0.25, True, ["a;b", "c"])


def test_neo4j(odd, export, entity, texts, small_batches):
    folder = export(odd, "graph.neo4j")
    assert "--array-delimiter=|\n--multiline-fields=true" in (folder / "import.args").read_text()
    nodes, edges = (pd.read_csv(folder / n, dtype=str) for n in ("nodes.csv", "relationships.csv"))
    assert "size: kg:double" in nodes
    k2 = nodes.set_index("entity:ID").loc[entity(odd, K2)]
    assert {name: k2[f"{name}:string"] for name in texts} == texts
    assert list(k2[[":LABEL", "tag:string[]", "count:long", "first:date"]]) == [
        "Landmark|Peak",
        "a;b|c",
        "7",
        "1954-07-31",
    ]
    assert sorted(zip(edges[":START_ID"], edges[":END_ID"], strict=True)) == sorted(odd.to_networkx().edges())


def test_a_neo4j_export_is_a_source_again(demo, export):
    graph = read_sources([export(demo, "graph", format="neo4j")])
    assert sorted(graph.records["id"]) == sorted(demo.entities["entity"])
