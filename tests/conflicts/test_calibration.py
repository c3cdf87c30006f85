"""Probabilities against how often they come true, on planted claims."""

import polars as pl
import pytest

from kgweld.api.resolving import resolve


def calibration_error(task, truths):
    truths = truths.with_columns(right=task.right(truths))
    bins = truths.group_by((pl.col("probability") * 5).floor().alias("bin"))
    return bins.agg(gap=(pl.col("probability") - pl.col("right")).sum().abs())["gap"].sum() / len(truths)


def misled(task, share):
    """On that share of the entities, most sources give the same false value."""
    for n in range(8):
        said = {
            e: true if task.chance.random() < (0.2 if i % 100 < 100 * share else 0.9) else task.wrong[e][0]
            for i, (e, true) in enumerate(task.truth.items())
        }
        task.say(f"s{n}", said)
    return task


@pytest.mark.parametrize("accuracies", [[0.7, 0.6, 0.5, 0.5], [0.8, 0.8], [0.95, 0.8, 0.6]])
def test_independent_sources(planted, accuracies):
    task = planted(2000)
    for n, accuracy in enumerate(accuracies):
        task.observe(f"s{n}", accuracy)
    assert calibration_error(task, resolve(task.claims).truths) < 0.04


def test_items_of_uneven_difficulty(planted):
    task = planted(1500, false_values=5)
    ease = {entity: task.chance.betavariate(2, 1) for entity in task.truth}
    for n in range(8):
        said = {
            e: true if task.chance.random() < ease[e] else task.chance.choice(task.wrong[e])
            for e, true in task.truth.items()
        }
        task.say(f"s{n}", said)
    assert calibration_error(task, resolve(task.claims).truths) < 0.05


def test_readings_that_share_a_bias_leave_the_last_digit_open(planted):
    task = planted(800)
    task.truth = {entity: str(task.chance.randrange(40, 90)) for entity in task.truth}
    bias = {entity: task.chance.gauss(0, 1.5) for entity in task.truth}
    for n in range(10):
        said = {
            e: int(true) + bias[e] * (n % 2) + task.chance.gauss(0, 1.2) for e, true in task.truth.items()
        }
        task.say(f"s{n}", {e: str(round(reading)) for e, reading in said.items()})
    truths = resolve(task.claims).truths
    assert calibration_error(task, truths) < 0.12
    right, unresolved = task.right(truths), truths["status"] == "unresolved"
    assert right.filter(unresolved).mean() + 0.1 < right.filter(~unresolved).mean()


def test_known_truths_correct_what_the_claims_cannot_show(planted):
    task = misled(planted(1000), 0.2)
    known = pl.DataFrame({"entity": list(task.truth), "attribute": "a", "value": list(task.truth.values())})
    others = ~pl.col("entity").is_in(known.head(100)["entity"].implode())
    alone, told = (resolve(task.claims, known=given).truths for given in (None, known.head(100)))
    assert calibration_error(task, told.filter(others)) < 0.06 < 0.12 < calibration_error(task, alone)
    assert told.filter(~others)["probability"].min() == 1


def test_a_truth_is_never_less_likely_than_what_it_beat(planted):
    task = planted(300)
    for n in range(7):
        task.say(f"s{n}", {e: str(round(task.chance.gauss(50, 0.5 + n / 2))) for e in task.truth})
    claims = resolve(task.claims).claims
    best = claims.group_by("entity").agg(
        top=pl.max("probability"), won=pl.col("probability").filter("chosen").max()
    )
    assert (best["top"] == best["won"]).all()


def test_a_list_of_corrections_does_not_lower_the_other_probabilities(planted):
    task = misled(planted(1000), 0.03)
    known = pl.DataFrame({"entity": list(task.truth), "attribute": "a", "value": list(task.truth.values())})
    corrections = known.filter(pl.int_range(pl.len()) % 100 < 3)
    assert resolve(task.claims, known=corrections).truths["probability"].mean() > 0.95
