"""Adding and retracting must give what closing again gives, and every proof must hold."""

import os
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pytest
import rdflib

from kgweld import InputError, Reasoner, UsageError
from kgweld.engines import Engine
from kgweld.reasoning.facts import store
from kgweld.reasoning.materialisation import joining

SEEDS = range(int(os.environ.get("KGWELD_SEEDS", "4")))
RULES = ":near(?x, ?y) :- ?x :p0 ?v, ?y :p0 ?v, ?x != ?y . ?x a :C0 :- ?x :p1 ?n, ?n > 1 ."


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.usefixtures("deleting")
def test_updates_equal_closing_again(random_graph, write, monkeypatch, seed):
    if seed % 2:  # Take the paths that large graphs take.
        monkeypatch.setattr(store, "MIN_INDEXED", 2)
        monkeypatch.setattr(store, "INDEX_RATIO", 1)
        monkeypatch.setattr(joining, "PLANNED_ROWS", 0)
        monkeypatch.setattr(Engine, "join_rows", 50)
    chance, pool = random.Random(seed), random_graph(seed, values=True)
    options = {"rules": write(RULES, "rules.dl")} if seed % 4 == 2 else {}
    asserted = set(chance.sample(pool, len(pool) * 4 // 5))
    live = Reasoner(sorted(asserted), defer=seed % 3 == 0, **options)
    for _ in range(3):
        inferred = live.triples.filter("inferred").drop("inferred").rows()
        added = chance.sample(pool, 5) + chance.sample(inferred, min(2, len(inferred)))
        gone = chance.sample(sorted(asserted), 3) + inferred[:1]
        live.add(added).retract(gone)
        asserted = (asserted | set(added)) - set(gone)
        fresh = Reasoner(sorted(asserted), **options)
        assert live.triples.equals(fresh.triples)
        assert sorted(live.contradictions["rule"]) == sorted(fresh.contradictions["rule"])
        assert set(live.triples.filter(~live.triples["inferred"]).drop("inferred").rows()) == asserted

    closure = live.closure
    facts = closure.facts().filter("inferred").sort("*")
    supports = closure.supports(facts)
    assert supports["fact"].n_unique() == facts.height
    for row in chance.sample(range(facts.height), min(2, facts.height)):
        proof = closure.prove(*facts.row(row)[:3])
        leaves = {leaf.fact for leaf in proof.statements()}
        assert leaves <= asserted and proof.fact in Reasoner(sorted(leaves), **options)
    for proof in list(live.contradiction_proofs())[:2]:
        assert not Reasoner([leaf.fact for leaf in proof.statements()], **options).consistent


@pytest.mark.usefixtures("deleting")
def test_facts_that_only_support_each_other_go_together(triples):
    live = Reasoner(triples("p a owl:SymmetricProperty; p a owl:TransitiveProperty; x p y; y p z"))
    assert triples("z p x")[0] in live
    assert live.retract(triples("y p z")).match(None, "http://e/p", None).height == 4


@pytest.mark.usefixtures("deleting")
def test_a_merge_is_undone(triples):
    live = Reasoner(triples("p a owl:FunctionalProperty; x p y; x p z; y a C"))
    assert triples("z a C")[0] in live
    assert not live.retract(triples("x p z")).triples["inferred"].any()


def test_deferred_updates_keep_their_order(triples):
    live, (fact,) = Reasoner(triples("C rdfs:subClassOf D"), defer=True), triples("x a C")
    assert triples("x a D")[0] not in live.add([fact]).retract([fact])
    assert triples("x a D")[0] in live.retract([fact]).add(fact)


def test_an_update_past_the_limit_leaves_the_closure_as_it_was(triples):
    live = Reasoner(triples("p a owl:TransitiveProperty; x p y; y p z"), limit=500)
    before = live.triples
    with pytest.raises(InputError, match=r"limit of 500 facts, and the rule prp-trp is to blame"):
        live.add(triples(";".join(f"n{n} p n{n + 1}" for n in range(60))))
    assert live.triples.equals(before)


def test_a_window_slides(triples):
    start, minute = datetime(2030, 1, 1), timedelta(minutes=1)
    live = Reasoner(triples("near a owl:TransitiveProperty; c near d"), window=10 * minute)

    def holds(text):
        return triples(text)[0] in live

    live.add(triples("a1 near b"), start).add(triples("b near c; c near d"), start + 5 * minute)
    assert holds("a1 near d")
    live.add(triples("b near c"), start + 10 * minute)
    assert not holds("a1 near d") and holds("b near d")
    live.add(triples("late near b"), start).advance(start + 16 * minute)
    assert not holds("late near b") and holds("b near d")
    assert live.advance(start + 20 * minute).triples.height == 2
    with pytest.raises(UsageError, match="does not go with"):
        live.advance(5)
    with pytest.raises(UsageError, match="only in a window"):
        Reasoner().add(triples("x p y"), 1)


def test_each_file_has_its_own_blank_nodes(write):
    one, other = write("[] :p 1 .", "one.ttl"), write("[] :p 2 .", "other.ttl")
    live = Reasoner(one).add(other)
    assert live.triples["subject"].n_unique() == 2
    assert live.retract(one).triples["object"].str.head(3).to_list() == ['"2"']


def test_triples_come_in_any_form(write):
    graph = rdflib.Graph().parse(write(':x :p 1, "two\\nlines"@en, [] .'))
    live = Reasoner(graph)
    assert Reasoner(list(graph)).triples.equals(live.triples)
    assert Reasoner(live.triples).triples.equals(live.triples)
    assert ("http://e/x", "<http://e/p>", 1) in live and (
        "http://e/x",
        "http://e/p",
        '"1"^^xsd:integer',
    ) in live
    assert live.retract(list(graph)).triples.is_empty()
    values = [True, 1.5, float("-inf"), Decimal("1E+3"), date(2030, 1, 2), datetime(2030, 1, 2)]
    assert live.add([("http://e/x", "http://e/p", value) for value in values]).consistent
    with pytest.raises(InputError, match=r"(?s)triple 2, .*'Ann'.*a literal in quotes"):
        live.add([("http://e/x", "a", "http://e/C"), ("http://e/x", "rdfs:label", "Ann")])


def test_numpy_s_numbers_are_numbers():
    found = Reasoner([("http://e/x", "http://e/p", value) for value in (np.int64(3), np.float64(0.5))])
    assert ("http://e/x", "http://e/p", 3) in found and ("http://e/x", "http://e/p", 0.5) in found
