import itertools
import math

import narwhals as nw
import polars as pl
import pytest

from kgweld.api.resolving import resolve
from kgweld.conflicts.catalogue import METHODS
from kgweld.conflicts.methods import dempster_shafer, fuzzy, truthfinder


@pytest.mark.parametrize("method", METHODS)
def test_every_method_takes_a_majority_leaves_a_tie_open_and_obeys_a_known_truth(settle, method):
    claims = [
        "a x red",
        "b x red",
        "c x blue",
        "d y oak",
        "e y elm",
        "f z solo",
        "g w one",
        "h w one",
        "i w two",
    ]
    known = pl.DataFrame({"entity": ["w"], "attribute": "a", "value": "two"})
    truths = settle(*claims, method=method, known=known).truths
    assert truths.select("entity", "value", "status").rows() == [
        ("w", "two", "accepted"),
        ("x", "red", "accepted"),
        ("y", "elm", "unresolved"),
        ("z", "solo", "accepted"),
    ]
    assert truths["probability"].is_between(0, 1).all()


@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"vote"}))
def test_every_method_but_voting_learns_whom_to_trust(planted, method):
    task = planted(100)
    for source, accuracy in {"a": 1, "b": 0.9, "c": 0.9, "d": 0.3}.items():
        task.observe(source, accuracy)
    duels = {f"duel{n}": task.word() for n in range(30)}
    task.say("a", duels)
    task.say("d", {entity: task.word() for entity in duels})
    learned, voted = (
        resolve(task.claims, method=m).truths.filter(pl.col("entity").is_in(list(duels)))
        for m in (method, "vote")
    )
    assert set(learned["value"]) == set(duels.values())
    assert (set(learned["status"]), set(voted["status"])) == ({"accepted"}, {"unresolved"})


def test_bayes_breaks_a_tie_by_how_common_a_value_is(settle):
    claims = [f"{source} e{n} usual" for n in range(10) for source in "ab"] + ["a x usual", "b x exceptional"]
    answers = {method: settle(*claims, method=method).truths["value"][-1] for method in ("bayes", "vote")}
    assert answers == {"bayes": "usual", "vote": "exceptional"}


def test_the_closed_form_is_dempsters_rule():
    votes = [(0, 0.9), (0, 0.5), (1, 0.8), (2, 0.3)]
    frame = frozenset(range(4))
    masses = {}
    for choice in itertools.product(*([(frozenset([value]), r), (frame, 1 - r)] for value, r in votes)):
        focus = frame.intersection(*(subset for subset, _ in choice))
        masses[focus] = masses.get(focus, 0) + math.prod(mass for _, mass in choice)
    kept = 1 - masses.pop(frozenset())
    table = pl.LazyFrame(votes, schema=["value", "reliability"], orient="row").with_columns(item=0, share=1.0)
    found = dempster_shafer.combine(nw.from_native(table)).to_native().collect().sort("value")
    for value, belief, plausibility, _ in found.iter_rows():
        assert belief == pytest.approx(masses[frozenset([value])] / kept)
        assert plausibility == pytest.approx(
            sum(mass for focus, mass in masses.items() if value in focus) / kept
        )


SCATTERED = ["a x 2001", "b x 2002", "c x 2003", "d x 1111"]


def test_truthfinder_lets_similar_values_imply_each_other(settle, monkeypatch):
    assert settle(*SCATTERED, method="truthfinder").truths["value"][0] == "2002"
    monkeypatch.setattr(truthfinder, "_RHO", 0)
    assert settle(*SCATTERED, method="truthfinder").truths["value"][0] == "1111"


def test_the_fuzzy_rules_on_closeness_decide(settle, monkeypatch):
    assert settle(*SCATTERED, method="fuzzy").truths["value"][0] == "2002"
    monkeypatch.setattr(fuzzy, "RULES", [rule for rule in fuzzy.RULES if "closeness" not in rule[0]])
    assert settle(*SCATTERED, method="fuzzy").truths["value"][0] == "1111"
