"""Copies count as one witness, and are traced to their original where the claims show it."""

import polars as pl
import pytest

from kgweld.api.resolving import resolve


def three_good_sources_and_a_poor_one(task):
    for n in range(3):
        task.observe(f"good{n}", 0.85)
    task.observe("origin", 0.55)
    return task


def strongest(claims):
    return resolve(claims).copying.row(0, named=True)


@pytest.mark.parametrize("fidelity", [0.9, 0.95])
def test_loose_mirrors_count_as_one_witness_and_name_their_original(planted, fidelity):
    task = three_good_sources_and_a_poor_one(planted())
    for n in range(10):
        task.copy(f"mirror{n}", "origin", fidelity)
    result = resolve(task.claims)
    assert task.right(result.truths).mean() > 0.9
    copying = result.copying.filter(pl.col("dependence") > 0.3)
    assert not copying["source"].str.starts_with("good").any()
    assert copying.filter(other="origin")["original"].to_list() == ["origin"] * 10


def test_many_good_sources_are_not_taken_for_mirrors_of_each_other(planted):
    task = planted()
    for n in range(8):
        task.observe(f"good{n}", 0.75 + n * 0.03)
    task.observe("origin", 0.55)
    for n in range(3):
        task.copy(f"mirror{n}", "origin", 0.8)
    assert task.accuracy() > 0.97


@pytest.mark.parametrize(("good", "accuracy", "copies", "fidelity"), [(8, 0.97, 3, 0.8), (5, 0.99, 2, 0.85)])
def test_nearly_flawless_sources_outvote_a_few_loose_copies(planted, good, accuracy, copies, fidelity):
    task = planted()
    for n in range(good):
        task.observe(f"good{n}", accuracy)
    task.observe("origin", 0.55)
    for n in range(copies):
        task.copy(f"mirror{n}", "origin", fidelity)
    assert task.accuracy() > 0.97


def test_exact_twins_show_no_direction(planted):
    task = three_good_sources_and_a_poor_one(planted())
    task.copy("twin", "origin")
    pair = strongest(task.claims)
    assert (pair["source"], pair["other"], pair["original"]) == ("origin", "twin", None)
    assert pair["reason"].startswith("Nothing shows")


@pytest.mark.parametrize("copy", ["a copy", "the copy"])
def test_an_extract_copies_the_whole(planted, copy):
    task = three_good_sources_and_a_poor_one(planted())
    task.say(copy, dict(list(task.said["origin"].items())[:120]))
    pair = strongest(task.claims)
    assert pair["original"] == "origin" and "80 more" in pair["reason"]


def test_a_copy_that_adds_better_values_is_not_taken_for_the_original(planted):
    task = planted(300)
    for n in range(3):
        task.observe(f"good{n}", 0.85)
    taken = {
        e: true if n % 2 else task.wrong[e][0] for n, (e, true) in enumerate(task.truth.items()) if n < 200
    }
    task.say("origin", taken)
    task.say("copy", task.truth | taken)
    pair = strongest(task.claims)
    assert pair["original"] == "origin" and "accuracy" in pair["reason"]


def test_the_later_source_copies_the_earlier(planted):
    task = three_good_sources_and_a_poor_one(planted())
    task.copy("twin", "origin")
    time = pl.when(pl.col("source") == "origin").then(pl.lit("2019-01-01")).otherwise(pl.lit("2020-01-01"))
    pair = strongest(task.claims.with_columns(time=time))
    assert pair["original"] == "origin" and "first" in pair["reason"]


def test_coordinates_that_agree_to_the_metre_are_copies_and_the_shorter_is_the_copy(planted):
    task = planted(100)
    places = {entity: task.chance.uniform(-80, 80) for entity in task.truth}
    for source in ("origin", "survey"):
        measured = {e: f"{place + task.chance.gauss(0, 0.0003):.7f}" for e, place in places.items()}
        task.say(source, measured, "lat")
    task.say("copy", {e: f"{float(place):.5f}" for e, place in task.said["origin"].items()}, "lat")
    copying = resolve(task.claims).copying
    assert copying.select("source", "other", "original").rows() == [("copy", "origin", "origin")]


def test_rough_coordinates_agree_without_copying(planted):
    task = planted(100)
    places = {entity: f"{task.chance.randrange(-4800, 4800) / 60:.6f}" for entity in task.truth}
    for source in "abc":
        task.say(source, places, "lat")
    assert resolve(task.claims).copying.is_empty()
