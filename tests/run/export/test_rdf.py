import json

import polars as pl
import pyoxigraph as ox
import pytest
import rdflib
from rdflib import PROV, RDF, RDFS, Literal, URIRef

import kgweld
from kgweld.graph.vocabulary import DEFAULT_BASE

OWN = rdflib.Namespace(f"{DEFAULT_BASE}/run/")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")


@pytest.fixture(autouse=True)
def literals_as_written(monkeypatch):
    monkeypatch.setattr(rdflib, "NORMALIZE_LITERALS", False)


def triples(graph):
    """With every blank node alike, since parsers rename them."""
    return sorted(tuple("_" if isinstance(t, rdflib.BNode) else t.n3() for t in triple) for triple in graph)


def stated(run, name="graph.nt"):
    return triples(rdflib.Graph().parse(run.output / name))


@pytest.mark.parametrize("name", ["graph.ttl", "graph.jsonld", "graph.nt"])
def test_each_syntax_holds_the_fused_graph_and_no_more(name, demo, odd, export, small_batches):
    for run in demo, odd:
        path = export(run, name)
        assert triples(rdflib.Graph().parse(path)) == stated(run)
        assert set(ox.parse(path=path)) == set(ox.parse(path=run.output / "graph.nt"))
    assert triples(rdflib.Graph().parse(export(odd, name, graph="inferred"))) == stated(odd, "inferred.nt")


def test_json_ld_has_one_object_for_an_entity(demo, export, small_batches):
    nodes = json.loads(export(demo, "graph.jsonld").read_text())["@graph"]
    entities = [node for node in nodes if node["@id"].startswith("entity:")]
    assert [node["@id"] for node in entities] == sorted("entity:" + demo.entities["entity"])
    assert all("owl:sameAs" in node for node in entities)


def test_a_source_has_a_graph_of_what_it_said_and_stands(demo, export, small_batches):
    dataset = rdflib.Dataset()
    dataset.parse(export(demo, "graph.nq"))
    assert triples(dataset.default_graph) == stated(demo)
    for (source,), facts in demo.facts.group_by("source"):
        said = {
            (s.split("/")[-1], str(p), str(o).split("/entity/")[-1])
            for s, p, o in dataset.graph(OWN[f"source/{source}"])
        }
        accepted = facts.filter(pl.col("chosen") | (pl.col("status") == "accepted"))
        allowed = facts.filter(pl.col("status").is_in(["accepted", "unresolved"]))
        least, most = (
            {(e.split("/")[-1], p, v) for e, p, v in f["entity", "property", "value"].rows()}
            for f in (accepted, allowed)
        )
        assert least <= said <= most

    disputed = dataset.graph(OWN["graph/disputed"])
    lost = demo.facts.filter(pl.col("status") == "rejected", pl.col("kind") != "placeholder")
    claims = list(disputed.subjects(OWN["term/status"], Literal("rejected")))
    assert len(claims) == lost.height > 0
    for claim in claims:
        triple = tuple(disputed.value(claim, place) for place in (RDF.subject, RDF.predicate, RDF.object))
        assert not any(triple in graph for graph in dataset.graphs())
        assert disputed.value(claim, PROV.wasDerivedFrom).split("/")[-1] in lost["source"]

    described = dataset.graph(OWN["graph/provenance"])
    files = described.objects(OWN["graph/asserted"], PROV.wasDerivedFrom / PROV.wasDerivedFrom / RDFS.label)
    assert sorted(map(str, files)) == ["atlas.ttl", "guidebook.json", "survey.csv"]


def test_inferred_facts_have_a_graph_of_their_own(odd, export):
    dataset = rdflib.Dataset()
    dataset.parse(path := export(odd, "graph.nq"))
    place = (None, RDF.type, URIRef("http://x.example/Place"))
    assert [graph.identifier for graph in dataset.graphs() if place in graph] == [OWN["graph/inferred"]]
    assert len(list(ox.parse(path=path))) == len(list(odd.to_rdflib(provenance=True).quads()))
    assert str(odd.output.parent) not in path.read_text()


def test_facts_from_text_are_only_in_their_own_graph(write, tmp_path):
    heights = {"Arvola": 2310, "Brennik": 1874, "Corvatsch": 3451, "Dornkogel": 2766, "Eskarra": 1203}
    survey = write(
        "survey.csv", "name,height\nFjellhorn,\n" + "".join(f"{n},{h}\n" for n, h in heights.items())
    )
    said = (f"{name} rises to {height} metres." for name, height in (heights | {"Fjellhorn": 2989}).items())
    run = kgweld.fuse([survey, write("guide.txt", "\n\n".join(said))], tmp_path / "run")
    for result in run, kgweld.open_run(run.output):
        dataset = result.to_rdflib(provenance=True)
        assert {g for *_, o, g in dataset.quads() if str(o) == "2989"} == {OWN["graph/extracted"]}
        assert OWN["source/guide"] in dataset.graph(OWN["graph/provenance"]).objects(OWN["graph/extracted"])
        assert 2989 not in result.to_polars()["height"]


def test_to_rdflib(odd, monkeypatch):
    expected = stated(odd), stated(odd, "inferred.nt")
    monkeypatch.setattr(rdflib, "NORMALIZE_LITERALS", True)
    for run in odd, kgweld.open_run(odd.output):
        assert (triples(run.to_rdflib()), triples(run.to_rdflib(graph="inferred"))) == expected
