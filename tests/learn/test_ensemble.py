import shutil

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

import kgweld
from kgweld.errors import UsageError
from kgweld.learn import blending
from kgweld.learn.dataset import TRIPLE, Dataset
from kgweld.learn.ranking import Validation


class Expert:
    """Knows the held-out answers of one relation, and is as sure of wrong ones for all others."""

    def __init__(self, data, relation):
        self.data, self._relation, self._known = data, relation, Validation(data, 0).known

    def scores(self, anchors, relations):
        noise = np.random.default_rng(self._relation).normal(size=(self.data.entity_count,) * 2)
        scores = noise[anchors].astype(np.float32)
        is_own = relations % self.data.relation_count == self._relation
        rows, answers = self._known.of(anchors, relations)
        scores[rows, answers] += 6 * is_own[rows]
        return scores * np.where(is_own, 1, 3).astype(np.float32)[:, None]


@pytest.fixture(scope="module")
def data():
    """Two common relations and a rare one."""
    random = np.random.default_rng(0)

    def facts(counts):
        rows = [
            (f"e{a}", f"r{r}", f"e{b}")
            for r, n in enumerate(counts)
            for a, b in random.integers(200, size=(n, 2))
        ]
        return pl.DataFrame(rows, TRIPLE, orient="row")

    return Dataset.of(facts([500, 500, 20]), facts([300, 300, 1]))


def blended(build, data, **changes):
    model = build("ensemble", data, members="rules,rules", **changes)
    model.adopt([Expert(data, 0), Expert(data, 1)])
    return model, model.fit().mrr


def test_each_relation_follows_the_member_that_knows_it_which_one_blend_for_all_cannot(build, data):
    assert blended(build, data)[1] > 0.9
    assert blended(build, data, shrinkage=1e9)[1] < 0.75


def test_a_rare_relation_stays_near_the_blend_of_all(build, data):
    common = blended(build, data, shrinkage=1e9)[0].weights
    moved = np.abs(blended(build, data)[0].weights - common).sum(1)
    assert moved[[2, 5]].max() < 0.2 * moved[[0, 1, 3, 4]].min()


def test_the_blend_is_the_optimum_that_scipy_finds():
    random = np.random.default_rng(0)
    signals, log_weights = random.normal(size=(200, 6, 3)), random.normal(size=(200, 6))
    signals[:, 0] += [1, 0.3, 0]
    log_weights[:, 0], log_weights[::2, -1] = 0, -np.inf

    def loss(weights):
        logits = signals @ weights + log_weights
        return (logsumexp(logits, 1) - logits[:, 0]).sum() + blending.RIDGE * weights @ weights / 2

    contests = blending.Contests(np.zeros(200, int), signals, log_weights)
    found = blending.blend([contests], np.zeros(3), 2, 10)
    np.testing.assert_allclose(found, [minimize(loss, np.zeros(3)).x] * 2, atol=0.03)


def test_an_unknown_member_is_refused_before_any_work(build, data):
    with pytest.raises(UsageError, match='no model "rulez"'):
        build("ensemble", data, members="complex, rulez")


def test_model_folders_are_blended_into_one_that_outlives_them(towns, tmp_path):
    parts = {"train": towns.sample(fraction=1, shuffle=True, seed=0)}
    folders = [tmp_path / "rules", tmp_path / "complex"]
    kgweld.train(parts, folders[0], model="rules")
    kgweld.train(parts, folders[1], settings={"dimensions": 16, "epochs": 4}, device="cpu")
    with pytest.raises(UsageError, match="Member 1 was trained on other facts"):
        kgweld.train({"train": parts["train"][1:]}, members=folders, device="cpu")
    model = kgweld.train(parts, tmp_path / "both", members=folders, device="cpu")
    for folder in folders:
        shutil.rmtree(folder)
    held = model.trained.valid
    assert model.settings["members"] == "rules,complex"
    assert kgweld.evaluate(tmp_path / "both", held)["mrr"] == pytest.approx(
        kgweld.evaluate(model, held)["mrr"]
    )
