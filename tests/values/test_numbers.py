import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgweld.conflicts.claims.typed import type_claims
from kgweld.errors import InputError
from kgweld.values import ValueOptions
from kgweld.values.units import UNITS


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (
            ["1,234.5", "12", "-3.25", "1e3", "(1,200)", "+7", "8.5-"],
            [1234.5, 12, -3.25, 1000, -1200, 7, -8.5],
        ),
        (["1.234,5", "1.234", "0,75", "1 234 567,8"], [1234.5, 1234, 0.75, 1234567.8]),
        (["1,234", "1,234,567", "12,34,567", "1'234"], [1234, 1234567, 1234567, 1234]),
        (["1.2 million", "3bn", "45k", "2.5M", "3m"], [1.2e6, 3e9, 45e3, 2.5e6, 3e6]),
        (["$5m", "US$ 1.5 billion", "12 USD", "-$4"], [5e6, 1.5e9, 12, -4]),
        (["5 km", "5000 m", "500000cm", "5,000.0 metres (16,404 ft)"], [5000] * 4),
        (["5'11\"", "6 ft", "180 cm"], [1.8034, 1.8288, 1.8]),
        (["50°F", "10 °C", "−40 °F"], [10, 10, -40]),
        (["2 km²", "200 ha", "2 sq. km"], [2e6] * 3),
        (["1 1/4", "3/4", "10", "~7"], [1.25, 0.75, 10, 7]),
        (["12 kg", "13 kg", "14"], [12, 13, 14]),
        (["12 employees", "1,300 employees", "7 employees", "1,000,000"], [12, 1300, 7, 1e6]),
    ],
)
def test_numbers_as_people_write_them(column, cells, numbers):
    typed = column(cells)
    assert typed.kind == "number"
    assert typed.numbers == pytest.approx(numbers)


def test_equal_amounts_have_one_key_and_currencies_do_not(column):
    assert set(column(["1200000", "1,200,000.00", "1.2 million", "1.2e6"]).keys) == {"1200000"}
    assert len(set(column(["$5", "5 USD", "€5"]).keys)) == 2


def test_long_integers_keep_every_digit(column):
    assert len(set(column(["9007199254740992", "9007199254740993"], kind="number").keys)) == 2


def test_a_code_is_blind_to_padding_and_keeps_its_spelling(column):
    typed = column(["004", "4", "040", "840"])
    assert (typed.kind, typed.keys, typed.items[0]) == ("code", ["4", "4", "40", "840"], "004")


def test_an_open_decimal_mark_is_named_with_its_setting(column):
    assert "decimal =" in column(["1,234", "5,678"]).found["ambiguity"]
    settled = column(["1,234", "5,678"], decimal=",")
    assert (settled.numbers, settled.found["ambiguity"]) == ([1.234, 5.678], None)


def test_another_source_settles_the_decimal_mark_and_the_unit(column):
    other = {"b": pl.DataFrame({"id": ["x", "y"], "value": ["1234", "5678"]})}
    typed = column(["1.234", "5.678"], others=other)
    assert (typed.numbers, typed.found["ambiguity"]) == ([1234, 5678], None)
    other = {"b": pl.DataFrame({"id": ["x", "y"], "value": ["180 cm", "175 cm"]})}
    assert column(["180", "175"], others=other).numbers == [1.8, 1.75]
    assert column(["1.8", "1.75"], others=other).numbers == [1.8, 1.75]


def test_two_digit_years_need_a_sign_that_they_are_years(column):
    assert column(["'05", "'98", "11"], header="year").keys == ["2005", "1998", "2011"]
    assert column(["10", "11", "12"], header="year").keys == ["10", "11", "12"]


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8, unique=True))
def test_both_decimal_marks_give_the_same_numbers(cents):

    english = [f"{amount / 100:,.2f}" for amount in cents]
    german = [text.translate(str.maketrans(",.", ".,")) for text in english]
    for cells in (english, german):
        typed, _ = type_claims(pl.DataFrame({"source": "s", "attribute": "a", "value": cells}))
        assert typed["number"].to_list() == [amount / 100 for amount in cents]


def test_unit_factors_agree_with_pint():
    registry = pytest.importorskip("pint").UnitRegistry()
    bases = {"m": "m", "m2": "m**2", "m3": "m**3", "kg": "kg", "s": "s", "m/s": "m/s", "pa": "Pa"}
    names = {"sqft": "ft**2", "sqmi": "mi**2", "km2": "km**2", "inhg": "inHg", "hpa": "hPa", "knots": "knot"}
    plain = [
        "mm",
        "km",
        "in",
        "ft",
        "yd",
        "mi",
        "nmi",
        "ha",
        "acre",
        "ml",
        "oz",
        "lb",
        "t",
        "min",
        "h",
        "week",
        "mph",
        "km/h",
        "psi",
        "bar",
    ]
    for name in [*plain, *names]:
        expected = registry.Quantity(1, names.get(name, name)).to(bases[UNITS[name].base]).magnitude
        assert UNITS[name].factor == pytest.approx(expected, rel=1e-5), name


@pytest.mark.parametrize(
    "wrong", [{"kind": "integer"}, {"unit": "cubit"}, {"decimal": ";"}, {"placeholders": "-999"}]
)
def test_a_wrong_setting_is_refused_by_name(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        ValueOptions(**wrong)


@pytest.mark.parametrize("south", ["(32.6)", "32.6-", "32.6 S", "32,6S", "S 32.6", "−32.6"])
@pytest.mark.parametrize("north", [[], ["10.5", "11.5", "12.5", "13.5"]])
def test_a_coordinate_keeps_its_sign(column, south, north):
    latitudes = column([south, *north], header="lat")
    assert (latitudes.kind, latitudes.numbers[0]) == ("latitude", -32.6)


def test_west_is_not_watts(column):
    assert column(["32.6 W", "10.5 W"], header="lon").numbers == [-32.6, -10.5]


def test_milliwatts_are_not_megawatts(column):
    assert column(["5 mW", "5 MW", "5 kW"]).numbers == [0.005, 5e6, 5e3]


def test_versions_are_not_decimals(column):
    assert column(["3.10", "3.1"], header="version").keys == ["3.10", "3.1"]
