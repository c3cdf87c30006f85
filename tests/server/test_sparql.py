import socket
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import rdflib
from rdflib.compare import isomorphic
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from SPARQLWrapper import CSV, JSON, POST, POSTDIRECTLY, XML, SPARQLWrapper

NAMES = "SELECT ?name { ?x a <https://example.org/geo/Sea> ; rdfs:label ?name } ORDER BY ?name"
INFERRED = "https://example.org/kgweld/run/graph/inferred"
PRODUCT = " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(7))


def ask(client, query, **parameters):
    return client.get("/sparql", params={"query": query, **parameters})


def test_sparqlwrapper_gets_the_same_answer_in_every_way(rivers, runs):
    graph = rdflib.Graph().parse(runs("rivers") / "graph.nt")
    expected = [str(row.name) for row in graph.query(NAMES)]
    assert "Black Sea" in expected
    client = SPARQLWrapper(str(rivers.base_url.join("/sparql")), returnFormat=JSON)
    client.setQuery(NAMES)
    for change in (
        lambda: None,
        lambda: client.setMethod(POST),
        lambda: client.setRequestMethod(POSTDIRECTLY),
    ):
        change()
        assert [row["name"]["value"] for row in client.queryAndConvert()["results"]["bindings"]] == expected
    client.setReturnFormat(CSV)
    assert client.queryAndConvert().decode().splitlines() == ["name", *expected]
    client.setReturnFormat(XML)
    assert [
        node.firstChild.data for node in client.queryAndConvert().getElementsByTagName("literal")
    ] == expected


def test_rdflib_uses_it_as_a_store(rivers):
    remote = rdflib.Graph(
        SPARQLStore(str(rivers.base_url.join("/sparql"))), rdflib.graph.DATASET_DEFAULT_GRAPH_ID
    )
    assert rdflib.Literal("Danube") in set(remote.objects(None, rdflib.RDFS.label))


@pytest.mark.parametrize("media", ["text/turtle", "application/n-triples", "application/ld+json"])
def test_the_default_graph_is_the_fused_graph(rivers, runs, media):
    answer = rivers.get(
        "/sparql", params={"query": "CONSTRUCT WHERE { ?s ?p ?o }"}, headers={"Accept": media}
    )
    assert answer.headers["content-type"].startswith(media)
    with warnings.catch_warnings(action="ignore"):
        given = rdflib.Graph().parse(data=answer.text, format=media)
    assert isomorphic(given, rdflib.Graph().parse(runs("rivers") / "graph.nt"))


def test_values_keep_their_spelling(rivers):
    found = ask(rivers, "SELECT ?code { ?x <http://x.example/code> ?code }").json()["results"]["bindings"]
    assert [row["code"]["value"] for row in found] == ["007"]


def test_inferred_facts_are_a_graph_of_their_own(rivers):
    water = "?x a <https://example.org/geo/Water>"
    assert not ask(rivers, f"ASK {{ {water} }}").json()["boolean"]
    assert ask(rivers, f"ASK {{ GRAPH <{INFERRED}> {{ {water} }} }}").json()["boolean"]
    assert ask(rivers, f"ASK {{ {water} }}", **{"default-graph-uri": INFERRED}).json()["boolean"]
    assert not ask(rivers, f"ASK {{ GRAPH ?g {{ {water} }} }}", **{"named-graph-uri": "urn:none"}).json()[
        "boolean"
    ]


@pytest.mark.parametrize(
    ("accept", "media"),
    [
        ("*/*", "application/sparql-results+json"),
        ("text/csv;q=0.5, application/sparql-results+xml", "application/sparql-results+xml"),
        ("text/tab-separated-values, */*", "text/tab-separated-values"),
        ("application/sparql-results+json;q=0, text/*", "text/csv"),
    ],
)
def test_the_format_is_negotiated(rivers, accept, media):
    answer = rivers.get("/sparql", params={"query": NAMES}, headers={"Accept": accept})
    assert answer.headers["content-type"].partition(";")[0] == media


def test_without_a_query_it_describes_itself(rivers):
    described = rdflib.Graph().parse(data=rivers.get("/sparql").text, format="turtle")
    assert rdflib.URIRef(str(rivers.base_url.join("/sparql"))) in set(described.objects())


def test_requests_that_the_protocol_forbids_are_refused(rivers):
    def post(content, media):
        return rivers.post("/sparql", content=content, headers={"Content-Type": media} if media else {})

    assert rivers.put("/sparql?query=ASK{}").status_code == 405
    assert rivers.get("/sparql?query=ASK{}&query=ASK{}").status_code == 400
    assert post("ASK {}", "text/plain").status_code == post("query=ASK{}", None).status_code == 415
    assert post("ASK {}".encode("utf-16"), "application/sparql-query").status_code == 400
    assert post("CLEAR ALL", "application/sparql-update").status_code == 403
    assert rivers.post("/sparql", data={"update": "CLEAR ALL"}).status_code == 403
    assert ask(rivers, "ASK {}", **{"default-graph-uri": "not an IRI"}).status_code == 400
    assert "not valid SPARQL" in ask(rivers, "ASK {").text
    assert "only reads" in ask(rivers, "DELETE WHERE { ?s ?p ?o }").text
    assert post("#" * 5_000_000, "application/sparql-query").status_code == 413


def test_no_query_reaches_another_server(rivers):
    with socket.create_server(("127.0.0.1", 0)) as other:
        other.setblocking(False)
        url = f"<http://127.0.0.1:{other.getsockname()[1]}/>"
        for keyword in ("SERVICE", "sErViCe SILENT", r"\u0053ERVICE", r"SERVI\U00000043E", "SERVICE#\n"):
            assert ask(rivers, f"SELECT * {{ {keyword}{url} {{ ?s ?p ?o }} }}").status_code == 400
        assert (
            ask(rivers, f"ASK {{ FILTER EXISTS {{ BIND({url} AS ?u) SERVICE ?u {{}} }} }}").status_code == 400
        )
        assert ask(rivers, f"LOAD {url}").status_code == 400
        assert not ask(rivers, f"ASK FROM {url} FROM NAMED {url} {{ ?s ?p ?o }}").json()["boolean"]
        assert not ask(rivers, "ASK { ?s ?p ?o }", **{"default-graph-uri": url[1:-1]}).json()["boolean"]
        with pytest.raises(BlockingIOError):
            other.accept()


def test_the_server_outlives_heavy_queries(serve):
    client = serve("mountains", query_seconds=1, query_megabytes=0.1)
    assert "more than 0.1 MB" in ask(client, f"SELECT * {{ {PRODUCT} }}").text
    with ThreadPoolExecutor() as others:
        endless = others.submit(ask, client, f"SELECT (COUNT(*) AS ?n) {{ {PRODUCT} }}")
        assert client.get("/").status_code == 200
    assert (endless.result().status_code, "more than 1 s" in endless.result().text) == (503, True)
    assert ask(client, "ASK { ?s ?p ?o }").json()["boolean"]


def test_a_query_that_fills_the_memory_is_stopped(serve):
    doubled = " ".join(f"BIND(CONCAT(?x{n}, ?x{n}) AS ?x{n + 1})" for n in range(28))
    answer = ask(
        serve("mountains", query_gigabytes=0.3),
        f'ASK {{ BIND(STR(RAND()) AS ?x0) {doubled} FILTER(?x28 = "") }}',
    )
    assert (answer.status_code, "0.3 GB" in answer.text) == (503, True)
