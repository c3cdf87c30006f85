from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from kgweld.evaluation.links import score_links
from kgweld.learn.dataset import NO_FACTS, TRIPLE, Dataset

IDS = [f"e{number:02}" for number in range(12)]
# The last two entities have no link. Scores are coarse, so that many tie.
TRAIN = [(at, (at + 1) % 10) for at in range(10)]
SCORES = np.random.default_rng(0).integers(4, size=(2, 12, 12)).astype(np.float32)


def facts(pairs):
    return pl.DataFrame([(IDS[head], "r", IDS[tail]) for head, tail in pairs], TRIPLE, orient="row")


MODEL = SimpleNamespace(
    data=Dataset.of(facts(TRAIN), unlinked=pl.Series(IDS)),
    valid=NO_FACTS,
    test=NO_FACTS,
    predictor=SimpleNamespace(scores=lambda anchors, relations: SCORES[relations, anchors]),
)


def expected(asked, held, count):
    aucs = []
    for direction, order in enumerate((1, -1)):
        known = {pair[::order] for pair in TRAIN + held}
        for anchor, answer in (pair[::order] for pair in asked):
            absent = [other for other in range(count) if (anchor, other) not in known]
            aucs.append(roc_auc_score([1] + [0] * len(absent), SCORES[direction, anchor, [answer, *absent]]))
    return np.mean(aucs)


def test_the_auc_is_scikit_learns_among_linked_entities_and_among_all():
    linked, others = [(0, 4), (0, 5), (7, 2)], [(3, 11), (10, 11)]
    found = score_links(MODEL, facts(linked + others))
    assert found["auc"] == pytest.approx(expected(linked, linked + others, 10), abs=1e-4)
    assert found["auc_all"] == pytest.approx(expected(linked + others, linked + others, 12), abs=1e-4)
    assert (found["linked"], found["triples"]) == (3, 5)


def test_a_link_of_an_unknown_entity_counts_as_chance():
    found = score_links(MODEL, pl.DataFrame([("stranger", "r", "e01")], TRIPLE, orient="row"))
    assert (found["auc_all"], found["linked"], found.errors.height) == (0.5, 0, 0)
