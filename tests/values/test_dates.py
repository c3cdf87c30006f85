import datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgweld.conflicts.claims.typed import type_claims

FORMATS = ["%Y-%m-%d", "%d.%m.%Y", "%B %d, %Y", "%d %b %Y", "%a %d-%b-%Y", "%Y/%m/%d", "%Y-%m-%dT00:00:00"]


@given(st.dates(datetime.date(1700, 1, 2), datetime.date(2099, 1, 1)))
def test_every_spelling_of_a_date_has_its_iso_key(date):
    cells = [date.strftime(spelling) for spelling in FORMATS]
    typed, _ = type_claims(pl.DataFrame({"source": FORMATS, "attribute": "a", "value": cells}))
    assert set(typed["key"]) == {date.isoformat()}
    assert set(typed["number"]) == {(date - datetime.date(1970, 1, 1)).days}


@pytest.mark.parametrize(
    ("cell", "key"),
    [
        ("3. März 1921", "1921-03-03"),
        ("1er août 1921", "1921-08-01"),
        ("3 de marzo de 1921", "1921-03-03"),
        ("1921年3月3日", "1921-03-03"),
        ("March 3rd, 1921", "1921-03-03"),
        ("March 1921", "1921-03"),
        ("1921", "1921"),
        ("1921-00-00", "1921"),
        ("8:12 PMDec 08", "--12-08T20:12"),
        ("Thu., Dec.08, 2011 9:34 a.m.", "2011-12-08T09:34"),
        ("12/19/11 12:15 AM (-05:00)", "2011-12-19T00:15-0500"),
        ("2011-12-08T20:12:05.500Z", "2011-12-08T20:12:05.5+0000"),
        ("Dec 09 - Not Available", None),
    ],
)
def test_a_key_is_as_precise_as_its_cell(column, cell, key):
    assert column([cell, "2001-02-03", "2002-03-04", "2003-04-05"]).keys[0] == key


def test_impossible_dates_and_ranges_are_only_text(column):
    typed = column(["2001-02-30", "2001-02-03 to 2002-02-03", *(f"2001-02-0{day}" for day in range(1, 9))])
    assert typed.numbers[:2] == [None, None]
    assert len(set(typed.keys)) == 10


def test_the_order_of_day_and_month_is_the_columns(column):
    assert column(["03/04/2020", "25/12/2020"]).keys[0] == "2020-04-03"
    assert column(["03/04/2020", "12/25/2020"]).keys[0] == "2020-03-04"


def test_an_open_order_is_named_until_a_setting_or_another_source_settles_it(column):
    cells = ["03/04/2020", "05/06/2020"]
    assert "date_order =" in column(cells).found["ambiguity"]
    other = {"b": pl.DataFrame({"id": ["x", "y"], "when": ["2020-04-03", "2020-06-05"]})}
    for typed in (column(cells, date_order="dmy"), column(cells, others=other)):
        assert (typed.keys, typed.found["ambiguity"]) == (["2020-04-03", "2020-06-05"], None)


@pytest.mark.parametrize(
    ("cells", "kind", "numbers"),
    [
        (["4:42", "04:42", "0:53", "1:02:03"], "duration", [282, 282, 53, 3723]),
        (["1m 57sec", "PT1M57S", "2h 15m", "3 min"], "duration", [117, 117, 8100, 180]),
        (["09:30", "17:45", "13:00"], "time", [34200, 63900, 46800]),
        (["9:30 am", "12:05 AM", "5 pm"], "time", [34200, 300, 61200]),
        (["48°51′24″N", "33° 52' S"], "latitude", [48.85666667, -33.86666667]),
    ],
)
def test_times_durations_and_angles(column, cells, kind, numbers):
    typed = column(cells)
    assert (typed.kind, typed.numbers) == (kind, pytest.approx(numbers))


def test_a_spreadsheets_day_count_is_a_date_where_the_header_or_the_user_says_so(column):
    assert (
        column(["32957"], header="start_date").keys == column(["32957"], kind="date").keys == ["1990-03-25"]
    )
    assert column(["32957"]).keys == ["32957"]


def test_a_unit_makes_two_fields_hours_and_minutes(column):
    assert column(["2:15"], kind="duration", unit="min").numbers == [8100]


def test_a_point_has_one_key_in_every_notation(column):
    typed = column(["POINT(2.5 48.25)", "48.25, 2.50", "48°15'N 2°30'E"])
    assert (typed.kind, set(typed.keys)) == ("point", {"48.25,2.5"})


def test_registry_numbers_shaped_like_dates_are_codes(column):
    assert column(["7440-59-7", "1333-74-0", "7439-93-2", "7440-01-9", "7782-44-7"]).kind == "code"
