import itertools
import subprocess
import sys
from collections import defaultdict

import numpy as np
import polars as pl
import pytest

from kgweld.errors import UsageError
from kgweld.learn.dataset import TRIPLE, Dataset, directed, numbered
from kgweld.learn.hiding import pair_share
from kgweld.learn.job import Job
from kgweld.learn.models.rules import Rules
from kgweld.sparse import threads


def frame(facts):
    return pl.DataFrame(facts, TRIPLE, orient="row")


def asked(model, *facts):
    """The reasons for the first fact's tail and head, and so on."""
    data = model.data
    triples = [
        directed(numbered(frame([own]), data.entities, data.relations), data.relation_count) for own in facts
    ]
    return model.reasons(np.concatenate(triples))


def grounds(model, reason):
    return model.data.named(np.array([list(fact.values()) for fact in reason["path"]])).rows()


@pytest.fixture(scope="module")
def town_rules(town_data):
    return Rules.mined(town_data)


@pytest.fixture(scope="module")
def chains():
    """A goal is three steps from its start, and no two chains share anything."""
    steps = [(f"{a}{n}", f"to_{b}", f"{b}{n}") for n in range(60) for a, b in itertools.pairwise("abcd")]
    goals = [(f"a{n}", "goal", f"d{n}") for n in range(60)]
    return Dataset.of(frame(steps + goals[:40]), frame(goals[40:]))


def test_a_rule_of_three_steps_is_found_only_if_paths_may_be_that_long(chains, build):
    assert build("rules", chains).fit().mrr == 1
    assert build("rules", chains, length=2).fit().mrr < 0.2


def test_a_prediction_names_its_rule_and_facts_whichever_way_it_is_asked(chains):
    model = Rules.mined(chains)
    forward, backward = asked(model, ("a50", "goal", "d50")).rows(named=True)
    assert forward["rule"] == backward["rule"] == "goal(X, Y) <- to_b(X, A), to_c(A, B), to_d(B, Y)"
    assert grounds(model, forward) == [("a50", "to_b", "b50"), ("b50", "to_c", "c50"), ("c50", "to_d", "d50")]
    assert (forward["support"], forward["cases"]) == (40, 40)
    # A fact of the graph is not one of its own cases.
    assert asked(model, ("a0", "goal", "d0"))["support"].to_list() == [39, 39]


def test_a_rule_with_constants_is_counted_on_the_others():
    facts = [(f"p{n}", "lives_in", "Paris" if n < 10 else "Rome") for n in range(20)]
    facts += [(f"p{n}", "speaks", "French" if n < 8 else "Italian") for n in range(1, 20)]
    model = Rules.mined(Dataset.of(frame(facts)), length=1)
    new, _, known, _ = asked(model, ("p0", "speaks", "French"), ("p1", "speaks", "French")).rows(named=True)
    assert new["rule"] == known["rule"] == "speaks(X, French) <- lives_in(X, Paris)"
    assert grounds(model, new) == [("p0", "lives_in", "Paris")]
    assert [(own["support"], own["cases"]) for own in (new, known)] == [(7, 9), (6, 8)]
    backward = asked(model, ("p0", "speaks", "French")).row(1, named=True)
    assert (backward["rule"], backward["support"], backward["cases"]) == (new["rule"], 7, 9)


def test_a_false_fact_finds_no_support_in_itself(chains):
    facts = chains.named(chains.train).rows()
    model = Rules.mined(Dataset.of(frame([*facts, ("a50", "goal", "d55")])))
    found = asked(model, ("a50", "goal", "d55"), ("a0", "goal", "d0"))
    assert found["rule"].is_null().to_list() == [True, True, False, False]
    assert found["confidence"][:2].to_list() == [0, 0]
    assert found["path"][0].to_list() == []


