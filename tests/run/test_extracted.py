"""Graphs drawn from text: bare names, with a confidence beside each triple."""

import json

import polars as pl
import pytest
import rdflib

import kgweld

TRIPLES = [
    ("Ada Lovelace", "born in", "London", 0.9),
    ("Ada Lovelace", "wrote", "Notes on the Engine", 0.8),
    ("Ada Lovelace", "birth year", "1815", 0.7),
    ("London", "capital of", "England", 1.0),
]
FIELDS = ("head", "relation", "tail", "confidence")
FILES = {
    "drawn.jsonl": "\n".join(json.dumps(dict(zip(FIELDS, row, strict=True))) for row in TRIPLES),
    "drawn.csv": "\n".join(",".join(map(str, row)) for row in [FIELDS, *TRIPLES]),
}


@pytest.mark.parametrize("name", FILES)
def test_further_cells_describe_the_triple(write, tmp_path, name):
    source = write(name, FILES[name])
    run = kgweld.fuse([source], tmp_path / "out")
    assert sorted(run.clusters["id"]) == run.entities["known_as"].to_list() == ["Ada Lovelace", "London"]
    assert run.facts.height == 2 * len(TRIPLES)
    graph = rdflib.Graph().parse(tmp_path / "out" / "graph.nt")
    rows = graph.query("SELECT ?c { ?edge rdf:object 1815 ; ?p ?c FILTER strEnds(str(?p), 'confidence') }")
    assert [float(row[0]) for row in rows] == [0.7]
    assert kgweld.fuse([source], config=tmp_path / "out" / "kgweld.toml").facts.equals(run.facts)


def test_a_triple_with_a_confidence_needs_its_object(write):
    with pytest.raises(kgweld.InputError, match="line 6: a triple lacks"):
        kgweld.fuse([write("drawn.csv", FILES["drawn.csv"] + "\nLondon,founded,,0.5")])


def test_an_entity_is_not_known_by_its_e_mail_address():
    people = pl.DataFrame({"contact": ["ada@x.example", "bob@y.example"], "firm": ["Acme", "Globex"]})
    assert kgweld.fuse([people]).entities["known_as"].to_list() == ["Acme", "Globex"]


def test_one_name_in_two_languages_is_shown_once(write):
    graph = write("g.ttl", ':a rdfs:label "Paris"@en, "Paris"@fr, "Parigi"@it .')
    assert kgweld.fuse([graph]).entities["label"].to_list() == ["Parigi | Paris"]


def test_the_config_of_nodes_and_edges_in_one_file_can_be_passed_back(write, tmp_path):
    nodes, edges = [{"name": "Ada"}, {"name": "Bob"}], [{"source": "Ada", "type": "knows", "target": "Bob"}]
    source = write("drawn.json", json.dumps({"entities": nodes, "relations": edges}))
    run = kgweld.fuse([source], tmp_path / "out")
    assert kgweld.fuse([source], config=tmp_path / "out" / "kgweld.toml").facts.equals(run.facts)
