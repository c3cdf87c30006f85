import numpy as np
import polars as pl
import pytest

ROWS = 200


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def words(rng, rows=ROWS, length=8):
    return ["".join(rng.choice(list("bcdfglmnprstaeiou"), length)).title() for _ in range(rows)]


def codes(rng, rows=ROWS):
    return [word.upper() for word in words(rng, rows, 3)]


def amounts(rng, rows=ROWS):
    return np.exp(rng.normal(9, 2, rows)).round()


def partly(rng, values, others, share):
    return [value if rng.random() < share else other for value, other in zip(values, others, strict=True)]


def test_values_match_columns_whose_names_say_nothing(matched, rng):
    names, towns, sizes = words(rng), words(rng), amounts(rng)
    result = matched(
        a={"Attribute_1": towns, "Attribute_2": sizes, "Attribute_3": names, "Attribute_4": words(rng)},
        b={"firm": names, "seat": towns, "staff": sizes},
    )
    assert result.pairs == {("Attribute_3", "firm"), ("Attribute_1", "seat"), ("Attribute_2", "staff")}
    assert result.properties["a:Attribute_1"]["name"] == "seat"
    assert result.properties["a:Attribute_1"]["fused"] == "https://example.org/kgweld/property/seat"
    assert result.properties["a:Attribute_4"]["name"] == "Attribute_4 (a)"
    assert "100% of 200 matched records" in result.table["reason"][0]


def test_values_outrank_swapped_names(matched, rng):
    given_names, surnames = words(rng), words(rng)
    result = matched(a={"first": given_names, "last": surnames}, b={"first": surnames, "last": given_names})
    assert result.pairs == {("first", "last"), ("last", "first")}


@pytest.mark.parametrize("names", [("iso", "fips"), ("code", "code")])
def test_two_coding_systems_that_overlap_stay_apart(matched, rng, names):
    system = codes(rng)
    assert not matched(a={names[0]: system}, b={names[1]: partly(rng, system, codes(rng), 0.4)}).pairs


def test_a_domain_is_not_the_code_that_it_spells(matched, rng):
    system = codes(rng)
    assert not matched(a={"iso": system}, b={"tld": [f".{code.lower()}" for code in system]}).pairs


def test_estimates_that_never_agree_exactly_are_one_quantity(matched, rng):
    people = amounts(rng)
    later = (people * rng.normal(1.03, 0.05, ROWS)).round() + 0.5
    result = matched(a={"population": people, "area": amounts(rng)}, b={"inhabitants": later})
    assert result.pairs == {("population", "inhabitants")}
    assert result.table["scale"].to_list() == [1]


@pytest.mark.parametrize("factor", [1e9, 1000, 0.3048, 1.609344, 60])
def test_a_change_of_unit_is_found(matched, rng, factor):
    values = amounts(rng)
    result = matched(a={"x": values * factor}, b={"y": values}, c={"z": values * factor})
    assert [result.properties[name]["scale"] for name in ("a:x", "b:y", "c:z")] == [1, factor, 1]
    assert result.groups == [{"a:x", "b:y", "c:z"}]
    assert f"those of {'b' if factor > 1 else 'a'} are multiplied by" in result.table["reason"][0]


def test_an_odd_factor_needs_the_names(matched, rng):
    prices = amounts(rng)
    assert not matched(a={"price": prices}, b={"tax": prices * 0.19}).pairs
    result = matched(a={"rate_a": prices, "price": amounts(rng)}, b={"rate a": prices * 0.87})
    assert result.table["scale"].to_list() == [pytest.approx(1 / 0.87)]


def test_a_start_is_not_its_end(matched, rng):
    starts = rng.integers(1700, 2000, ROWS)
    assert not matched(a={"opened": starts}, b={"closed": starts + rng.integers(1, 5, ROWS)}).pairs


def test_figures_for_different_years_stay_apart(matched, rng):
    people = amounts(rng)
    years = {str(year): (people * rng.normal(1, 0.02, ROWS)).round() for year in range(2018, 2022)}
    result = matched(a={year: years[year] for year in ("2018", "2019")}, b=dict(list(years.items())[1:]))
    assert result.pairs == {("2019", "2019")}
    assert not matched(a={"people 2018": years["2018"]}, b={"people 2021": years["2021"]}).pairs


def test_near_constants_of_one_name_are_mapped(matched):
    ours, theirs = ["US"] * 196 + ["CA"] * 4, ["MX"] * 4 + ["US"] * 196
    assert matched(a={"country": ours}, b={"Country": theirs}).pairs == {("country", "Country")}


