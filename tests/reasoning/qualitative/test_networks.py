"""The tables against concrete intervals and regions, and the solver against the textbook loop."""

import random
from itertools import permutations, product

import numpy as np
import pytest

from kgweld import InputError
from kgweld.reasoning.qualitative import ALLEN, RCC8, paths, solve, triangles
from kgweld.reasoning.qualitative.network import ends, pair_keys


def interval_relation(x, y):
    tests = {
        ("before", "after"): lambda x, y: x[1] < y[0],
        ("meets", "met-by"): lambda x, y: x[1] == y[0],
        ("overlaps", "overlapped-by"): lambda x, y: x[0] < y[0] < x[1] < y[1],
        ("starts", "started-by"): lambda x, y: x[0] == y[0] and x[1] < y[1],
        ("during", "contains"): lambda x, y: y[0] < x[0] and x[1] < y[1],
        ("finishes", "finished-by"): lambda x, y: y[0] < x[0] and x[1] == y[1],
    }
    for (name, converse), holds in tests.items():
        if holds(x, y) or holds(y, x):
            return name if holds(x, y) else converse
    return "equals"


def region_relation(x, y):
    """Regions are sets of closed unit squares."""

    def around(cells):
        return {(i + di, j + dj) for i, j in cells for di in (-1, 0, 1) for dj in (-1, 0, 1)}

    if x == y:
        return "EQ"
    if x < y:
        return "NTPP" if around(x) <= y else "TPP"
    if y < x:
        return "NTPPi" if around(y) <= x else "TPPi"
    return "PO" if x & y else "EC" if around(x) & y else "DC"


def intervals(rng, count):
    return [tuple(sorted(rng.sample(range(8), 2))) for _ in range(count)]


def regions(rng, count):
    boxes = [(range(i, 7 - i), range(i, 7 - i)) for i in range(4)]
    boxes += [(range(*x), range(*y)) for x, y in zip(intervals(rng, 300), intervals(rng, 300), strict=True)]
    return [frozenset(product(*box)) for box in (boxes if count > len(boxes) else rng.sample(boxes, count))]


WORLDS = [(ALLEN, intervals, interval_relation), (RCC8, regions, region_relation)]
worlds = pytest.mark.parametrize(("calculus", "draw", "relation"), WORLDS, ids=["allen", "rcc8"])


@worlds
def test_the_tables_hold_exactly_what_concrete_things_show(calculus, draw, relation):
    things = list(set(draw(random.Random(0), 400)))
    masks = np.array([[calculus.mask(relation(x, y)) for y in things] for x in things], np.int16)
    assert (calculus.converse[masks] == masks.T).all()
    for first, second in product(map(calculus.mask, calculus.basics), repeat=2):
        linked = (masks == first).astype(np.float32) @ (masks == second).astype(np.float32) > 0
        assert calculus.compose(first, second) == np.bitwise_or.reduce(masks[linked])


def textbook(calculus, size, rows):
    """The relation of every pair, or None if one is empty."""
    table = np.full((size, size), calculus.anything, np.int16)
    np.fill_diagonal(table, calculus.mask(calculus.identity))
    for a, b, mask in rows:
        table[a, b] &= mask
        table[b, a] &= calculus.converse[mask]
    while True:
        before = table.copy()
        for via in range(size):
            table &= calculus.compose(table[:, [via]], table[[via], :])
        if not table.all():
            return None
        if (table == before).all():
            return table


def network(rng, calculus, draw, relation, *, vague, wrong, size=14):
    things = draw(rng, size)
    rows = []
    for a, b in rng.sample(list(permutations(range(size), 2)), 2 * size):
        truth = rng.choice(calculus.basics) if rng.random() < wrong else relation(things[a], things[b])
        others = rng.sample(calculus.basics, rng.randrange(3) if vague else 0)
        rows.append((a, b, calculus.mask(" ".join([truth, *others]))))
    return size, rows


def solved(calculus, size, rows):
    left, right, masks = np.array(rows).T
    return solve(calculus, size, left, right, masks.astype(np.int16))


def on_pairs(rows, keys):
    return [row for row in rows if pair_keys(np.array(row[0]), np.array(row[1])) in keys]


@worlds
@pytest.mark.parametrize("compiled", [False, True])
def test_it_agrees_with_the_textbook_loop(calculus, draw, relation, compiled, monkeypatch):
    monkeypatch.setattr(paths, "WORTH_COMPILING", 0 if compiled else 500)
    contradicted = 0
    for seed in range(12):
        size, rows = network(random.Random(seed), calculus, draw, relation, vague=True, wrong=seed % 3 * 0.15)
        solution = solved(calculus, size, rows)
        blamed = [*([key] for key in solution.impossible), *(t.premises for t in solution.triangles)]
        assert bool(blamed) == (textbook(calculus, size, rows) is None)
        assert all(textbook(calculus, size, on_pairs(rows, keys)) is None for keys in blamed)
        for t in solution.triangles:
            assert calculus.compose(t.first, t.second) == t.offered and not t.offered & t.held
        contradicted += bool(blamed)
        aside = on_pairs(rows, [key for keys in blamed for key in keys])
        expected = textbook(calculus, size, [row for row in rows if row not in aside])
        found = np.full((size, size), calculus.anything)
        found[ends(solution.network.keys)] = solution.network.masks
        assert (np.triu(found, 1) == np.triu(expected, 1)).all()
    assert contradicted > 2


@worlds
def test_the_chordal_completion_finds_the_same_on_its_pairs(calculus, draw, relation, monkeypatch):
    monkeypatch.setattr(paths, "MOST_PAIRS", 0)
    for seed in range(12):
        size, rows = network(random.Random(seed), calculus, draw, relation, vague=False, wrong=seed % 2 * 0.2)
        solution, expected = solved(calculus, size, rows), textbook(calculus, size, rows)
        assert not solution.complete
        assert bool(solution.triangles or len(solution.impossible)) == (expected is None)
        assert all(textbook(calculus, size, on_pairs(rows, t.premises)) is None for t in solution.triangles)
        if expected is not None:
            assert (expected[ends(solution.network.keys)] == solution.network.masks).all()


@pytest.mark.parametrize("most_pairs", [0, 10**6])
def test_a_long_cycle_is_one_contradiction(most_pairs, monkeypatch):
    monkeypatch.setattr(paths, "MOST_PAIRS", most_pairs)
    solution = solved(ALLEN, 40, [(i, (i + 1) % 40, ALLEN.mask("before")) for i in range(40)])
    assert [len(triangle.premises) for triangle in solution.triangles] == [40]


def test_a_network_past_both_limits_is_refused(monkeypatch):
    monkeypatch.setattr(paths, "MOST_PAIRS", 0)
    monkeypatch.setattr(triangles, "MOST_TRIANGLES", 5)
    with pytest.raises(InputError, match="too many relations"):
        solved(ALLEN, 21, [(i, i + 1, ALLEN.mask("before")) for i in range(20)] + [(0, 20, 1)])
