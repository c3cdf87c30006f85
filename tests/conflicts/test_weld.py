"""Each mechanism of the default method, on a planted task that voting fails."""

import polars as pl
import pytest

from kgweld.api.resolving import resolve


def test_a_good_source_outweighs_bad_ones(planted):
    task = planted(false_values=3)
    for n, accuracy in enumerate([0.97, 0.8, 0.7, 0.3, 0.3, 0.3]):
        task.observe(f"s{n}", accuracy)
    assert task.accuracy() > max(0.95, task.accuracy(method="vote") + 0.03)
    trust = resolve(task.claims).trust.filter(pl.col("attribute").is_null())
    assert trust["accuracy"].to_list() == pytest.approx([0.97, 0.8, 0.7, 0.3, 0.3, 0.3], abs=0.08)


@pytest.mark.parametrize(
    ("entities", "mirrors", "fidelity"), [(200, 10, 1), (40, 10, 1), (200, 4, 0.95), (100, 120, 1)]
)
def test_mirrors_count_as_one_witness(planted, entities, mirrors, fidelity):
    task = planted(entities)
    for n in range(3):
        task.observe(f"good{n}", 0.85)
    task.observe("mirror", 0.55)
    for n in range(mirrors):
        task.copy(f"mirror{n}", "mirror", fidelity)
    assert task.accuracy(method="vote") < 0.7
    result = resolve(task.claims)
    assert task.right(result.truths).mean() > 0.88
    copying = result.copying.filter(pl.col("dependence") > 0.3)
    assert len(copying) and copying["source"].str.starts_with("mirror").all()


def test_sources_may_copy_one_attribute_only(planted):
    task = planted()
    for n in range(3):
        task.observe(f"good{n}", 0.85)
    task.observe("mirror", 0.55)
    for n in range(6):
        task.copy(f"mirror{n}", "mirror")
    for attribute in "bcd":
        for source in list(task.said):
            task.observe(source, 0.7, attribute)
    result = resolve(task.claims)
    assert task.right(result.truths.filter(attribute="a")).mean() > 0.88
    assert set(result.copying.filter(pl.col("dependence") > 0.3)["attribute"]) == {"a"}


def test_two_flawless_sources_against_a_poor_one_are_not_copies(planted):
    task = planted()
    for source, accuracy in {"a": 1, "b": 1, "c": 0.5}.items():
        task.observe(source, accuracy)
    result = resolve(task.claims)
    assert result.copying.is_empty()
    assert task.right(result.truths).all() and set(result.truths["status"]) == {"accepted"}


def test_trust_differs_by_attribute(planted):
    task = planted(300)
    for attribute, accuracies in {
        "a": [0.97, 0.55, 0.55, 0.6],
        "b": [0.55, 0.97, 0.55, 0.6],
        "c": [0.55, 0.55, 0.97, 0.6],
    }.items():
        for n, accuracy in enumerate(accuracies):
            task.observe(f"s{n}", accuracy, attribute)
    assert task.accuracy() > task.accuracy(method="bayes") + 0.02


def test_numbers_that_never_agree_support_their_neighbours(planted):
    task = planted(100)
    sizes = {entity: task.chance.randrange(10**6, 9 * 10**6) for entity in task.truth}
    for n in range(4):
        wild = {entity: 0.5 if index % 4 == n else 1 for index, entity in enumerate(sizes)}
        task.say(
            f"s{n}", {e: str(int(size * wild[e] * task.chance.gauss(1, 0.01))) for e, size in sizes.items()}
        )

    def close(method):
        truths = resolve(task.claims, method=method).truths
        return ((truths["value"].cast(int) / truths["entity"].replace_strict(sizes) - 1).abs() < 0.1).mean()

    assert close("weld") > 0.97 > 0.85 > close("vote")


def test_sources_that_confuse_two_labels_still_inform(planted):
    task = planted(300)
    task.truth = {entity: task.chance.choice(["ant", "bee", "cow"]) for entity in task.truth}
    for n, (seen, said) in enumerate(
        [("ant", "bee"), ("ant", "bee"), ("ant", "bee"), ("cow", "ant"), ("bee", "cow")]
    ):
        task.say(
            f"s{n}",
            {e: said if t == seen and task.chance.random() < 0.7 else t for e, t in task.truth.items()},
        )
    assert task.accuracy() > max(0.95, task.accuracy(method="vote") + 0.05)


def test_known_truths_teach_which_source_to_trust(planted):
    task = planted(100)
    task.observe("a", 0.3)
    task.observe("b", 0.95)
    known = pl.DataFrame(
        {"entity": list(task.truth), "attribute": "a", "value": list(task.truth.values())}
    ).head(20)
    assert task.accuracy() < 0.8 < 0.9 < task.accuracy(known=known)


@pytest.mark.parametrize("method", ["weld", "dempster-shafer"])
def test_the_order_of_rows_does_not_matter(planted, method):
    task = planted(1500)
    for n in range(4):
        task.observe(f"s{n}", 0.5)
    task.copy("copy", "s0")
    first, second = (
        resolve(task.claims.sample(fraction=1, shuffle=True, seed=n), method=method) for n in (1, 2)
    )
    decisions = ["entity", "value", "status"]
    assert first.truths[decisions].equals(second.truths[decisions])
    assert (first.truths["probability"] - second.truths["probability"]).abs().max() < 1e-6
    assert first.conflicts[[*decisions, "reason"]].equals(second.conflicts[[*decisions, "reason"]])


def test_known_truths_expose_loose_mirrors(planted):
    task = planted()
    for n in range(3):
        task.observe(f"good{n}", 0.85)
    task.observe("mirror", 0.55)
    for n in range(10):
        task.copy(f"mirror{n}", "mirror", 0.9)
    known = pl.DataFrame({"entity": list(task.truth), "attribute": "a", "value": list(task.truth.values())})
    result = resolve(task.claims, known=known.head(20))
    assert task.right(result.truths).mean() > 0.9
    assert result.copying.filter(pl.col("dependence") > 0.3)["source"].str.starts_with("mirror").all()


def test_attributes_that_the_sample_misses_are_still_weighed(monkeypatch):
    monkeypatch.setattr("kgweld.conflicts.ballots.sampling._MOST_VOTES", 1200)
    rows = [(s, "e", f"a{n}", "yes" if s != "c" else "no") for n in range(600) for s in "abc"]
    claims = resolve(
        pl.DataFrame(rows, schema=["source", "entity", "attribute", "value"], orient="row")
    ).claims
    assert claims.filter(source="a")["probability"].min() > 0.6
    assert claims.filter(source="c")["probability"].max() < 0.3
