import html
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import httpx
import polars as pl
import pytest

import kgweld
from kgweld.run.decisions import DecisionLog

ROOT = Path(__file__).parents[2]


def names(client, q, **parameters):
    return [card["name"] for card in client.get("/api/search", params={"q": q, **parameters}).json()["items"]]


def decide(client, decision, left, right, **more):
    return client.post(
        "/api/decisions", json={"decisions": [{"decision": decision, "left": left, "right": right}], **more}
    )


def settled(client):
    while (progress := client.get("/api/apply").json())["working"]:
        time.sleep(0.1)
    return progress


@pytest.mark.parametrize(
    ("q", "name"),
    [
        ("blanc MONT", "Mont Blanc"),
        ("grossglock", "Großglockner"),
        ("Matterhron", "Matterhorn"),
        ("terhorn", "Matterhorn"),
        ("survey:3", "Broad Peak"),
        ("<https://example.org/atlas/k2>", "K2"),
    ],
)
def test_search_forgives(mountains, q, name):
    assert names(mountains, q)[0] == name


def test_search_pages_through_values_and_classes(mountains, rivers):
    assert "Eiger" in names(mountains, "switzerland")
    assert names(mountains, "alps", limit=2) + names(mountains, "alps", offset=2) == names(mountains, "alps")
    assert names(mountains, "(*") == names(mountains, "quuxquux") == []
    assert names(rivers, "sea", type="https://example.org/geo/River") == []
    assert names(rivers, "sum") == ["=SUM(A1)"]
    assert names(rivers, "النيل") == ["نهر النيل (Nile) 12"]


def test_entities_show_every_statement_with_its_place(mountains, runs):
    facts = pl.read_parquet(runs("mountains") / "facts.parquet").filter(pl.col("entity").str.starts_with("e"))
    for (id,), own in list(facts.group_by("entity", maintain_order=True))[:8]:
        shown = {
            (
                property["name"],
                value["value"],
                value["status"],
                *map(origin.get, ("source", "line", "source_value")),
            )
            for property in mountains.get(f"/api/entities/{id}").json()["properties"]
            for value in property["values"]
            for origin in value["origins"]
        }
        assert shown == set(own["property_name", "value", "status", "source", "line", "source_value"].rows())
    assert mountains.get("/api/entities/nothing").status_code == 404


def test_lists_agree_with_the_run(mountains, rivers):
    counts = mountains.get("/api/run").json()["counts"]
    assert mountains.get("/api/conflicts").json()["total"] == counts["conflicts"]
    assert mountains.get("/api/conflicts?kind=real").json()["total"] == counts["real_conflicts"] > 0
    (height,) = mountains.get("/api/mappings?q=elevation").json()["items"]
    assert [term["name"] for term in height["terms"]] == ["elevation", "height", "Height (ft)"]
    (case,) = rivers.get("/api/contradictions?outcome=kept apart").json()["items"]
    assert {premise["role"] for premise in case["premises"]} == {"fact", "axiom"}


def test_openapi_describes_the_routes(mountains):
    document = mountains.get("/openapi.json").json()
    assert document == mountains.get("/api").json()
    assert {"/api/search", "/api/decisions"} <= set(document["paths"])
    assert "origins" in document["components"]["schemas"]["Value"]["properties"]


def test_twenty_clients_of_two_servers_lose_no_decision(serve, tmp_path):
    servers = serve("shops"), serve("shops")
    pairs = [(f"north:{left}", f"south:{right}") for left in range(1, 21) for right in (30, 31, 32)]
    with ThreadPoolExecutor(20) as clients:
        answers = list(
            clients.map(lambda n: decide(servers[n % 2], "different", *pairs[n]), range(len(pairs)))
        )
    assert sorted(answer.json()[0]["number"] for answer in answers) == list(range(1, len(pairs) + 1))
    assert len(DecisionLog(tmp_path / "run").standing()) == len(pairs)