def test_path_counts_agree_with_listing_every_path_that_repeats_no_entity():
    random = np.random.default_rng(1)
    # The head gives each anchor one answer, so it is plain which fact is hidden.
    facts = [(f"e{n}", "head", f"e{random.integers(25)}") for n in range(25)]
    facts += [(f"e{a}", f"r{r}", f"e{b}") for a, r, b in random.integers([25, 2, 25], size=(120, 3))]
    data = Dataset.of(frame(facts))
    edges = defaultdict(set)
    for anchor, relation, end in data.examples.tolist():
        edges[anchor, relation].add(end)
    rules = Rules.mined(data, length=3, practice=0).book.rules
    rules = rules.take(np.flatnonzero((rules.atoms[:, 0] == 0) & (rules.support.sum(1) > 0)))
    assert len(rules.atoms) > 30
    for atoms, support, cases in zip(*rules, strict=True):
        pairs = set()
        for anchor in range(25):
            paths = [[anchor]] if atoms[1] else []
            for step in atoms[1:][atoms[1:] >= 0]:
                paths = [[*path, end] for path in paths for end in edges[path[-1], step] if end not in path]
            pairs |= {(anchor, path[-1]) for path in paths}
        assert (support.sum(), cases.sum()) == (sum(end in edges[a, 0] for a, end in pairs), len(pairs))


def test_every_reason_is_made_of_other_facts_of_the_graph(town_rules):
    data = town_rules.data
    facts, found = set(map(tuple, data.train.tolist())), town_rules.reasons(data.examples)
    assert found["path"].list.len().gt(0).mean() > 0.9
    for own, path in zip(data.train.tolist() * 2, found["path"].to_list(), strict=True):
        assert {tuple(fact.values()) for fact in path} <= facts - {tuple(own)}


def test_a_new_triple_scores_alone_as_it_does_among_all_entities(town_rules):
    triples = directed(town_rules.data.valid, town_rules.data.relation_count)
    among = town_rules.scores(triples[:, 0], triples[:, 1])[np.arange(len(triples)), triples[:, 2]]
    np.testing.assert_allclose(town_rules.triple_scores(triples), among, 1e-4, 1e-4)
    np.testing.assert_allclose(town_rules.reasons(triples)["score"], among, 1e-4, 1e-4)
    assert town_rules.reasons(triples[:0]).is_empty()


def test_one_relation_mined_alone_has_the_same_rules(town_rules):
    alone, every = (
        Rules.mined(town_rules.data, relations=np.array([3]), practice=0).book.rules,
        town_rules.book.rules,
    )
    np.testing.assert_equal(alone, every.take(np.flatnonzero(every.atoms[:, 0] == 3)))


def test_the_number_of_threads_changes_nothing(town_rules, monkeypatch):
    monkeypatch.setattr(threads, "THREADS", 1 if threads.THREADS > 1 else 3)
    np.testing.assert_equal(Rules.mined(town_rules.data).state(), town_rules.state())


def test_a_hub_is_passed_by_and_its_members_still_get_their_answer():
    facts = [
        (f"p{n}", relation, end)
        for n in range(20_000)
        for relation, end in (("is", "person"), ("on", "Earth"))
    ]
    model = Rules.mined(Dataset.of(frame(facts[:-1])), samples=200, practice=200)
    assert asked(model, facts[-1])["rule"][0] == "on(X, Earth) <- is(X, person)"
    assert (model.book.rules.atoms[:, 2:] < 0).all()


def test_a_deadline_that_has_passed_leaves_a_model_that_works(town_data, build):
    outcome = build("rules", town_data, Job(deadline=0)).fit()
    assert outcome.timed_out
    assert outcome.mrr > 0.2


def test_settings_and_saved_rules_that_make_no_sense_are_refused(town_rules, build):
    with pytest.raises(UsageError, match="length must be from 1 to 8"):
        build("rules", town_rules.data, length=9)
    state = town_rules.state()
    with pytest.raises(ValueError, match="not rules of this graph"):
        build("rules", town_rules.data).restore(state | {"atoms": state["atoms"] + 100})


def test_practice_hides_whole_pairs_if_validation_does():
    both = [own for n in range(200) for own in ((f"a{n}", "wed", f"b{n}"), (f"b{n}", "wed", f"a{n}"))]
    others = [(own[0], "is", "person") for own in both]
    assert pair_share(Dataset.of(frame(both[120:] + others), frame(both[:120]))) == 0.9
    assert pair_share(Dataset.of(frame(both[120:] + both[:120:2] + others), frame(both[1:120:2]))) == 0.1


def test_it_needs_neither_torch_nor_safetensors():
    code = (
        "import sys, kgweld.learn.models.rules; sys.exit(bool({'torch', 'safetensors'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
