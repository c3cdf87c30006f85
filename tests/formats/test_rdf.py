import json

import polars as pl
import pyoxigraph as ox
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from kgweld.errors import InputError
from kgweld.formats import ReadOptions, read_sources
from kgweld.formats.files import File
from kgweld.formats.rdf import ntriples
from kgweld.graph import Kind

PREFIXES = """@prefix : <http://e/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
TURTLE = PREFIXES + ':a :name "Zoë"@de ;\n  :knows :b .\n'
FACTS = {("http://e/a", "http://e/name", "Zoë"), ("http://e/a", "http://e/knows", ">http://e/b")}


def written(suffix):
    return ox.serialize(ox.parse(TURTLE, ox.RdfFormat.TURTLE), format=ox.RdfFormat.from_extension(suffix))


@pytest.mark.parametrize("suffix", ["nt", "nq", "ttl", "trig", "rdf", "jsonld"])
def test_each_syntax_by_suffix_and_by_content(read, suffix):
    assert read(f"g.{suffix}", written(suffix)).facts == FACTS
    assert read("g.txt", written(suffix)).facts == FACTS
    assert read(f"g.{suffix}", written(suffix).decode().encode("utf-16")).facts == FACTS


def test_records_are_subjects_and_objects_but_not_classes_or_properties(read):
    text = (
        PREFIXES
        + """:a a :Person ; :knows :b ; :at [ :n 1 ] . :knows rdfs:label "k" .
    :Dog rdfs:subClassOf :Animal . :Cat a owl:Class . :unused a owl:ObjectProperty ."""
    )
    assert read("g.ttl", text).ids == ["_:anon1", "http://e/a", "http://e/b"]


def test_an_iri_is_one_term_and_a_blank_node_is_local(write):
    text = "<http://e/a> <http://e/p> _:x .\n"
    graph = read_sources([write("a.nt", text), write("b.nt", text)])
    assert graph.statements["subject"].n_unique() == 1
    assert graph.statements["object"].n_unique() == 2
    assert graph.records.height == 4


def test_unlabelled_nodes_get_the_same_labels_every_time(write):
    path = write("g.ttl", PREFIXES + ":a :p [ :q 1 ], [ :q 2 ], (1 2), _:anon1 .")
    first, second = read_sources([path]), read_sources([path])
    assert_frame_equal(first.terms, second.terms)
    assert_frame_equal(first.statements, second.statements)
    assert (first.terms["kind"] == Kind.BLANK).sum() == 5


def test_lines_and_named_graphs(read):
    assert sorted(read("g.ttl", TURTLE).lines.values()) == [3, 4]
    assert sorted(read("g.ttl", PREFIXES + ':a :p """x\ny""" .\n:a :q "" .').lines.values()) == [4, 5]
    assert list(read("g.nt", "# c\n\n<http://e/a>\t<http://e/p> _:b.\n").lines.values()) == [3]
    graph = read(
        "g.nq", '<http://e/a> <http://e/p> "x y" <http://e/g> .\n<http://e/a> <http://e/p> "z" .'
    ).graph
    assert graph.statements["graph"].to_list() == [graph.iri("http://e/g"), None]


def test_lines_are_counted_across_blocks(read, monkeypatch):
    blocks = File.blocks
    monkeypatch.setattr(File, "blocks", lambda file, size=50, **how: blocks(file, size, **how))
    result = read("g.nt", "".join(f'<http://e/a> <http://e/p> "{n}" .\r\n' for n in range(1, 21)))
    assert {int(fact[2]): line for fact, line in result.lines.items()} == {n: n for n in range(1, 21)}


def test_literals_are_kept_as_written(read):
    graph = read(
        "g.ttl", PREFIXES + ':a :p 007, "007", "007"^^<http://www.w3.org/2001/XMLSchema#string> .'
    ).graph
    assert graph.terms.filter(kind=Kind.LITERAL)["text"].to_list() == ["007", "007"]


def test_a_bad_line_stops_the_run_or_is_set_aside(read):
    text = "<http://e/a b> <http://e/p> _:x .\n".join([written("nt").decode()] * 2)
    with pytest.raises(InputError, match=r"g\.nt, line 3"):
        read("g.nt", text)
    result = read("g.nt", text, skip_bad_rows=True)
    assert result.facts == FACTS
    assert [line for line, *_ in result.files[0].skipped] == [3]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.ttl", TURTLE + ":a :b .", "line 5"),
        ("g.nt", TURTLE + ":a :b .", "line 5"),
        ("g.rdf", written("rdf")[:-12], "not well-formed"),
        ("g.ttl", PREFIXES, "no records"),
        ("g.ttl", PREFIXES + ":a :b <<( :c :d :e )>> .", "RDF 1.2"),
        ("g.jsonld", '[{"@id": "http://e/a b", "p": 1}, {"@id": "http://e/c", "p": 1}]', "not an IRI"),
        ("g.jsonld", '{"@context": "https://context.example/", "name": "x"}', "fetches nothing"),
        (
            "g.jsonld",
            '{"@id": "http://e/a", "p": {"@context": "https://context.example/", "q": 1}}',
            "context",
        ),
    ],
    ids=lambda value: value[-20:],
)
def test_refusals(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


def test_json_ld_loses_no_key_that_its_context_lacks(read):
    document = {"@context": {"name": "http://e/name"}, "@id": "http://e/a", "name": "x", "shoe size": 9}
    assert read("g.jsonld", json.dumps(document)).facts == {
        ("http://e/a", "http://e/name", "x"),
        ("http://e/a", "shoe size", "9"),
    }


def test_json_with_a_remote_context_is_plain_json(read):
    text = '[{"@context": "https://context.example/", "@id": "a", "name": "x"}]'
    assert ("a", "name", "x") in read("g.json", text).facts
    assert ("a", "name", "x") in read("g.jsonld", text, ReadOptions(format="json")).facts


def test_an_ill_formed_language_tag_is_respelled(read):
    result = read("g.nt", '<http://e/a> <http://e/p> "x"@frenchandgerman .\n')
    assert result.graph.terms["language"].drop_nulls().to_list() == ["x-frenchan-dgerman"]
    assert "frenchandgerman" in result.notes


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text() | st.text('"\\ .@^<>\n'), min_size=1, max_size=4), st.booleans())
def test_any_literal_comes_back(read, texts, escaped):
    spell = json.dumps if escaped else lambda text: str(ox.Literal(text))
    texts = [text for text in texts if all(ord(c) < 0x10000 for c in text)] or [""]
    result = read("g.nt", "".join(f"<http://e/a> <http://e/p> {spell(text)}@en .\n" for text in texts))
    assert {fact[2] for fact in result.facts} == set(texts)


@settings(max_examples=300)
@given(st.text("a1:/#?%[]@. é\ufffd{\\", max_size=8))
def test_the_quick_path_accepts_no_iri_that_the_parser_refuses(rest):
    for iri in (f"http:{rest}", f"http://{rest}"):
        if pl.Series([f"<{iri}>"]).str.contains(f"^{ntriples.PLAIN_IRI}$").item():
            assert ox.NamedNode(iri).value == iri
