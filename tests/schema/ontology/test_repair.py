import random

import polars as pl
import pytest

from kgweld.formats import read_sources
from kgweld.schema.elements import list_elements
from kgweld.schema.ontology.model import Ontologies
from kgweld.schema.ontology.repair import repair
from kgweld.schema.result import proposals


def repaired(a, b, cells):
    """The cells (left, relation, right, confidence) that repair keeps."""
    graph = read_sources([a, b])
    elements = list_elements(graph)
    number = {
        (source, label): element for source, label, element in elements["source", "label", "element"].rows()
    }
    rows = [
        (number[0, left], number[1, right], sign, p, p, str(i))
        for i, (left, sign, right, p) in enumerate(cells)
    ]
    frame = pl.DataFrame(
        rows, ["left", "right", "relation", "confidence", "strength", "reason"], orient="row"
    )
    kept = repair(proposals(frame, basis="given"), Ontologies(graph, elements))
    return [cells[int(index)] for index in kept["reason"]]


def unsatisfiable(edges, disjoint):
    above = {node: {node} for edge in [*edges, *disjoint] for node in edge}
    for _ in above:
        for lower, upper in edges:
            above[lower] |= above[upper]
    return {node for node, kinds in above.items() if any({*pair} <= kinds for pair in disjoint)}


@pytest.mark.parametrize("seed", range(12))
def test_what_is_kept_is_coherent_and_nothing_more_could_be(ontology, seed):
    chance, edges, disjoint, files = random.Random(seed), [], [], []
    for side in "ab":
        names = [f"{side}{letter}" for letter in "bcdefghijk"]
        own = [(names[i], names[chance.randrange(i)]) for i in range(3, 10)] + [
            tuple(chance.sample(names, 2))
        ]
        apart = [tuple(chance.sample(names[:5], 2)) for _ in range(2)]
        stated = "".join(f":{one} owl:disjointWith :{other} ." for one, other in apart)
        classes = "".join(f"{name}." for name in names) + "".join(f"{low} < {up}." for low, up in own)
        files.append(ontology(side, classes, stated))
        edges, disjoint = edges + own, disjoint + apart
    cells = [
        (
            "a" + chance.choice("bcdefghijk"),
            chance.choice("==<>"),
            "b" + chance.choice("bcdefghijk"),
            chance.random(),
        )
        for _ in range(10)
    ]

    def lost(chosen):
        up = [(left, right) for left, sign, right, _ in chosen if sign in "=<"]
        down = [(right, left) for left, sign, right, _ in chosen if sign in "=>"]
        return unsatisfiable(edges + up + down, disjoint)

    kept = repaired(*files, cells)
    assert lost(kept) == lost([])
    assert all(lost([*kept, cell]) > lost([]) for cell in cells if cell not in kept)


def test_one_mapping_gives_way_to_several_that_it_keeps_out(ontology):
    a = ontology("a", "Cat < Pet. Dog < Pet.")
    b = ontology("b", "Cat < Animal. Dog < Animal. Pet.", ":Pet owl:disjointWith :Animal .")
    cells = [("Pet", "=", "Pet", 0.9), ("Cat", "=", "Cat", 0.8), ("Dog", "=", "Dog", 0.8)]
    assert repaired(a, b, cells) == cells[1:]
    assert repaired(a, b, cells[:2]) == cells[:1]


def test_clashes_through_restrictions_domains_and_lists(ontology):
    needs = (
        ":Car rdfs:subClassOf [ owl:onProperty :age ; owl:minCardinality 1 ] . :age a owl:DatatypeProperty ."
    )
    stated = ":age rdfs:domain :Person . [] a owl:AllDisjointClasses ; owl:members (:Person :Plant :Car) ."
    cells = [("Car", "=", "Car", 0.9), ("age", "=", "age", 0.8)]
    assert (
        repaired(ontology("a", "Car.", needs), ontology("b", "Car. Plant. Person.", stated), cells)
        == cells[:1]
    )
