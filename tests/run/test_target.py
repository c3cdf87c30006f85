"""The fused graph speaks one vocabulary."""

import pytest
import rdflib
from rdflib import RDF

import kgweld

X = rdflib.Namespace("http://x.example/")
TARGET = """
:Peak a owl:Class ; rdfs:label "mountain" .
:p1 a owl:DatatypeProperty ; rdfs:label "altitude" .
:name a owl:DatatypeProperty . :count a owl:DatatypeProperty . :range a owl:ObjectProperty .
:climbed a owl:DatatypeProperty .
"""


def test_an_ontology_lends_its_terms_and_a_config_chooses_the_rest(example, write, tmp_path, caplog):
    config = write(
        "k.toml", '[[mappings]]\nname = "climbed"\nterms = [{ source = "atlas", term = "firstAscent" }]'
    )
    run = kgweld.fuse(example, tmp_path / "run", target_schema=write("t.ttl", TARGET), config=config)
    graph = rdflib.Graph().parse(run.output / "graph.nt")
    said = dict(graph.predicate_objects(graph.value(None, X.name, rdflib.Literal("K2"))))
    assert (said[RDF.type], said[X.p1].value, str(said[X.climbed])) == (X.Peak, 8611, "1954-07-31")
    assert {X["count"], X.range}.isdisjoint(said) and "found for country" in caplog.text
    assert (X.p1, RDF.type, rdflib.OWL.FunctionalProperty) in graph
    again = kgweld.fuse(example, tmp_path / "again", config=run.output / "kgweld.toml")
    assert (again.output / "graph.nt").read_bytes() == (run.output / "graph.nt").read_bytes()


def test_a_source_lends_its_names_and_units(example):
    k2 = kgweld.fuse(example, target_schema="survey").entities.filter(known_as="K2")
    assert float(k2["Height (ft)"][0]) == pytest.approx(8611 / 0.3048, abs=5) and "elevation" not in k2


def test_a_header_names_the_columns_and_their_units(write, tmp_path):
    source = write(
        "a.csv", "title,length,mass_lb,width\nAlpha,1500 m,220.5,3\nBeta,2.5 km,11.02,4\nGamma,90 m,5,9\n"
    )
    run = kgweld.fuse(
        [source], tmp_path / "run", target_schema=write("t.csv", "Name,Length (km),mass_kg,width_cm\n")
    )
    assert run.entities.select("Name", "Length (km)", "mass_kg", "width").row(0) == (
        "Alpha",
        "1.5",
        "100",
        "3",
    )
    graph = rdflib.Graph().parse(run.output / "graph.nt")
    assert rdflib.Literal("2.5", datatype=rdflib.XSD.decimal) in graph.objects()


def test_an_ontology_among_the_sources_binds_the_columns_that_take_its_terms(write):
    sources = [
        write("a.csv", "id,name,Born\n1,Ada,1815\n2,Bob,1900\n"),
        write("t.ttl", ":born rdfs:domain :Person ."),
    ]
    run = kgweld.fuse(sources, target_schema=sources[1], infer=True)
    assert run.inferred["object"].to_list() == [X.Person.n3()] * 2


def test_a_json_schema_names_the_columns(write):
    schema = write("t.json", '{"type": "array", "items": {"properties": {"fullName": {"type": "string"}}}}')
    assert (
        "fullName"
        in kgweld.fuse([write("a.csv", "Full Name,x\nAda,1\nBob,2\n")], target_schema=schema).entities
    )


def test_a_missing_target_is_refused(example):
    with pytest.raises(kgweld.InputError, match="no such file"):
        kgweld.fuse(example, target_schema="nowhere.ttl")
