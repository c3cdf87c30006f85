"""Shapes that would take very long if they were worked out naively."""

import random

import numpy as np
import polars as pl
import pytest

from kgweld import InputError
from kgweld.reasoning.materialisation.fixpoint import Fixpoint
from kgweld.reasoning.materialisation.reach import fewest_pairs


def frame(edges):
    return pl.DataFrame(edges, ["start", "property", "end"], orient="row")


@pytest.mark.parametrize("seed", range(30))
def test_the_bound_on_paths_is_never_too_high(seed):
    chance = random.Random(seed)
    edges = {(chance.randrange(12), chance.randrange(2), chance.randrange(-2, 12)) for _ in range(seed + 1)}
    paths = np.zeros((2, 14, 14), bool)
    for start, property_, end in edges:
        paths[property_, start, end] = True
    for _ in range(4):
        paths |= paths @ paths
    assert fewest_pairs(frame(list(edges))) <= paths.sum()


def test_the_bound_is_exact_for_chains_and_rings():
    chain = [(n, 0, n + 1) for n in range(100)]
    assert (fewest_pairs(frame(chain)), fewest_pairs(frame([*chain, (100, 0, 0)]))) == (5050, 101**2)


def test_a_long_chain_is_refused_before_its_paths_are_made(reasoner, monkeypatch):
    sizes, derive = [], Fixpoint.derive
    monkeypatch.setattr(
        Fixpoint, "derive", lambda state, *a, **k: (derive(state, *a, **k), sizes.append(state.live.size))
    )
    chain = "".join(f":n{n} :p :n{n + 1} ." for n in range(2000))
    with pytest.raises(InputError, match="the rule prp-trp is to blame"):
        reasoner(":p a owl:TransitiveProperty ." + chain, limit=1_000_000)
    assert max(sizes) < 50_000


@pytest.mark.parametrize("skipped", [(), ("scm-sco",)])
def test_a_member_meets_each_class_above_it_once(reasoner, skipped):
    classes = "".join(f":C{n} rdfs:subClassOf :C{n + 1} ." for n in range(30))
    found = reasoner(":x a :C0 ." + classes, skip_rules=skipped)
    assert found.match("http://e/x").height == 31
    matches = found.closure._state.output
    assert (
        sum(n for rule, n in matches.items() if rule.name == "cax-sco" and rule.head.relation == "triple")
        == 30
    )
