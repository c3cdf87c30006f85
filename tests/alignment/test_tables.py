from itertools import combinations

import numpy as np
import polars as pl
import pytest

from kgweld.alignment.evidence import attributes, likeness
from kgweld.alignment.records.tokens import CODES, tokenise


@pytest.mark.parametrize("rows", [3, 10, 400])
def test_tables_of_any_size_are_matched(world, aligned, rows):
    firms = world.firms(rows + rows // 3)
    left, right = world.table(firms, range(rows)), world.table(firms, range(rows // 3, len(firms)), "x")
    outcome = aligned({"a": left, "b": right.rename({"name": "c1", "street": "c2", "town": "c3"})})
    assert outcome.precision > 0.99
    assert outcome.recall > 0.98


@pytest.mark.parametrize("rows", [400, 2000])
def test_tables_that_share_nothing_stay_apart(world, aligned, rows):
    firms = world.firms(2 * rows)
    outcome = aligned({"a": world.table(firms, range(rows)), "b": world.table(firms, range(rows, 2 * rows))})
    assert not outcome.joined
    assert outcome.result.precision is None


def test_a_small_overlap_is_found_in_a_much_larger_table(world, aligned):
    firms = world.firms(3100)
    outcome = aligned(
        {"big": world.table(firms, range(3000)), "small": world.table(firms, range(2990, 3100))}
    )
    assert outcome.precision == 1
    assert outcome.recall >= 0.9


def test_row_numbers_are_no_evidence(world, aligned):
    firms = world.firms(200)
    left, right = world.table(firms, range(100)), world.table(firms, range(100, 200))
    assert not aligned({"a": left, "b": right.with_columns(left["id"])}).joined


def test_a_shared_code_is_not_believed_against_everything_else(world, aligned):
    firms = world.firms(460)
    for number, firm in enumerate(firms):
        firm["code"] = world.word().upper() if number < 400 else firms[number - 400]["code"]
    left, right = world.table(firms, range(300), typos=0), world.table(firms, range(100, 460), typos=0)
    outcome = aligned({"a": left, "b": right})
    assert (outcome.precision, outcome.recall) == (1, 1)


def test_numbers_in_other_units_tell_namesakes_apart(world, aligned):
    names = [f"{world.word()} Peak" for _ in range(150)]
    peaks = [(names[number % 150], world.random.uniform(500, 8000)) for number in range(200)]
    ids = [f"r{number}" for number in range(200)]
    metres = pl.DataFrame({"id": ids, "name": [n for n, _ in peaks], "m": [round(h) for _, h in peaks]})
    feet = metres.select("id", "name", h=pl.Series([round(h * 3.2808) for _, h in peaks]))
    outcome = aligned({"a": metres, "b": feet})
    assert outcome.precision > 0.98
    assert outcome.recall > 0.95


def test_a_missing_value_does_not_count_against_a_pair(world, aligned):
    firms = world.firms(200)
    right = world.table(firms, range(200))
    right = right.with_columns(pl.when(pl.int_range(200) % 4 > 0).then(pl.col("street", "founded")))
    assert aligned({"a": world.table(firms, range(200)), "b": right}).recall > 0.99


@pytest.mark.parametrize("count", [4, 14])
def test_many_sources_give_one_consistent_clustering(world, aligned, count):
    firms = world.firms(120)
    sources = {f"s{n}": world.table(firms, sorted(world.random.sample(range(120), 60))) for n in range(count)}
    outcome = aligned(sources)
    assert outcome.precision > 0.99
    assert outcome.recall > 0.98
    assert not outcome.clusters.select("entity", "source").is_duplicated().any()


def test_a_third_source_bridges_two_with_no_column_in_common(world, aligned):
    firms = world.firms(150)
    whole = world.table(firms, range(150), typos=0)
    outcome = aligned({"a": whole.select("id", "name"), "b": whole, "c": whole.select("id", "street")})
    assert outcome.precision == 1
    assert outcome.recall > 0.98


def test_a_higher_threshold_joins_fewer_and_surer_pairs(world, aligned):
    firms = [{"name": firm["name"].split()[0]} for firm in world.firms(600)]
    sources = {
        "a": world.table(firms, range(400), typos=0.6),
        "b": world.table(firms, range(200, 600), typos=0.6),
    }
    usual, strict = aligned(sources), aligned(sources, min_probability=0.95)
    assert strict.joined < usual.joined
    assert strict.precision > usual.precision
    assert strict.clusters["probability"].min() >= 0.95


def test_the_evidence_of_a_pair_adds_up_to_its_score(world, aligned):
    firms = world.firms(60)
    result = aligned({"a": world.table(firms, range(50)), "b": world.table(firms, range(10, 60))}).result
    ends = ["left_source", "left_id", "right_source", "right_id"]
    both = result.pairs.join(result.evidence.group_by(ends).agg(pl.col("weight").sum()), on=ends)
    assert len(both) == len(result.pairs) >= 40
    assert (both["score"] - both["weight"]).abs().max() < 0.01


@pytest.mark.parametrize(
    "right",
    [
        {"id": ["1"], "name": ["Kiwi"]},
        {"id": ["1", "2"]},
        {"id": ["1", "2"], "name": ["?", "…"]},
        {"n": [1.5, 2.5]},
    ],
)
def test_sources_with_next_to_nothing_in_them_get_a_row_for_each_record(aligned, right):
    outcome = aligned({"a": pl.DataFrame({"id": ["7"], "name": ["Mango"]}), "b": pl.DataFrame(right)})
    assert len(outcome.clusters) == 1 + len(pl.DataFrame(right))
    assert not outcome.joined


def test_in_a_tiny_table_a_shared_address_does_not_outweigh_everything_else(aligned):
    trades = ["Anvil", "Barley", "Copper", "Dune", "Ember", "Fjord", "Granite", "Heron"]
    towns = ["Leeds", "Ghent", "Porto", "Turin", "Graz", "Lund", "Split", "Brno"]
    rows = [
        (f"r{n}", trade, f"info@{trade.lower()}.example", town, str(1100 * n + 1037), str(3**n + 4))
        for n, (trade, town) in enumerate(zip(trades, towns, strict=True))
    ]
    neighbour = ("r8", "Willow", "post@willow.example", *rows[3][3:5], "900")
    left = pl.DataFrame(rows, ["id", "company", "email", "city", "zip", "staff"], orient="row")
    right = pl.DataFrame([*rows[:3], *rows[4:], neighbour], ["id", *"abcde"], orient="row")
    outcome = aligned({"a": left.with_columns(pl.col("company") + " Works"), "b": right})
    assert (outcome.precision, outcome.recall) == (1, 1)


def test_near_phone_numbers_and_dates_do_not_join_neighbours_either(aligned):
    billing = """id;account;e-mail;tel;town;postcode;staff;start
        1;ANVIL Corp;info@anvil.example;(212) 555-0101;New York;10001;250;2019-03-15
        2;Barley;hello@barley.example;(617) 555-0102;Boston;02110;1250;2020-11-02
        3;Copperhead;sales@copperhead.example;(512) 555-0103;Austin;73301;85;2018-07-21
        4;Dune Pharmaceuticals;contact@dune.example;(312) 555-0104;Chicago;60601;5400;2021-01-30
        5;Ember Industries Inc;press@ember.example;(310) 555-0105;Malibu;90265;9800;2017-05-05
        6;Fjord Ent.;office@fjord.example;(201) 555-0106;Newark;07102;7600;2016-12-12
        17;Willow Wire;support@willow.example;(650) 555-0199;Palo Alto;94301;7;2022-10-01
        8;Heron Candy;shop@heron.example;(717) 555-0108;Hershey;17033;430;2015-02-28"""
    customers = """id;Company;Email;Phone;City;Zip;Employees;Signed
        C1;Anvil Corporation;info@anvil.example;+1 212 555 0101;New York;10001;250;03/15/2019
        C2;Barley Inc.;hello@barley.example;+1 617 555 0102;Boston;02110;1200;11/02/2020
        C3;Copperhead LLC;sales@copperhead.example;+1 512 555 0103;Austin;73301;85;07/21/2018
        C4;Dune Pharma;contact@dune.example;+1 312 555 0104;Chicago;60601;5400;01/30/2021
        C5;Ember Industries;desk@ember.example;+1 310 555 0105;Los Angeles;90001;9800;05/05/2017
        C6;Fjord Enterprises;office@fjord.example;+1 201 555 0106;Newark;07102;7600;12/12/2016
        C7;Gneiss;team@gneiss.example;+1 650 555 0107;Palo Alto;94301;3000;09/19/2022
        C8;Heron Candy Co;shop@heron.example;+1 717 555 0108;Hershey;17033;430;02/28/2015"""
    tables = [[line.strip().split(";") for line in text.splitlines()] for text in (billing, customers)]
    outcome = aligned({n: pl.DataFrame(t[1:], t[0], orient="row") for n, t in zip("ab", tables, strict=True)})
    assert (outcome.precision, outcome.recall) == (1, 1)


def test_a_handful_of_matches_is_not_lost_among_many_look_alikes(world, aligned):
    """Papers by one author, which differ in title and year, are far more common here than equal papers."""
    words, authors = (
        [world.word() for _ in range(400)],
        [f"{world.word()} {world.word()}" for _ in range(900)],
    )
    papers = [
        {
            "title": " ".join(world.random.sample(words, 5)),
            "author": world.random.choice(authors),
            "founded": str(world.random.randint(1990, 2005)),
        }
        for _ in range(2990)
    ]
    left, right = world.table(papers, range(1500)), world.table(papers, range(1490, 2990))
    outcome = aligned({"a": left, "b": right})
    assert outcome.precision == 1
    assert outcome.recall >= 0.8


def test_look_alikes_among_the_first_matches_do_not_teach_that_names_may_differ(world, aligned):
    """One firm in twenty is in any two tables, and as many others share a house number and a year."""
    firms = world.firms(20_000)
    chosen = [sorted(world.random.sample(range(20_000), 1000)) for _ in range(4)]
    outcome = aligned({f"s{n}": world.table(firms, numbers) for n, numbers in enumerate(chosen)})
    assert outcome.precision > 0.99
    assert outcome.recall > 0.95


def test_in_a_large_table_a_record_of_common_words_is_found(world, aligned, monkeypatch):
    # Only tokens that one record has can be searched by. Among a million, many records have no rare one.
    for evidence in attributes, likeness:
        monkeypatch.setattr(evidence, "BUDGET", 1)
    words = [world.word() + world.word() for _ in range(12)]
    common = [{"name": f"{a} {b}", "street": f"{c} Road"} for a, b, c in combinations(words, 3)]
    firms = [{"name": firm["name"], "street": firm["street"]} for firm in world.firms(200)] + common
    tables = {side: world.table(firms, range(len(firms)), side, typos=0.02) for side in "ab"}
    searched = aligned(tables)
    monkeypatch.setattr(likeness, "HASHED", range(1000))
    hashed = aligned(tables)
    assert searched.recall < 0.6
    assert min(hashed.precision, hashed.recall) > 0.95
    # Nothing is left to hash.
    assert aligned({side: world.table(firms, range(200), side, typos=0) for side in "ab"}).recall == 1


def test_a_model_number_is_one_code_however_it_is_spaced():
    tokens = tokenise(pl.Series(["Earbuds MDR-EX55", "Earbuds mdr ex55", "Earbuds mdr ex56"]))
    codes = tokens.pieces[:, np.flatnonzero(tokens.family == CODES)]
    assert (codes @ codes.T).toarray()[0].tolist() == [1, 1, 0]
