import gzip
import hashlib
import sqlite3
from contextlib import closing

import pytest

import kgweld
from kgweld import InputError
from kgweld.formats import ReadOptions
from kgweld.formats.databases import sqlite as engine
from kgweld.formats.files import File

PEOPLE = (
    "CREATE TABLE people (id INTEGER PRIMARY KEY, name); INSERT INTO people VALUES (1, 'Ada'), (2, 'Bo');"
)


def test_values_are_exact(sqlite, read):
    path = sqlite("""
        CREATE TABLE t (id INTEGER PRIMARY KEY, v, twice AS (id * 2));
        INSERT INTO t VALUES (1, 0.1 + 0.2), (2, 9007199254740993), (3, x'00ff'), (4, zeroblob(2000)),
            (5, '{"a": 1.50}'), (6, 5.0), (7, NULL), (8, 'a' || char(0) || 'b');
    """)
    facts = read(path).facts
    assert {row: value for row, column, value in facts if column == "v"} == {
        **{"1": "0.30000000000000004", "2": "9007199254740993", "3": "00ff", "5": '{"a": 1.50}', "6": "5"},
        **{"4": f"sha256:{hashlib.sha256(bytes(2000)).hexdigest()}", "8": "a\0b"},
    }
    assert ("7", "twice", "14") in facts


def test_keys_that_lead_nowhere_lose_nothing(sqlite, read):
    found = read(
        sqlite(f"""{PEOPLE}
        CREATE TABLE pets (tag TEXT PRIMARY KEY, Owner REFERENCES PEOPLE (ID), vet REFERENCES gone (id));
        CREATE TABLE walks (who REFERENCES people, whom REFERENCES pets);
        INSERT INTO pets VALUES ('rex', 1, 5), ('tom', 9, NULL);
        INSERT INTO walks VALUES (2, 'rex'), (7, 'tom');
    """)
    )
    assert {
        ("rex", "Owner", ">1"),
        ("tom", "Owner", "9"),
        ("rex", "vet", "5"),
        ("2", "walks", ">rex"),
    } <= found.facts
    assert {("who", "7"), ("whom", ">tom")} <= {fact[1:] for fact in found.facts}
    assert '1 of the values of "Owner" are in no row of "people"' in found.notes


def test_a_log_is_read_as_of_one_moment_and_nothing_is_written(sqlite, read):
    path = sqlite(f"PRAGMA journal_mode = WAL; {PEOPLE}", "data/shop")
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("INSERT INTO people VALUES (3, 'only in the log')")
        before = path.read_bytes()
        found = read(path.parent)
        assert (found.ids, found.notes) == (["1", "2", "3"], "")
        with engine.snapshot(File(path)) as ((people,), fetch):
            writer.execute("DELETE FROM people")
            assert fetch(people).height == 3
        assert path.read_bytes() == before


def test_two_databases_in_a_folder_do_not_share_their_ids(sqlite, read):
    sqlite(PEOPLE, "data/eu.db")
    folder = sqlite(PEOPLE, "data/us.db").parent
    assert read(folder).ids == [f"{name}.db/people/{row}" for name in ("eu", "us") for row in (1, 2)]
    assert read(folder, options=ReadOptions(entity="people")).ids == ["1", "2"]


def test_a_table_without_a_key_is_not_taken_for_another_by_its_row_numbers(sqlite, read):
    log = "CREATE TABLE log (id, event); INSERT INTO log VALUES (1, 'start'), (2, 'stop');"
    assert read(sqlite(PEOPLE + log)).ids == ["log/1", "log/2", "people/1", "people/2"]
    sqlite(PEOPLE, "data/eu.db")
    notes = "CREATE TABLE notes (people_id, note); INSERT INTO notes VALUES (1, 'a'), (2, 'b');"
    found = read(sqlite(PEOPLE + notes, "data/us.db").parent)
    assert {fact[0] for fact in found.facts if fact[1] == "note"} == {"us.db/people/1", "us.db/people/2"}


def test_the_hash_is_of_the_rows_whatever_their_order(sqlite, read):
    script = "CREATE TABLE t (a, b); INSERT INTO t VALUES {}"
    rows = "(1, ''), (2, 'x')", "(2, 'x'), (1, '')", "(1, NULL), (2, 'x')"
    first, same, other = (
        read(sqlite(script.format(r), f"{n}.db")).files[0].sha256 for n, r in enumerate(rows)
    )
    assert first == same != other


def test_a_compressed_or_oddly_named_file(sqlite, read):
    path = sqlite(
        f"PRAGMA journal_mode = WAL; {PEOPLE} CREATE VIRTUAL TABLE s USING fts5(x)", "a?b#c%20.data"
    )
    assert read("shop.db.gz", gzip.compress(path.read_bytes())).ids == read(path).ids == ["1", "2"]


@pytest.mark.parametrize("pragma", ["encoding = 'UTF-16be'", "page_size = 512", "page_size = 65536"])
def test_how_the_file_is_laid_out_changes_nothing(pragma, sqlite, read):
    table = "CREATE TABLE t (é TEXT PRIMARY KEY, n INT) STRICT, WITHOUT ROWID; INSERT INTO t VALUES ('峰', 1)"
    assert read(sqlite(f"PRAGMA {pragma}; {table}")).facts == {("峰", "é", "峰"), ("峰", "n", "1")}


def test_bad_files_get_clear_errors(sqlite, read):
    with pytest.raises(InputError, match=r"cut\.db: cannot be read as SQLite"):
        read("cut.db", sqlite(PEOPLE).read_bytes()[:5000])
    with pytest.raises(InputError, match="not a database"):
        read("text.sqlite", "id,name\n" * 100)
    latin = sqlite("CREATE TABLE t (name); INSERT INTO t VALUES (CAST(x'4ae9' AS TEXT))", "latin.db")
    with pytest.raises(InputError, match="not UTF-8"):
        read(latin)
    assert read(latin, options=ReadOptions(encoding="cp1252")).ids == ["Jé"]


def test_an_output_never_replaces_the_database(sqlite):
    path = sqlite(PEOPLE)
    with pytest.raises(InputError, match="would replace an input"):
        kgweld.align([f"shop=sqlite:///{path}?tables=people"], path)
