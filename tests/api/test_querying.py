import http.server
import io
import json
import threading

import polars as pl
import pytest
import rdflib
from typer.testing import CliRunner

import kgweld
from kgweld.cli.verbs import app

X = "PREFIX : <http://x.example/> "
DATA = """@prefix : <http://x.example/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:Cat <http://www.w3.org/2000/01/rdf-schema#subClassOf> :Animal .
:tom a :Cat ; :code "007"^^xsd:int ; :weight 4.50 ; :says "=1+1", "a\\tb\\n\\"c\\""@en, "" ;
    :toy [ :size 2 ] .
:one { :tom :likes :jerry } :two { :tom :likes :jerry }
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "cats.trig").write_text(DATA, encoding="utf-8")
    return tmp_path / "cats.trig"


@pytest.mark.parametrize("format", ["json", "xml", "tsv"])
def test_answers_are_spelled_as_the_source_spells_them(source, format, monkeypatch):
    monkeypatch.setattr(rdflib, "NORMALIZE_LITERALS", False)
    text = kgweld.query(source, X + "SELECT ?o { :tom :code|:weight|:likes ?o }").text(format)
    found = {row[0].n3() for row in rdflib.query.Result.parse(io.BytesIO(text.encode()), format=format)}
    assert found == {
        f'"007"^^<{rdflib.XSD.int}>',
        f'"4.50"^^<{rdflib.XSD.decimal}>',
        "<http://x.example/jerry>",
    }


def test_frames_hold_text_numbers_and_nulls(source):
    rows = kgweld.query(source, X + "SELECT ?o ?no (3 + 4 AS ?n) { :tom :says ?o } ORDER BY STR(?o)").rows
    assert rows.rows() == [("", None, 7), ("=1+1", None, 7), ('a\tb\n"c"', None, 7)]
    assert kgweld.query(source, X + "SELECT ?no { :tom :says ?o }").rows["no"].to_list() == [None] * 3
    assert kgweld.query(source, X + "SELECT ?x { ?x :no ?y }").text() == "x\n"
    assert kgweld.query(source, X + "SELECT (3 + 4 AS ?n) {}").text() == "n\n7\n"


def test_csv_keeps_formulas_as_text(source, tmp_path):
    result = kgweld.query(source, X + "SELECT ?o { :tom :says ?o }", tmp_path / "out.csv")
    assert "'=1+1" in pl.read_csv(result.output)["o"] and "3 rows" in result.summary()


def test_named_graphs_are_merged_and_kept(source):
    assert kgweld.query(source, X + "SELECT * { ?s :likes ?o }").rows.height == 1
    assert kgweld.query(source, X + "SELECT ?g { GRAPH ?g { ?s :likes ?o } }").rows.height == 2


@pytest.mark.parametrize("ending", ["nt", "ttl", "rdf", "jsonld"])
def test_construct_gives_the_graph_back(source, tmp_path, ending):
    result = kgweld.query(source, "CONSTRUCT WHERE { ?s ?p ?o }", tmp_path / f"out.{ending}")
    assert len(rdflib.Graph().parse(result.output)) == result.rows.height == 10
    assert '"007"' in result.text("nt") == kgweld.query(source, "CONSTRUCT WHERE { ?s ?p ?o }").text()


def test_inferences_only_when_asked(source):
    ask = X + "ASK { :tom a :Animal }"
    assert not kgweld.query(source, ask) and kgweld.query(source, ask, infer=True)


def test_tables_and_runs_have_prefixes(tmp_path):
    frame = pl.DataFrame({"name": ["Ada", "Bob"], "age": [36, 9]})
    assert kgweld.query({"t": frame}, "SELECT ?n { ?x t:name ?n } ORDER BY ?n").rows["n"].to_list() == [
        "Ada",
        "Bob",
    ]
    run = kgweld.fuse([frame], tmp_path / "run", base_iri="http://x.example/people#").output
    assert (
        kgweld.query(run, "SELECT ?n { ?x property:name ?n ; property:age ?a FILTER(?a > 10) }").rows.item()
        == "Ada"
    )


def test_the_command(source, tmp_path):
    (tmp_path / "q.rq").write_text("\ufeff" + X + "\r\nASK { :tom a :Cat }", encoding="utf-8")
    result = CliRunner().invoke(app, ["query", str(source), str(tmp_path / "q.rq"), "--format", "json"])
    assert json.loads(result.stdout)["boolean"] is True
    assert CliRunner().invoke(app, ["query", str(source), "ASK {}", "--format", "ttl"]).exit_code == 2
    assert (
        CliRunner()
        .invoke(app, ["query", str(source), "ASK {}", "-o", str(source), "--format", "csv"])
        .exit_code
        == 1
    )


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT ?x {\n?x ?y }", "line 2: not valid SPARQL"),
        ("ASK { ?x foaf:name ?y }", "prefix may be undeclared"),
        ("# why\n" + X + "DELETE WHERE { ?s ?p ?o }", "only reads"),
        ("ASK { ?s ?p ?o FILTER(<x:f>(?o)) }", "not supported"),
        ("missing.rq", "no such file"),
        ("ASK " + "{" * 20_000 + "}" * 20_000, "nested"),
    ],
    ids=range(6),
)
def test_bad_queries(source, query, message):
    with pytest.raises(kgweld.InputError, match=message):
        kgweld.query(source, query)


def test_a_generated_query_does_not_overflow_the_stack(source):
    assert kgweld.query(source, "ASK { FILTER(" + "false || " * 20_000 + "true) }")


def test_no_query_reaches_a_server(source):
    calls = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def parse_request(self):
            calls.append(self.raw_requestline)
            return False

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"<http://127.0.0.1:{server.server_port}/>"
        for query in (
            f"ASK {{ SERVICE {url} {{ ?s ?p ?o }} }}",
            f"ASK {{ ?a ?b ?c FILTER(1<2)sErViCeSILENT#>\n{url}{{?s ?p ?o}} }}",
            f"ASK {{ \\u0053ERVICE {url} {{ ?s ?p ?o }} }}",
            f"LOAD {url}",
        ):
            with pytest.raises(kgweld.InputError):
                kgweld.query(source, query)
        assert not kgweld.query(source, f"ASK FROM {url} {{ ?s ?p ?o }}")
        server.shutdown()
    assert not calls
    assert kgweld.query(source, 'PREFIX service: <x:service> ASK { BIND("SERVICE <x:> {" AS ?service) }')


def test_a_character_that_xml_forbids_is_not_written_as_xml(source):
    answer = kgweld.query(source, 'SELECT ?x { BIND("a\\bc" AS ?x) }')
    assert json.loads(answer.text("json"))["results"]["bindings"][0]["x"]["value"] == "a\bc"
    with pytest.raises(kgweld.InputError, match=r"U\+0008"):
        answer.text("xml")


def test_a_pattern_without_variables_has_one_empty_solution_if_it_holds(source):
    for pattern, solutions in (":tom a :Cat", [{}]), (":tom a :Dog", []):
        answer = kgweld.query(source, X + f"SELECT * {{ {pattern} }}")
        assert json.loads(answer.text("json"))["results"]["bindings"] == solutions
