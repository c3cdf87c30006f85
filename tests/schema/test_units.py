import numpy as np
import polars as pl
import pytest

import kgweld
from kgweld.errors import InputError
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
        ("price_usd_kg", "price_usd_lb", 1 / POUND),
        ("price_usd_kg", "price_eur_kg", NO_CONVERSION),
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


@pytest.mark.parametrize("rows", ["", "Rye,500,2.5\nSpelt,750,3\n"])
@pytest.mark.parametrize("method", [None, "edit"])
def test_a_header_without_rows_is_matched_with_its_units(tmp_path, rows, method):
    (tmp_path / "a.csv").write_text("loaf name,weight_kg,price_usd\n")
    (tmp_path / "b.csv").write_text("LoafName,Weight (g),price_eur\n" + rows)
    mappings = kgweld.match(tmp_path / "a.csv", tmp_path / "b.csv", method=method).mappings
    assert mappings["right_label", "scale"].rows() == [("LoafName", 1), ("Weight (g)", 0.001)]


@pytest.mark.parametrize("method", [None, "repair"])
def test_a_scale_is_read_back_with_the_seeds(tmp_path, method):
    a, b, seeds = (tmp_path / name for name in ("a.csv", "b.csv", "m.sssom.tsv"))
    a.write_text("name,weight_kg\nRye,0.5\nSpelt,0.75\n")
    b.write_text("name,weight_g\nOat,400\nCorn,650\n")
    kgweld.match(a, b, seeds)
    seeds.write_text(seeds.read_text().replace("scale=0.001", "scale=0.002"))
    assert kgweld.match(a, b, seeds=seeds, method=method).mappings["scale"].to_list() == [1, 0.002]
    assert kgweld.match(b, a, seeds=seeds, method=method).mappings["scale"].to_list() == [1, 500]
    seeds.write_text(seeds.read_text().replace("scale=0.002", "scale=lots"))
    with pytest.raises(InputError, match='the scale "lots"'):
        kgweld.match(a, b, seeds=seeds, method=method)
