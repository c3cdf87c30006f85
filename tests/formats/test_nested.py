"""JSON and XML."""

import json

import pytest

from kgweld.errors import InputError
from kgweld.formats import ReadOptions

ITEMS = '[{"id": "a", "n": 1.50, "geo": {"town": "Lima"}}, {"id": "b", "n": 2, "geo": {"town": "Quito"}}]'
FACTS = {
    *[("a", "id", "a"), ("a", "n", "1.50"), ("a", "geo.town", "Lima")],
    *[("b", "id", "b"), ("b", "n", "2"), ("b", "geo.town", "Quito")],
}
A, B = ITEMS[1:-1].replace("}}, ", "}}\n").split("\n")
XML = '<r id="a"><n>1.50</n><geo town="Lima"/></r>\n<{0} id="b"><n>2</n><geo><town>Quito</town></geo></{0}>'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.json", ITEMS),
        ("t.json", f'{{"count": 2, "data": {{"items": {ITEMS}}}, "errors": []}}'),
        ("t.json", f"{A}\n{B}\n"),
        ("t.jsonl", f"{A}\n\n{B}"),
        ("t.jsonl", ITEMS),
        ("t.txt", ITEMS),
        ("t.json", f'[{{"node": {A}}}, {{"node": {B}}}]'),
        (
            "t.xml",
            f"<all>{XML.format('r')}</all>".replace("<n>", '<field name="n">').replace("</n>", "</field>"),
        ),
        ("t.xml", f"<all>{XML.format('r')}</all>"),
        ("t.xml", f"<all><made>now</made>{XML.format('r')}</all>"),
        ("t.xml", f'<x:all xmlns:x="urn:x"><head><by>me</by></head><body>{XML.format("r")}</body></x:all>'),
    ],
)
def test_the_main_list_is_found(read, name, text):
    assert {fact for fact in read(name, text).facts if fact[0] != "file/t"} == FACTS


def test_what_is_outside_the_records_is_named(read):
    assert "about the file: count" in read("t.json", f'{{"count": 2, "data": {ITEMS}}}').notes


def test_lists_side_by_side_keep_their_own_ids(read):
    text = '{"buyers": [{"id": 1, "name": "Ada"}], "sellers": [{"id": 1, "name": "Bob"}]}'
    assert read("t.json", text).ids == ["buyers/1", "sellers/1"]
    text = '<all><paper id="a" by="x"/><book id="b" by="y"/><paper id="c" by="z"/></all>'
    assert read("t.xml", text).ids == ["a", "b", "c"]


def test_records_can_be_chosen(read):
    text = f'{{"a": {ITEMS}, "b": [{{"id": "c"}}]}}'
    assert read("t.json", text, ReadOptions(records="b")).ids == ["c"]
    assert read("t.json", text).ids == ["a", "b", "c"]


@pytest.mark.parametrize(
    "document",
    [
        {"PE": {"town": "Lima"}, "EC": {"town": "Quito"}},
        [["key", "town"], ["PE", "Lima"], ["EC", "Quito"]],
        {"columns": ["key", "town"], "data": [["PE", "Lima"], ["EC", "Quito"]]},
        {"key": {"0": "PE", "1": "EC"}, "town": {"0": "Lima", "1": "Quito"}},
        {"key": ["PE", "EC"], "town": ["Lima", "Quito"]},
    ],
)
def test_other_ways_to_write_a_table(read, document):
    assert {("PE", "town", "Lima"), ("EC", "town", "Quito")} < read("t.json", json.dumps(document)).facts


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.json", '{"id": "a", "name": "x", "cast": [{"who": "p"}, {"who": "q"}]}'),
        ("t.xml", "<films><film><id>a</id><cast><who>p</who></cast><cast><who>q</who></cast></film></films>"),
        ("t.xml", "<db><film><id>a</id><cast><who>p</who></cast><cast><who>q</who></cast></film></db>"),
    ],
)
def test_one_record_alone(read, name, text):
    assert {("a", "cast.who", "p"), ("a", "cast.who", "q")} < read(name, text).facts


