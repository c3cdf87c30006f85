import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgweld.conflicts.claims.typed import type_claims
from kgweld.formats import read_sources
from kgweld.values import ValueKind, ValueOptions, type_values
from kgweld.values.text import fold, text_key


def test_fold_unescapes_transliterates_and_leaves_its_input_alone():
    text = pl.Series(["Caf&eacute; &amp; Bar", "Москва", "AT&T", None])
    assert fold(text).to_list() == ["cafe & bar", "moskva", "at&t", None]
    assert text[1] == "Москва"


@pytest.mark.parametrize(
    "same",
    [
        ("St. John's", "st johns"),
        ("São Tomé", "Sao Tome"),
        ("Straße", "STRASSE"),
        ("A & B", "A and B"),
        ("C-42", "c42"),
    ],
)
def test_spellings_of_one_name_share_a_key(same):
    assert text_key(pl.Series(same)).n_unique() == 1


@pytest.mark.parametrize(
    "different",
    [("C", "C++", "C#"), ("A", "A-", "A+"), ("1.5", "15", "1-5", "-15"), ("山西", "陕西"), ("$", "€")],
)
def test_signs_that_carry_meaning_keep_keys_apart(different):
    assert text_key(pl.Series(different)).n_unique() == len(different)


def test_placeholders_have_no_key_but_namibia_and_nadi_do(column):
    assert column(["12", "13", "NA", "n/a", "-", "Not Available", "[unknown]"]).keys[2:] == [None] * 5
    assert column(["NA", "DE", "FR", "N/A"]).keys == ["na", "de", "fr", None]
    assert column(["NAN", "SYD", "AKL"]).keys[0] == "nan"
    assert column(["NA", "Paris", "Rome", "Nan"]).keys == [None, "paris", "rome", "nan"]


def test_the_user_can_say_what_the_placeholders_are(column):
    assert column(["None", "Minor", "-999"], placeholders=("-999",)).keys == ["none", "minor", None]


@pytest.mark.parametrize(
    ("cells", "items"),
    [
        (["ES,FR", "SA,OM", "DE"], ["ES", "FR", "SA", "OM", "DE"]),
        (
            ["Drama, Crime", "Crime", "Crime, Drama", "n/a"],
            ["Drama", "Crime", "Crime", "Crime", "Drama", "n/a"],
        ),
        (["red|dark green", "blue"], ["red", "dark green", "blue"]),
        (["['oak', 'ash']", "['elm']"], ["oak", "ash", "elm"]),
        (["Paris, Texas", "Salem, Oregon", "Austin, Texas"], None),
        (["Acme, Inc.", "Korea, Republic of", "Tom &amp; Jerry"], None),
    ],
)
def test_lists_are_split_and_names_with_commas_are_not(column, cells, items):
    assert column(cells).items == (items or cells)


def test_people_are_one_in_either_order(column):
    typed = column(
        [
            "Foster, Ian",
            "Dr. Ian Foster",
            "Ian Foster, Ann Lee",
            "Lee, Ann; van der Berg, Jan",
            "Ian Foster, Jr.",
        ]
    )
    assert typed.kind == "people"
    assert typed.keys == ["ianfoster"] * 3 + ["annlee"] * 2 + ["janvanderberg", "ianfosterjr"]


@pytest.mark.parametrize(
    ("cells", "header", "kind"),
    [
        (["Yes", "no", "TRUE"], "value", "boolean"),
        (["NO", "NO"], "value", "code"),
        (["http://a.example/x", "www.b.example"], "value", "url"),
        (["48.85", "-33.9"], "lat", "latitude"),
        (["1.2.3", "10.0.1", "2.11.0"], "value", "code"),
        (["555-123-4567", "555-987-6543"], "value", "code"),
        (["19950622", "19061028", "20010101"], "value", "date"),
        (["12 Main St", "14 High Rd", "7 Elm Ave"], "value", "name"),
        (["May", "March", "June"], "value", "name"),
    ],
)
def test_kinds(column, cells, header, kind):
    assert column(cells, header=header).kind == kind


def test_row_numbers_are_counters_and_other_keys_are_not():
    keys = {
        "a": ["1", "2", "4"],
        "b": ["r17", "r18", "r30"],
        "c": ["2988507", "524901", "12"],
        "d": ["DE", "FR", "IT"],
    }
    graph = read_sources({name: pl.DataFrame({"id": ids}) for name, ids in keys.items()})
    assert type_values(graph).columns["kind"].to_list() == ["counter", "counter", "code", "code"]


def test_datatypes_and_language_tags_are_believed(tmp_path):
    (tmp_path / "g.ttl").write_text(
        '<urn:a> <urn:p> 1.234, 5.678; <urn:title> "Unknown"@en; <urn:link> <urn:b>.'
    )
    values = type_values(read_sources([tmp_path / "g.ttl"]))
    assert set(values.cells["key"]) == {"1.234", "5.678", "unknown"}
    assert values.columns["ambiguity"].count() == 0


def test_a_graph_without_literals_has_no_values(tmp_path):
    (tmp_path / "g.nt").write_text("<urn:a> <urn:p> <urn:b> .\n")
    values = type_values(read_sources([tmp_path / "g.nt"]))
    assert values.cells.is_empty() and values.columns.is_empty()


CELLS = st.lists(
    st.text("0123456789 .,:;/-+()°'$%&eTZamkn½٣é", max_size=24) | st.text(max_size=8), min_size=1, max_size=6
)


@given(CELLS)
def test_no_cell_is_lost_or_fatal_under_any_kind(cells):
    claims = pl.DataFrame({"value": cells}).join(
        pl.DataFrame({"attribute": ["guess", *map(str, ValueKind)]}), how="cross"
    )
    typed, _ = type_claims(
        claims.with_columns(source=pl.lit("s")), {str(kind): ValueOptions(kind) for kind in ValueKind}
    )
    assert set(typed["record"]) == set(range(len(claims)))


def test_a_note_with_a_semicolon_is_no_list(column):
    assert column(["Called, no answer; retry"]).items == ["Called, no answer; retry"]
    assert column(["oak; ash"]).items == ["oak", "ash"]
