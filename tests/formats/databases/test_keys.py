"""What both engines must do alike."""

import json

import pytest

import kgweld
from kgweld import InputError
from kgweld.formats import ReadOptions, read_table
from kgweld.graph.vocabulary import TYPE

SHOP = """
CREATE TABLE staff (name text, no integer PRIMARY KEY, boss integer REFERENCES staff, mail text UNIQUE);
CREATE TABLE cards (holder integer PRIMARY KEY REFERENCES staff, colour text);
CREATE TABLE shelves (aisle text, place integer, keeper text REFERENCES staff (mail),
    PRIMARY KEY (aisle, place));
CREATE TABLE goods (id integer PRIMARY KEY, name text, staff_id integer, a text, p integer,
    FOREIGN KEY (a, p) REFERENCES shelves);
CREATE TABLE sells (who integer REFERENCES staff, what integer REFERENCES goods, PRIMARY KEY (who, what));
CREATE TABLE likes (id integer PRIMARY KEY, fan integer REFERENCES staff, idol integer REFERENCES staff,
    UNIQUE (fan, idol));
CREATE VIEW names AS SELECT name FROM staff;
INSERT INTO staff VALUES ('Ada', 1, NULL, 'ada@x'), ('Bo', 2, 1, 'bo@x');
INSERT INTO cards VALUES (2, 'red');
INSERT INTO shelves VALUES ('A+1', 2, 'bo@x'), ('A', 3, NULL);
INSERT INTO goods VALUES (1, 'Tea', 2, 'A+1', 2), (2, 'Jam', 1, 'A', NULL);
INSERT INTO sells VALUES (1, 2), (2, 2);
INSERT INTO likes VALUES (1, 2, 1);
"""


def test_primary_keys_are_ids_and_foreign_keys_relations(database, read):
    found = read(database(SHOP))
    assert found.ids == ["A%2B1+2", "A+3", "goods/1", "goods/2", "staff/1", "staff/2"]
    assert {fact for fact in found.facts if fact[2].startswith(">") and fact[1] != TYPE} == {
        ("staff/2", "boss", ">staff/1"),
        ("A%2B1+2", "keeper", ">staff/2"),
        ("goods/1", "a+p", ">A%2B1+2"),
        ("staff/1", "sells", ">goods/2"),
        ("staff/2", "sells", ">goods/2"),
        ("staff/2", "likes", ">staff/1"),
    }
    assert {
        ("staff/2", "colour", "red"),
        ("staff/2", TYPE, ">class/cards"),
        ("staff/2", TYPE, ">class/staff"),
        ("goods/1", "staff_id", "2"),
        ("goods/2", "a", "A"),
    } <= found.facts
    assert ("staff/2", "boss", "1") not in found.facts
    assert not found.notes


def test_tables_are_chosen_by_name_or_pattern(database, read):
    url = database(SHOP)
    assert ("1", "name", "Tea") in read(f"{url}?tables=GOODS").facts
    assert read(url, options=ReadOptions(tables=("s*f", "cards"))).ids == ["1", "2"]
    assert read(f"{url}?tables=names").ids == ["Ada", "Bo"]
    with pytest.raises(InputError, match=r'no table "gods"\.\nChoose among: cards, goods, likes, names'):
        read(f"{url}?tables=gods")
    assert read_table(f"{url}?table=cards").rows() == [("2", "red", None)]
    with pytest.raises(InputError, match=r"several tables(?s:.*)\?table=NAME"):
        read_table(url)


def test_text_and_odd_names_stay_as_written(database, read):
    url = database("""
        CREATE TABLE "a ""b""; c/%s" ("select" text PRIMARY KEY, "naïve ? %s" text, "^.*$" text);
        INSERT INTO "a ""b""; c/%s" VALUES ('004', '', NULL), ('NA', '\\N', ' x\t"y"\r\n\\n😀');
    """)
    assert read(url).facts == {
        *(("004", "select", "004"), ("004", "naïve ? %s", "")),
        *(("NA", "select", "NA"), ("NA", "naïve ? %s", "\\N"), ("NA", "^.*$", ' x\t"y"\r\n\\n😀')),
    }


def test_without_declared_keys_it_is_read_as_its_csv_files_are(database, read):
    files = {"customers.csv": "id,name\n1,Ada\n2,Bo\n", "orders.csv": "id,customer_id\n1,2\n2,2\n3,1\n"}
    url = database("""
        CREATE TABLE customers (id integer, name text); INSERT INTO customers VALUES (1, 'Ada'), (2, 'Bo');
        CREATE TABLE orders (id integer, customer_id integer);
        INSERT INTO orders VALUES (1, 2), (2, 2), (3, 1);
    """)
    assert {fact for fact in read(url).facts if fact[1] != TYPE} == read(files).facts


def test_a_run_gives_the_same_again_with_its_own_config(database, write, tmp_path):
    sources = [f"shop={database(SHOP)}", write("people.csv", "name,mail\nAda,ada@x\nBo,bo@x\n")]
    first = kgweld.fuse(sources, tmp_path / "first")
    kgweld.fuse(sources, tmp_path / "second", config=tmp_path / "first" / "kgweld.toml")
    assert (tmp_path / "first" / "graph.nt").read_text() == (tmp_path / "second" / "graph.nt").read_text()
    ada = first.clusters.filter(id="Ada")["entity"].item()
    assert sorted(first.clusters.filter(entity=ada)["id"]) == ["Ada", "staff/1"]
    inputs = json.loads((tmp_path / "first" / "run.json").read_text())["inputs"]
    assert sum(file["path"].endswith("#sells") for file in inputs) == 1


def test_a_database_without_rows_is_an_error(database, read):
    with pytest.raises(InputError, match="has no records"):
        read(database("CREATE TABLE a (id integer PRIMARY KEY, b integer REFERENCES a)"))


def test_files_may_have_composite_keys_too(read):
    assert read("t.csv", "a,b,c\n1,1,x\n1,2,y\n", ReadOptions(key="a+b")).ids == ["1+1", "1+2"]