def test_a_contradiction_is_refused_with_its_chain(serve):
    client = serve("shops")
    first = decide(client, "same", "north:1", "south:1").json()[0]
    decide(client, "same", "north:2", "south:1")
    refused = decide(client, "different", "north:1", "north:2")
    assert (refused.status_code, len(refused.json()["chain"])) == (409, 2)
    assert decide(client, "different", "north:1", "north:2", undo=[first["number"]]).is_success
    assert decide(client, "same", "north:1", "south:999").status_code == 400
    assert client.delete("/api/decisions/999").status_code == 400
    assert [row["state"] for row in client.get("/api/decisions").json()["items"]] == [
        "pending",
        "pending",
        "undone",
    ]


def test_a_removed_record_leaves_the_pages_and_the_cache(serve, tmp_path):
    source = tmp_path / "people.csv"
    source.write_text("id,name\n1,Ada Lovelace\n2,Zebulon Secret\n3,Mary Somerville\n")
    kgweld.fuse([source], tmp_path / "run")
    client, query = serve("run"), {"query": 'ASK { ?x ?p "Zebulon Secret" }'}
    assert client.get("/sparql", params=query).json()["boolean"]
    source.write_text("id,name\n1,Ada Lovelace\n3,Mary Somerville\n")
    kgweld.fuse([source], tmp_path / "run")
    assert not (tmp_path / "run" / ".kgweld" / "cache").exists()
    client.get("/")
    settled(client)
    assert names(client, "zebulon") == []
    assert not client.get("/sparql", params=query).json()["boolean"]

    source.unlink()
    client.post("/api/apply")
    assert "people.csv" in settled(client)["error"]
    assert names(client, "ada") == ["Ada Lovelace"]


def test_the_command_serves_until_it_is_stopped(runs):
    command = [sys.executable, "-m", "kgweld", "serve", runs("mountains"), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            assert httpx.get(url, trust_env=False).is_success
        finally:
            server.terminate()
        assert server.communicate()[1] == ""


def test_facts_from_text_come_with_their_sentences_and_stay_apart(serve, tmp_path):
    examples = ROOT / "examples"
    kgweld.fuse([examples / "mountains" / "atlas.ttl", examples / "climbs.md"], tmp_path / "run")
    client = serve("run")
    fact = (
        pl.read_parquet(tmp_path / "run" / "extracted.parquet")
        .filter(pl.col("subject").str.contains("/entity/"))
        .row(0, named=True)
    )
    shown = client.get(f"/api/entities/{fact['subject']}").json()
    assert (fact["document"], fact["sentence"]) in [
        (one["document"], one["sentence"]) for one in shown["from_text"]
    ]
    assert fact["sentence"] in html.unescape(client.get(f"/entity/{shown['id']}").text)
    assert "graph/extracted" in client.get("/query").text


def test_a_model_is_found_once_it_is_there_and_shows_only_what_the_run_still_has(
    serve, tmp_path, monkeypatch
):
    monkeypatch.setattr("kgweld.api.predicted.Predicted._load", lambda *_: model)
    client = serve("rivers")
    assert "kgweld train" in client.get("/predictions").text
    assert client.get("/api/predictions").status_code == 400
    rhine, sea = (
        client.get(f"/api/entities/https://example.org/atlas/{name}").json()
        for name in ("rhine", "black-sea")
    )
    facts = pl.DataFrame(
        {"head_id": [rhine["iri"] + "0", rhine["iri"]], "head": ["Removed", "Rhine"]}
    ).with_columns(
        probability=0.5,
        **{
            key: pl.lit(text)
            for key, text in {
                "relation": "flowsInto",
                "tail": "",
                "tail_id": sea["iri"],
                "reason": "Planted.",
            }.items()
        },
    )
    model = SimpleNamespace(suggest=lambda top: facts, about=lambda iri, top: facts.filter(head_id=iri))
    (tmp_path / "run" / "model").mkdir()
    for parameters in {}, {"entity": rhine["id"]}:
        (fact,) = client.get("/api/predictions", params=parameters).json()["items"]
        assert (fact["head"]["id"], fact["tail"]["name"]) == (rhine["id"], "Black Sea")
        assert "Planted." in client.get("/predictions", params=parameters).text
