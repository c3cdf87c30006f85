import polars as pl
import pytest

from kgweld.api.resolving import resolve
from kgweld.conflicts import Policy, resolve_claims
from kgweld.errors import InputError


def values(result, entity="x"):
    return sorted(result.truths.filter(entity=entity)["value"])


@pytest.mark.parametrize(
    ("first", "second", "rival", "kind"),
    [
        ("2020-04-03", "3_April_2020", "2020-04-04", "format"),
        ("2020-04-03T10:00Z", "2020-04-03T12:00+02:00", "2020-04-03T12:00Z", "format"),
        ("2020-04-03", "2020", "2019-04-03", "rounding"),
        ("5_km", "5000_m", "6_km", "format"),
        ("8080_m", "26509_ft", "8800_m", "rounding"),
        ("83,240,525", "83_million", "81,000,100", "rounding"),
        ("$399.00", "399", "€399", "format"),
        ("John_Smith", "Smith,_J.", "Jane_Doe", "format"),
        ("Ian_Foster;_Ann_Lee", "Foster,_Ian", "Mark_Stone", "format"),
        ("Thanh_Nguyen", "T._Nguyen", "Chidi_Okafor", "format"),
        ("Bahamas", "Bahamas,_The", "Barbados", "format"),
        ("Acme", "Acme_Inc.", "Zenith", "format"),
        ("48°51'24\"N", "48°51'25\"N", "50°10'00\"N", "rounding"),
    ],
)
def test_values_that_agree_pool_their_votes(settle, first, second, rival, kind):
    agreed = [f"a y {first}", f"b y {second}"]
    result = settle(f"a x {first}", f"b x {second}", f"c x {rival}", *agreed)
    assert result.claims["status"].to_list() == ["accepted", "accepted", "rejected", "accepted", "accepted"]
    assert len(result.truths) == 2
    assert dict(result.conflicts.select("entity", "kind").unique().rows()) == {"x": "real", "y": kind}
    assert result.conflicts["kind"][0] == "real" and result.conflicts["reason"].null_count() == 0


@pytest.mark.parametrize(
    "rivals",
    [
        ("John_Smith", "Jane_Smith"),
        ("Sudan", "South_Sudan"),
        ("2000", "1998"),
        ("50", "48"),
        ("A+", "A-"),
        ("LA", "CO"),
        ("-5_dB", "5_dB"),
    ],
)
def test_values_that_only_look_alike_are_a_real_tie(settle, rivals):
    result = settle(f"a x {rivals[0]}", f"b x {rivals[1]}")
    assert set(result.claims["status"]) == {"unresolved"} and set(result.conflicts["kind"]) == {"real"}
    assert result.claims["chosen"].sum() == 1


def test_the_fuller_value_is_the_truth(settle):
    assert values(settle("a x 83_million", "b x 83240525")) == ["83240525"]
    assert values(
        settle("a x Ian_Foster", "b x Ian_Foster", "c x Ian_Foster_and_Ann_Lee", "d x Ann_Lee;_Ian_Foster")
    )[0].count("Lee")


def test_a_source_in_other_units_keeps_its_trust(settle):
    metres = {f"e{n}": 4000 + 97 * n for n in range(20)}
    claims = [f"{source} {entity} {height}_m" for entity, height in metres.items() for source in "ab"]
    claims += [f"c {entity} {round(height / 0.3048) * 0.3048:.1f}_m" for entity, height in metres.items()]
    result = settle(*claims, "a x 4748_m", "b x 4478_m", "c x 4478.1_m")
    assert result.claims["status"].tail(3).to_list() == ["rejected", "accepted", "accepted"]


def test_a_habit_of_naming_is_learned_as_an_alias(settle):
    claims = [f"a e{n} {'USA' if n < 5 else 'Peru'}" for n in range(8)]
    claims += [f"b e{n} {'United_States' if n < 5 else 'Peru'}" for n in range(8)] + ["b lone United_States"]
    result = settle(*claims)
    assert set(result.truths["value"]) == {"United States", "Peru"} and set(result.conflicts["kind"]) == {
        "format"
    }