@pytest.mark.parametrize("same_year", [0, 0.08])
def test_loose_agreement_counts_only_if_some_figures_are_the_same(matched, rng, same_year):
    sales = amounts(rng)
    other = partly(rng, sales, (sales * np.exp(rng.normal(0, 0.45, ROWS))).round(), same_year)
    assert bool(matched(a={"sales": sales}, b={"income": other}).pairs) == bool(same_year)


def test_small_counts_that_coincide_stay_apart(matched, rng):
    sizes = [np.exp(rng.normal(2, 1.5, ROWS)) for _ in range(10)]
    a = {name: size.round() for name, size in zip(words(rng, 10), sizes, strict=True)}
    b = {words(rng, 1)[0]: (size * np.exp(rng.normal(0, 0.5, ROWS))).round() for size in sizes}
    assert not matched(a=a, b=b).pairs


def test_correlated_quantities_stay_apart(matched, rng):
    sales = amounts(rng)
    assert not matched(
        a={"sales": sales}, b={"assets": (sales * np.exp(rng.normal(0.3, 1, ROWS))).round()}
    ).pairs


def test_agreement_by_chance_maps_nothing(matched, rng):
    def table(prefix):
        flags = {f"{prefix}{name}": rng.random(ROWS) < 0.95 for name in words(rng, 15)}
        grades = {
            f"{prefix}{name}": rng.choice(["low", "high"], ROWS, p=[0.9, 0.1]) for name in words(rng, 15)
        }
        return flags | grades | {f"{prefix}{words(rng, 1)[0]}": ["active"] * ROWS}

    assert not matched(a=table(""), b=table("")).pairs


def test_a_flag_that_really_agrees_is_mapped(matched, rng):
    flags = rng.random(ROWS) < 0.3
    result = matched(a={"inland": flags, "rich": rng.random(ROWS) < 0.3}, b={"landlocked": flags})
    assert result.pairs == {("inland", "landlocked")}


def test_row_numbers_are_never_mapped(matched, rng):
    names = words(rng)
    assert matched(a={"name": names}, b={"name": names}).groups == [{"a:name", "b:name"}]


def test_five_rows_are_enough(matched):
    towns = ["Aberdour", "Ballater", "Crail", "Dunkeld", "Elgin"]
    result = matched(
        a={
            "town": towns,
            "people": [1633, 1533, 1640, 1287, 25040],
            "rating": [3, 4, 5, 2, 4],
            "port": [1, 0, 1, 0, 0],
        },
        b={
            "place": towns,
            "residents": [1633, 1533, 1700, 1287, 25040],
            "rating": [4, 3, 4, 3, 5],
            "golf": [1, 0, 1, 0, 0],
        },
    )
    assert result.pairs == {("town", "place"), ("people", "residents"), ("rating", "rating")}


def test_names_decide_when_no_record_matches(matched, rng):
    def table(*names):
        return dict(zip(names, (words(rng), amounts(rng), amounts(rng), words(rng)), strict=True))

    result = matched(
        a=table("First Name", "pop", "size", "count"),
        b=table("firstName", "population", "age", "country"),
        aligned=False,
    )
    assert result.pairs == {("First Name", "firstName"), ("pop", "population")}
    assert set(result.table["basis"]) == {"names"}


def test_one_name_for_two_things_gives_two_properties(matched, rng):
    result = matched(a={"region": words(rng)}, b={"region": words(rng)})
    assert not result.pairs
    rows = [result.properties[name] for name in ("a:region", "b:region")]
    assert [row["name"] for row in rows] == ["region", "region (b)"]
    assert rows[0]["fused"] != rows[1]["fused"]


def test_a_column_gets_no_second_choice(matched, rng):
    english = words(rng)
    german = partly(rng, english, words(rng), 0.7)
    assert matched(a={"en": english, "short": english}, b={"name": english, "de": german}).pairs in (
        {("en", "name")},
        {("short", "name")},
    )


def test_twin_columns_in_one_source_do_not_split_a_property(matched, rng):
    names = words(rng)
    formal = partly(rng, names, words(rng), 0.95)
    result = matched(
        a={"x": names}, b={"y": names}, c={"u": names, "v": formal}, d={"z": formal}, e={"w": formal}
    )
    [group] = result.groups
    assert sorted(name[0] for name in group) == list("abcde")


def test_sources_that_share_no_record_are_joined_through_a_third(matched, rng):
    table = pl.DataFrame({"id": range(ROWS), "x": words(rng)})
    result = matched(a=table[:100], b=table.rename({"x": "y"}), c=table[100:].rename({"x": "z"}))
    assert result.groups == [{"a:x", "b:y", "c:z"}]


