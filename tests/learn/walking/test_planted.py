"""Planted tasks: each is solved by a path model's own mechanism, and not without it."""

import numpy as np
import polars as pl
import pytest
import torch

from kgweld.learn.dataset import TRIPLE, Dataset
from kgweld.learn.ranking import Validation
from kgweld.learn.side.statements import NO_SIDE, SOURCES, Side
from kgweld.learn.walking.recursion import actor_losses, anticipated

HELD = 12
QUICK = {"dimensions": 16, "epochs": 1, "every": 1, "queries": 640, "batch": 32, "hops": 2, "landmarks": 0}


def task(facts, goals, sources=None):
    """The first `goals` are held out. `sources` names the source of some relations."""
    goals = [(head, "goal", tail) for head, tail in goals]
    train, valid = (
        pl.DataFrame([tuple(map(str, fact)) for fact in own], TRIPLE, orient="row")
        for own in (facts + goals[HELD:], goals[:HELD])
    )
    if not sources:
        return Dataset.of(train, valid, NO_SIDE)
    detail = pl.col("relation").replace_strict(sources, default="first")
    stated = train.select(id="head", property="relation", value="tail", detail=detail)
    return Dataset.of(train, valid, Side.of({SOURCES: stated}))


@pytest.fixture
def tail_mrr(build):
    def measure(name, data, **changes):
        quick = {key: value for key, value in QUICK.items() if hasattr(build(name, data).settings, key)}
        model = build(name, data, **quick | changes)
        model.fit()
        held = Validation(data, HELD)
        held.examples = held.examples[:HELD]
        return held.mrr(model.scores)

    return measure


def shuffles(count, relations):
    """Each relation gives every entity one successor, so only a path's relations tell it from another."""
    moves = [np.random.default_rng(seed).permutation(count) for seed in range(relations)]
    return moves, [(head, f"r{n}", tail) for n, own in enumerate(moves) for head, tail in enumerate(own)]


@pytest.fixture(scope="module")
def ordered():
    """The goal is r0 and then r1, and not r1 and then r0."""
    moves, facts = shuffles(80, 2)
    return task(facts, enumerate(moves[1][moves[0]]))


@pytest.fixture(scope="module")
def forks():
    """Of a person's four cards, the one that the bank knows leads to the goal. A walker must choose first."""
    facts = [(f"p{n}", "holds", f"card{n}.{k}") for n in range(60) for k in range(4)]
    facts += [(f"card{n}.{n % 4}", "debits", f"account{n}") for n in range(60)]
    return task(facts, [(f"p{n}", f"account{n}") for n in range(60)], {"debits": "bank"})


def test_pra_weighs_a_sequence_of_relations(tail_mrr, ordered):
    assert tail_mrr("pra", ordered) > 0.9
    assert tail_mrr("pra", ordered, hops=1) < 0.2


def test_minerva_learns_from_rewards_alone_and_needs_its_memory(tail_mrr, ordered):
    assert tail_mrr("minerva", ordered, warm_start=0) > 0.9
    assert tail_mrr("minerva", ordered, warm_start=0, memory=False) < 0.7


def test_deeppath_drops_a_detour_and_so_has_room_for_a_rare_formula(tail_mrr):
    """Most pairs have both a short cut and a detour. The rest, among them the held ones, have a third way."""
    facts = [(f"p{n}", "near", f"t{n}") for n in range(24, 72)]
    for first, second, people in ("to", "from", range(24, 72)), ("up", "down", range(24)):
        facts += [fact for n in people for fact in ((f"p{n}", first, f"x{n}"), (f"x{n}", second, f"t{n}"))]
    data, few = task(facts, [(f"p{n}", f"t{n}") for n in range(72)]), {"formulas": 2, "pair_share": 0}
    assert tail_mrr("deeppath", data, **few, queries=3200, batch=64, rate=0.2) > 0.9
    assert tail_mrr("deeppath", data, **few, agent=False) < 0.1


def test_diva_learns_from_the_paths_that_its_posterior_proposes(tail_mrr):
    """The goal is one of 600 pairs of relations, and a query has two paths to learn from."""
    moves, facts = shuffles(400, 12)
    data, few = task(facts, enumerate(moves[1][moves[0]])), {"walks": 2, "paths": 2}
    assert tail_mrr("diva", data, **few) > 0.8
    assert tail_mrr("diva", data, **few, posterior=False) < 0.3


def test_diva_has_a_reasoner_that_tells_a_dead_end_from_an_answer(tail_mrr, forks):
    assert tail_mrr("diva", forks, direct=False) > 0.9
    assert tail_mrr("diva", forks, direct=False, reasoner=False) < 0.5


def test_path_rnn_pools_paths_of_which_none_tells_alone(tail_mrr):
    """Two of a person's five friends go to the goal, and the others each to a club of their own."""
    facts = [(f"p{n}", "knows", f"f{n}.{k}") for n in range(60) for k in range(5)]
    facts += [(f"f{n}.{k}", "attends", f"club{n}.{max(k, 1)}") for n in range(60) for k in range(5)]
    data = task(facts, [(f"p{n}", f"club{n}.1") for n in range(60)])
    assert tail_mrr("path-rnn", data) > 0.9
    assert tail_mrr("path-rnn", data, pooling="max") < 0.5


def test_path_rnn_reads_the_entities_on_the_way(tail_mrr):
    """Everybody asks about the items of four makers, and all prefer the makers in the same order."""
    facts = [(f"p{n}", "asks", f"item{n}.{k}") for n in range(60) for k in range(4)]
    facts += [(f"item{n}.{k}", "by", f"maker{(n + k) % 8}") for n in range(60) for k in range(4)]
    data = task(facts, [(f"p{n}", f"maker{max((n + k) % 8 for k in range(4))}") for n in range(60)])
    assert tail_mrr("path-rnn", data, landmarks=16) > 0.9
    assert tail_mrr("path-rnn", data) < 0.6


@pytest.mark.parametrize("form", ["actor-critic", "q"])
def test_pr2_chooses_the_move_that_another_source_can_go_on_from(tail_mrr, forks, form):
    assert tail_mrr("pr2", forks, form=form) > 0.9
    assert tail_mrr("pr2", forks, form=form, recursion=False) < 0.5


def test_pr2_needs_to_cross_between_sources(tail_mrr, forks):
    assert tail_mrr("pr2", forks, crossing=False, queries=64) < 0.1


@pytest.mark.parametrize("recursion", [True, False])
def test_recursion_finds_the_best_equilibrium_of_the_climbing_game(recursion):
    """Independent learners average over the other's play, and so shun the penalties beside the best cell."""
    game = torch.tensor([[11.0, -30, 0], [-30, 7, 6], [0, 0, 5]])
    games, players = torch.stack([game, game.T]), torch.arange(2).repeat_interleave(3)
    logits = torch.zeros(2, 3, requires_grad=True)
    for _ in range(40):
        chances = logits.log_softmax(1)
        values = anticipated(games) if recursion else (games * chances.exp().flip(0)[:, None]).sum(2)
        (slope,) = torch.autograd.grad(
            actor_losses(chances.flatten(), values.flatten(), players, 2).sum(), logits
        )
        logits = (logits - 0.3 * slope).detach().requires_grad_()
    assert (game[tuple(logits.argmax(1))] == 11) == recursion
