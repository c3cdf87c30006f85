import numpy as np
import polars as pl
import pytest

import kgweld
from kgweld.schema.units import NO_CONVERSION, conversion, units_named

POUND = 0.45359237


@pytest.mark.parametrize(
    ("ours", "theirs", "factor"),
    [
        ("mass_kg", "Mass (lb)", POUND),
        ("lengthCm", "length_in", 2.54),
        ("area_km2", "Area (sq mi)", 1.609344**2),
        ("price_per_kg", "price per lb", 1 / POUND),
        ("Price (USD/kg)", "price_usd_per_g", 1000),
        ("speed (km/h)", "speed_mph", 1.609344),
        ("revenue_m", "revenue_bn", 1000),
        ("depth_m", "depth_km", 1000),
        ("Revenue (USD m)", "revenue in thousand usd", 0.001),
        ("revenue_usd", "revenue_million", 1e6),
        ("price_usd", "price_eur", NO_CONVERSION),
        ("temp celsius", "temp fahrenheit", NO_CONVERSION),
        ("mass_kg", "mass", None),
        ("kg", "lb", None),
    ],
)
def test_the_conversion_that_two_names_state(ours, theirs, factor):
    assert conversion(*units_named(pl.Series([ours, theirs]))) == pytest.approx(factor)


def tables(ours, theirs, factor, shared):
    """Two tables of 40 rows, of which some are the same things. Their numbers times `factor` are ours."""
    sizes = np.random.default_rng(3).uniform(5, 900, 80).round(1)
    first = 40 - shared
    return {
        "a": {"id": range(40), ours: sizes[:40]},
        "b": {"id": range(first, first + 40), theirs: (sizes[first : first + 40] / factor).round(1)},
    }


@pytest.mark.parametrize("shared", [0, 1, 2, 30])
def test_units_in_headers_are_converted_however_few_records_are_shared(matched, shared):
    (mapping,) = matched(**tables("mass_kg", "mass_lb", POUND, shared)).table.to_dicts()
    assert mapping["scale"] == pytest.approx(POUND)
    assert "multiplied by 2.20462" in mapping["reason"] or "between kg and lb" in mapping["reason"]


def test_values_overrule_a_header_that_names_the_wrong_unit(matched):
    assert matched(**tables("mass_kg", "mass_lb", 1, 30)).table["scale"].to_list() == [1]


@pytest.mark.parametrize(
    ("ours", "theirs", "factor"),
    [("price_usd", "price_eur", 1.1), ("price_kg", "price_lb", 1 / POUND), ("height_cm", "height", 100)],
)
def test_numbers_in_units_that_cannot_be_reconciled_are_not_mixed(matched, ours, theirs, factor):
    assert not matched(**tables(ours, theirs, factor, 0)).pairs
    assert matched(**tables(ours, theirs, factor, 40)).table["scale"][0] == pytest.approx(factor, rel=0.01)


def test_a_target_in_inches_gets_inches(tmp_path):
    (tmp_path / "t.csv").write_text("length_in,founded_in,price_min\n")
    source = pl.DataFrame({"name": ["Ada", "Bob"], "length_cm": [25.4, 50.8], "founded": ["Rome", "Oslo"]})
    source = source.with_columns(min_price=pl.Series([3, 7]))
    entities = kgweld.fuse([source], target_schema=tmp_path / "t.csv").entities
    assert entities["length_in", "founded_in", "price_min"].rows() == [
        ("10", "Rome", "3"),
        ("20", "Oslo", "7"),
    ]
