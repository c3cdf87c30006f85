"""What the standard suites leave open: defaults, values, long lists, paths and the wording of proofs."""

import random

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from kgweld import InputError, UsageError
from kgweld.formats import read_sources
from kgweld.reasoning import close, has_axioms

ANIMALS = """
:Cat a owl:Class ; rdfs:subClassOf :Animal . :Animal a owl:Class ; owl:disjointWith :Plant .
:tom a :Cat ; :mail "t" .
:mail a owl:InverseFunctionalProperty .
:thomas a :Plant ; :mail "t" ."""


@pytest.mark.parametrize("profile", ["rdfs", "owl-rl"])
def test_trivial_axioms_come_only_when_asked_for(inferred, triples, profile):
    text = ":Cat a owl:Class ; rdfs:subClassOf :Animal . :tom a :Cat ; :age 3 . :age rdfs:range xsd:int ."
    assert inferred(text, profile=profile) == set(triples("tom a Animal"))
    assert triples("Cat rdfs:subClassOf Cat")[0] in inferred(text, profile=profile, axioms=True)


def test_rdfs_knows_nothing_of_owl(inferred, triples):
    assert inferred(ANIMALS + ":tom owl:sameAs :t .", profile="rdfs") == set(triples("tom a Animal"))


def test_an_axiom_on_everything_applies(inferred, triples):
    assert triples("tom a Known")[0] in inferred(
        "owl:Thing rdfs:subClassOf :Known . :Cat a owl:Class . :tom a :Cat ."
    )


def test_a_contradiction_is_proved_down_to_lines(reasoner):
    found = reasoner(ANIMALS + ":Plant owl:disjointWith :Animal .")
    (proof,) = found.contradiction_proofs()
    assert proof.rule == "cax-dw" and "which are disjoint" in proof.reason
    assert {line for leaf in proof.statements() for _, line in leaf.places} == {2, 3, 4, 5}
    assert "graph.ttl, line 4]" in proof.text() and "[prp-ifp: " in proof.text()
    assert found.prove("http://e/tom", "a", "http://e/Cat").rule is None
    assert found.prove("http://e/tom", "a", "http://e/Dog") is None


@pytest.mark.parametrize(
    ("one", "other", "clashes"),
    [
        ("1", '"+01"^^xsd:byte', False),
        ("100", "100.00", False),
        ("0", '"-0.0"^^xsd:decimal', False),
        ("1", "10", True),
        ("1", "1e0", True),
        ("9007199254740993", "9007199254740992", True),
        ('"a"', '"a"^^xsd:token', False),
        ('"a"', '"a"@en', True),
        ("true", '"1"^^xsd:boolean', False),
        ('"2020-03-01T00:30:00+01:00"^^xsd:dateTime', '"2020-02-29T23:30:00.0Z"^^xsd:dateTime', False),
        ('"2020-01-01T24:00:00"^^xsd:dateTime', '"2020-01-02T00:00:00"^^xsd:dateTime', False),
        ('"-0044-03-15"^^xsd:date', '"0044-03-15"^^xsd:date', True),
        ('"1"^^:unknown', '"2"^^:unknown', False),
    ],
)
def test_a_functional_property_compares_values(reasoner, one, other, clashes):
    found = reasoner(f":p a owl:FunctionalProperty . :x :p {one}, {other} . :y :q {one} .")
    assert found.contradictions["rule"].to_list() == ["prp-fp"] * clashes
    assert not found.triples["inferred"].any()


def test_ill_formed_literals_are_contradictions_unless_skipped(reasoner):
    text = ':x :p "2021-02-29"^^xsd:date, "2020-02-29"^^xsd:date, "1,5"^^xsd:decimal .'
    assert reasoner(text).contradictions["rule"].to_list() == ["dt-ill-formed"] * 2
    assert reasoner(text, skip_rules=["dt-ill-formed"]).consistent
    with pytest.raises(UsageError, match="cax-dw"):
        reasoner(text, skip_rules=["no-such"])


@pytest.mark.parametrize("size", [2, 6, 8])
def test_a_key_needs_all_its_properties(inferred, triples, size):
    def thing(name, odd=None):
        zero = "0" if name == "y" else ""
        values = (f':p{n} "{-1 if n == odd else zero + str(n)}"^^xsd:int' for n in range(size))
        return f":{name} a :C ; {' ; '.join(values)} ."

    key = f":C owl:hasKey ({' '.join(f':p{n}' for n in range(size))}) ."
    found = inferred(key + thing("x") + thing("y") + thing("first", 0) + thing("last", size - 1))
    assert {row for row in found if "sameAs" in row[1]} == set(triples("x owl:sameAs y; y owl:sameAs x"))


def test_a_long_list_is_read_to_its_end(reasoner):
    members = " ".join(f":n{n}" for n in range(300))
    found = reasoner(f"[] a owl:AllDifferent ; owl:members ({members}) . :n1 owl:sameAs :n299 .")
    assert found.contradictions["rule"].to_list() == ["eq-diff2"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.usefixtures("deleting")
def test_a_transitive_property_has_all_paths_after_each_update(reasoner, seed):
    chance, size = random.Random(seed), 60
    edges = {(n, n + 1) for n in range(size - 1)} | {
        tuple(chance.sample(range(size), 2)) for _ in range(seed**3)
    }
    late, gone = set(chance.sample(sorted(edges), 5)), set(chance.sample(sorted(edges), 2))
    live = reasoner(":p a owl:TransitiveProperty .")
    for change, part, holding in (
        (live.add, edges - late, edges - late),
        (live.add, late, edges),
        (live.retract, gone, edges - gone),
    ):
        change([(f"http://e/{a}", "http://e/p", f"http://e/{b}") for a, b in part])
        matrix = np.zeros((size, size))
        matrix[tuple(zip(*holding, strict=True))] = 1
        assert live.match(None, "http://e/p").height == np.count_nonzero(
            matrix @ np.isfinite(shortest_path(matrix))
        )
    facts = live.closure.facts()
    assert live.closure.supports(facts)["fact"].n_unique() == facts.height


def test_a_huge_group_of_equals_is_refused_when_spelled_out(reasoner):
    found = reasoner(
        ":p a owl:InverseFunctionalProperty ." + "".join(f':n{n} :p "" .' for n in range(100)), limit=2000
    )
    assert found.closure.merged().height == 99 and repr(found) == "<Reasoner>"
    with pytest.raises(InputError, match="100 things are all the same"):
        found.triples  # noqa: B018


def test_unique_names_and_supports(write):
    graph = read_sources([write(ANIMALS)])
    assert has_axioms(graph) and not has_axioms(
        read_sources([write(":x a :C ; owl:sameAs :y .", "plain.ttl")])
    )
    assert close(graph, unique_names=True).contradictions.table["rule"].to_list() == ["prp-ifp"]
    supports = close(graph).contradictions.supports()
    assert supports["axiom"].to_list().count(True) == 3 and supports.height == 7