def test_a_rare_column_of_a_large_table_is_sampled(matched, rng):
    rows = 30_000
    sizes, rare = amounts(rng, rows), [None] * (rows - 15) + words(rng, 15)
    assert matched(a={"u": sizes, "v": rare}, b={"x": sizes, "y": rare}).pairs == {("u", "x"), ("v", "y")}


def test_one_source_has_properties_and_no_mappings(matched, rng):
    result = matched(a={"%": words(rng), "#": words(rng), "Größe in m": amounts(rng)})
    assert result.table.is_empty()
    assert result.schema.properties["fused"].n_unique() == result.schema.properties["name"].n_unique() == 4


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_rows_columns_and_sources_does_not_matter(matched, rng, seed):
    names, sizes = words(rng), amounts(rng)
    tables = {
        source: pl.DataFrame(
            {
                "id": range(ROWS),
                "n": partly(rng, names, words(rng), 0.8),
                "s": sizes * rng.normal(1, 0.03, ROWS),
            }
        )
        for source in "abc"
    }
    shuffled = {
        source: table.sample(fraction=1, shuffle=True, seed=seed).select(table.columns[::-1])
        for source, table in reversed(tables.items())
    }
    first, second = matched(**tables), matched(**shuffled)
    assert len(first.table) == 6
    assert first.table.equals(second.table)
    assert first.schema.properties.equals(second.schema.properties)


def test_an_address_made_from_a_name_is_not_the_name(matched, rng):
    people = list(zip(words(rng), words(rng), strict=True))
    result = matched(
        a={"employee": [f"{first} {last}" for first, last in people]},
        b={"mail": [f"{first}.{last}@firm.example".lower() for first, last in people]},
    )
    assert result.pairs == set()


def test_first_and_last_names_are_not_the_full_name(matched, rng):
    first, last = words(rng), words(rng)
    full = [f"{given} {family}" for given, family in zip(first, last, strict=True)]
    result = matched(a={"full_name": full}, b={"first_name": first, "last_name": last}, c={"person": full})
    assert result.pairs == {("full_name", "person")}


def test_a_column_that_repeats_with_a_period_is_mapped(matched):
    for rows in (10, 16, 24):
        teams = [["Sales", "Support", "Finance"][row % 3] for row in range(rows)]
        ids = [f"{row:02}" for row in range(rows)]
        assert matched(a={"id": ids, "dept": teams}, b={"id": ids, "unit": teams}).pairs == {("dept", "unit")}


def test_a_few_names_with_other_endings_are_mapped(matched):
    ours = ["Acme Corporation", "Globex Inc.", "Initech LLC", "Umbrella Pharma", "Wayne Enterprises"]
    theirs = ["ACME Corp", "Globex", "Initech", "Umbrella Pharmaceuticals", "Wayne Ent."]
    result = matched(
        a={"Company": [*ours, "Stark Industries", "Wonka Candy Co"]},
        b={"account_name": [*theirs, "Stark Industries Inc", "Wonka Candy"]},
    )
    assert result.pairs == {("Company", "account_name")}


@pytest.mark.parametrize(("share", "mapped"), [(0.6, False), (0.7, False), (0.95, True)])
def test_two_roles_of_one_thing_must_nearly_always_agree(matched, rng, share, mapped):
    towns = words(rng)
    result = matched(a={"billing_city": towns}, b={"shipping_city": partly(rng, towns, words(rng), share)})
    assert bool(result.pairs) == mapped


@pytest.mark.parametrize("names", [("phone", "phone"), ("tel", "contact"), ("Attribute_3", "mobile")])
def test_telephone_numbers_are_mapped_with_or_without_their_country(matched, rng, names):
    numbers = [
        f"{rng.integers(20, 99)} {rng.integers(1000, 9999)} {rng.integers(1000, 9999)}" for _ in range(ROWS)
    ]
    result = matched(a={names[0]: [f"+44 {n}" for n in numbers]}, b={names[1]: [f"0{n}" for n in numbers]})
    assert result.pairs == {names}


def test_columns_that_differ_by_one_amount_are_two_whatever_their_names(matched, rng, caplog):
    years, heat = rng.integers(1930, 2020, ROWS), rng.normal(9000, 4000, ROWS).round(1)
    shown, honoured = ([f"{year}-01-01" for year in column] for column in (years, years + 1))
    result = matched(
        a={"date": shown, "heat": heat, "size": heat},
        b={"date": partly(rng, honoured, shown, 0.95), "heat": heat + 273.15},
    )
    assert result.pairs == set()
    assert '"date" of b is 365 days later than "date" of a' in caplog.text
    assert '"heat" of b is 273.15 more than "heat" of a for 100%' in caplog.text
    assert "size" not in caplog.text