def test_a_nested_object_with_an_id_is_a_record(read):
    buyer = {"id": 1, "name": "Ada"}
    result = read("orders.json", json.dumps([{"id": 1, "buyer": buyer}, {"id": 2, "buyer": buyer}]))
    assert result.ids == ["1", "2", "buyer/1"]
    assert {("2", "buyer", ">buyer/1"), ("buyer/1", "buyer.name", "Ada")} < result.facts


def test_a_nested_copy_of_a_record_is_that_record(read):
    ada, bob = {"id": 1, "name": "Ada"}, {"id": 2, "name": "Bob"}
    result = read("t.json", json.dumps([{**ada, "friends": [bob]}, bob]))
    assert result.ids == ["1", "2"]
    assert ("1", "friends", ">2") in result.facts


def test_lists_pairs_and_repeated_keys(read):
    result = read(
        "t.json", '[{"id": 1, "at": [1.5, 2], "tags": ["x", ["y"], null], "k": true, "k": "\\ud800"}]'
    )
    expected = {("at.0", "1.5"), ("at.1", "2"), ("tags", "x"), ("tags", "y"), ("k", "true"), ("k", "\ufffd")}
    assert {fact[1:] for fact in result.facts} == {("id", "1"), *expected}


def test_a_map_does_not_become_a_column_for_each_key(read):
    items = [
        {"id": n, "money": {f"C{n % 30}": {"sign": str(n)}}, "specs": {f"s{n % 30}": n}} for n in range(60)
    ]
    result = read("t.json", json.dumps(items))
    assert {("31", "money.key", "C1"), ("31", "money.sign", "31"), ("31", "specs.s1", "31")} < result.facts


def test_a_geojson_feature_is_one_record(read):
    feature = {"type": "Feature", "properties": {"id": "a"}, "geometry": {"coordinates": [1.5, 2]}}
    result = read("t.geojson", json.dumps({"features": [feature]}))
    assert result.ids == ["a"]
    assert ("a", "geometry.coordinates.1", "2") in result.facts


def test_lines(read):
    result = read("t.json", '[\n{"id": "{",\n "geo":\n {"x": 1}},\n{"id": "b"}]')
    assert result.lines == {("{", "id", "{"): 2, ("{", "geo.x", "1"): 4, ("b", "id", "b"): 5}
    assert read("t.xml", f"<all>\n{XML.format('r')}</all>").lines[("b", "n", "2")] == 3


def test_attributes_and_mixed_text(read):
    result = read("t.xml", '<as><a id="1"><t>H<sub>2</sub>O</t><p unit="kg">3</p></a></as>')
    assert {("1", "t", "H2O"), ("1", "p", "3"), ("1", "p.unit", "kg")} < result.facts


def test_xml_is_decoded_as_it_declares(read):
    text = '<?xml version="1.0" encoding="koi8-r"?><as><a id="1" n="да"/></as>'
    assert ("1", "n", "да") in read("t.xml", text.encode("koi8-r")).facts
    assert ("1", "n", "да") in read("t.xml", text).facts


def test_a_bad_json_line_can_be_set_aside(read):
    text = f"{A}\n{{oops\n{B}\n"
    with pytest.raises(InputError, match="line 2"):
        read("t.jsonl", text)
    assert read("t.jsonl", text, skip_bad_rows=True).facts == FACTS


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.json", '[\n{"a": 1},\n{"a": }]', "line 3: not valid JSON"),
        ("t.json", "[" * 5000 + "]" * 5000, "nested more than"),
        ("t.jsonl", '{"a":' * 5000, "nested more than"),
        ("t.json", "[]", "no records"),
        ("t.json", "{}", "no records"),
        ("t.json", '{"count": 0, "items": []}', "no records"),
        ("t.xml", "<a/>", "no records"),
        ("t.xml", "<a>\n<b>AT&T</b></a>", "line 2: not well-formed"),
        ("t.xml", "<a>" * 5000, "nested more than"),
        ("t.xml", f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a>&e10;</a>', "amplification"),
        ("t.rdf", f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a/>', "entities expand"),
        ("t.xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a><b>&e;</b></a>', "outside the file"),
        ("t.txt", "<!DOCTYPE html>\n<html><body>Not found</body></html>", "web page"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)