def test_a_number_of_an_unlikely_size_loses_a_tie(settle):
    claims = [f"{source} e{n} {n + 11}123456789" for n in range(30) for source in "ab"]
    assert values(settle(*claims, "a x 64.412345678901", "b x 31234567891")) == ["31234567891"]


def test_placeholders_never_outvote_a_value(settle):
    result = settle("a x Not_Available", "b x Not_Available", "c x B12", "a y n/a")
    assert result.truths.select("entity", "value").rows() == [("x", "B12")]
    assert result.claims["probability"].null_count() == 3


def test_a_many_valued_attribute_keeps_what_only_one_source_lists(settle):
    claims = [
        f"{source} e{n} {genre}" for n in range(4) for source in "ab" for genre in ("drama", f"kind{n}")
    ]
    result = settle(*claims, "a x drama", "b x drama", "c x drama", "c x western")
    assert values(result) == ["drama", "western"] and result.conflicts.is_empty()


@pytest.mark.parametrize("others", ["b", "bc"])
def test_a_source_that_repeats_or_contradicts_itself_does_not_make_many(settle, others):
    claims = [f"{source} e{n} city{n}" for n in range(10) for source in "aa" + others]
    result = settle(*claims, "a e0 slip", "a e1 blunder")
    assert not result.attributes["many_valued"][0] and values(result, "e0") == ["city0"]


def test_saying_it_often_is_one_vote(settle):
    assert values(settle(*["a x loud"] * 5, "b x calm", "c x calm")) == ["calm"]


def typed(rows, **columns):
    claims = pl.DataFrame(rows, schema=["source", "entity", "value"], orient="row")
    defaults = {
        "attribute": pl.lit("a"),
        "key": "value",
        "number": pl.lit(None, pl.Float64),
        "kind": pl.lit("name"),
    }
    return claims.with_columns(**defaults | columns)


def test_three_capitals_in_one_record_stand_while_other_countries_have_one():
    rows = [(source, n, f"city{n}") for n in range(1, 30) for source in "abc"] + [
        ("a", 30, "Kyiv"),
        ("b", 30, "Kyiv"),
        ("c", 30, "Kiev"),
    ]
    rows += [
        ("a", 0, "Pretoria"),
        ("a", 0, "Cape Town"),
        ("a", 0, "Bloemfontein"),
        ("b", 0, "Pretoria"),
        ("c", 0, "Durban"),
    ]
    claims = typed(rows, record=pl.struct("source", "entity").rank("dense"))
    result = resolve_claims(claims)
    assert (values(result, 0), values(result, 30)) == (["Bloemfontein", "Cape Town", "Pretoria"], ["Kyiv"])
    assert values(resolve_claims(claims, policies={"a": Policy(many_valued=False)}), 0) == ["Pretoria"]


def test_labels_in_two_languages_do_not_conflict():
    claims = typed([("a", 0, "Germany"), ("b", 0, "Deutschland")], language=pl.Series(["en", "de"]))
    result = resolve_claims(claims)
    assert set(result.claims["status"]) == {"accepted"} and result.conflicts.is_empty()


def test_no_claims_give_empty_tables():
    result = resolve_claims(typed([("a", 0, "x")]).clear())
    assert result.truths.is_empty() and result.conflicts.is_empty() and result.trust.is_empty()


def test_a_newer_value_supersedes_older_ones(settle):
    result = settle("a x 100 2010-01-01", "b x 100 2011-01-01", "c x 130 2020-01-01")
    assert result.claims["status"].to_list() == ["superseded", "superseded", "accepted"]
    assert set(result.conflicts["kind"]) == {"outdated"}
    assert values(settle("a x 100", "b x 130", dates={"a": "2021", "b": "2019-05-01"})) == ["100"]


def test_a_value_that_is_confirmed_later_is_not_outdated(settle):
    result = settle("a x 100 2010", "c x 130 2015", "b x 100 2020")
    assert result.claims["status"].to_list() == ["accepted", "rejected", "accepted"]


def test_a_date_of_birth_does_not_change(settle):
    assert values(settle("a x 1950-03-04 2010", "b x 1950-03-04 2011", "c x 1951-03-04 2020")) == [
        "1950-03-04"
    ]


def test_dissent_that_falls_anywhere_in_time_is_error_and_not_change(settle):
    claims = [
        f"s{t} e{n} {'wrong' if t == n % 4 else 'right'}{n} {2000 + t}" for n in range(40) for t in range(4)
    ]
    assert settle(*claims).truths["value"].str.starts_with("right").all()


def test_a_source_may_correct_itself(settle):
    claims = [f"a e{n} {name}{n} {year}" for n in range(5) for name, year in (("old", 2001), ("new", 2002))]
    assert settle(*claims).claims["status"].to_list() == ["superseded", "accepted"] * 5


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (Policy(), ["10"]),
        (Policy(sources=["f", "e", "a"]), ["4000"]),
        (Policy("newest"), ["30"]),
        (Policy("longest"), ["4000"]),
        (Policy("median"), ["20"]),
        (Policy("union"), ["10", "20", "30", "4000"]),
    ],
)
def test_policies(settle, policy, expected):
    claims = ["a x 10", "b x 10", "c x 20 2001", "d x 30 2002", "e x 4000", "f y 1"]
    result = settle(*claims, policies={"a": policy})
    assert values(result) == expected and set(result.truths["status"]) == {"accepted"}


@pytest.mark.parametrize(
    "policy",
    [
        lambda: Policy("best"),
        lambda: Policy("prefer"),
        lambda: Policy("union", many_valued=False),
        lambda: Policy(sources=["z"]),
        lambda: Policy("newest"),
    ],
)
def test_a_policy_that_cannot_work_is_refused(settle, policy):
    with pytest.raises(InputError):
        settle("a x 1", policies={"a": policy()})


@pytest.mark.parametrize(
    ("true", "other"),
    [
        ("married", "never_married"),
        ("iPhone_12", "iPhone_12_Pro"),
        ("18", "18-25"),
        ("a.b@example.org", "ab@example.org"),
    ],
)
def test_values_that_only_look_alike_conflict(settle, true, other):
    result = settle(f"a e {true}", f"b e {true}", f"c e {other}")
    assert result.claims["status"].to_list() == ["accepted", "accepted", "rejected"]
    assert set(result.conflicts["kind"]) == {"real"}


def test_years_and_compact_dates_are_ordered_as_dates(settle):
    assert settle("a e 10 2021", "b e 20 20200105").truths["value"].to_list() == ["10"]


def test_an_older_value_that_agrees_is_as_likely_as_the_newer(settle):
    claims = settle("a e 83240525 2010", "b e 83_million 2020").claims
    assert set(claims["status"]) == {"accepted"} and claims["probability"].n_unique() == 1


def test_spaces_and_split_accents_make_no_new_fact():
    claims = {"source": ["a", "b", "c"], "entity": ["é", "e\u0301 ", " é"], "attribute": ["p", " p", "p"]}
    truths = resolve(pl.DataFrame({**claims, "value": ["10", "20", "20"]})).truths
    assert truths.select("entity", "attribute", "value").rows() == [("é", "p", "20")]


def test_known_truths_about_nothing_claimed_are_refused(settle):
    known = pl.DataFrame({"entity": ["E"], "attribute": ["A"], "value": ["x"]})
    with pytest.raises(InputError, match="no known truth"):
        settle("a e x", "b e y", known=known)


@pytest.mark.parametrize(
    ("records", "policies", "truths"),
    [([0, 0], {}, 2), ([0, 0, 1], {}, 1), ([0, 0], {"a": Policy(many_valued=False)}, 1)],
)
def test_numbers_that_one_record_lists_are_kept_unless_another_speaks(records, policies, truths):
    numbers = pl.Series([10, 20, 10][: len(records)])
    claims = pl.DataFrame({"record": records, "value": numbers.cast(str), "number": numbers.cast(float)})
    claims = claims.with_columns(
        source=pl.lit("s"), entity=0, attribute=pl.lit("a"), key="value", kind=pl.lit("number")
    )
    assert len(resolve_claims(claims, policies=policies).truths) == truths


def test_a_known_truth_is_spelled_by_a_source_that_gives_it(settle):
    known = pl.DataFrame({"entity": ["e"], "attribute": "a", "value": "blue"})
    claims = settle("a e red", "b e red", "c e blue", known=known).claims
    assert claims["chosen"].to_list() == [False, False, True]
