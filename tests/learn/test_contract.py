"""What every model in the catalogue must do, on the device that KGWELD_DEVICE names."""

import os

import numpy as np
import polars as pl
import pytest

import kgweld
from kgweld.api.training import open_model
from kgweld.learn.catalogue import MODELS, model_class
from kgweld.learn.dataset import NO_FACTS, TRIPLE, Dataset
from kgweld.learn.job import Job
from kgweld.learn.side.statements import OF_FACTS, Side
from kgweld.learn.splitting import split

DEVICE = os.environ.get("KGWELD_DEVICE", "cpu")
# Small enough to be quick. Each model takes those of these that it has.
QUICK = {"dimensions": 16, "epochs": 8, "every": 4, "members": "rules,complex", "edges": 32}
# What a model needs besides, to be quick or to learn in so few steps.
OWN: dict[str, dict[str, object]] = {
    **{name: {"epochs": 4} for name in ("literale", "dkrl", "joint-text", "transc", "typed", "rule-guided")},
    **{name: {"epochs": 1, "every": 1} for name in ("pra", "deeppath", "minerva", "diva", "path-rnn", "pr2")},
    "cane": {"epochs": 4, "rate": 0.2},
    "cke": {"epochs": 6, "batch": 256},
    **{name: {"epochs": 4, "batch": 256} for name in ("bigru", "dbm", "deep-fusion", "tensor")},
}


def quick(name, **changes):
    data = Dataset.of(pl.DataFrame([("a", "r", "b")], TRIPLE, orient="row"), NO_FACTS)
    own = vars(model_class(name).defaults(data, Job()))
    return {key: value for key, value in (QUICK | OWN.get(name, {}) | changes).items() if key in own}


def train(name, parts, side, output=None, start=None, **changes):
    given = [side] if model_class(name).reads else []
    return kgweld.train(
        parts, output, model=name, side=given, start=start, settings=quick(name, **changes), device=DEVICE
    )


@pytest.fixture(scope="module")
def parts(towns):
    splits = split(towns)
    return {"train": splits.train, "valid": splits.valid, "test": splits.test}


@pytest.fixture(scope="module", params=MODELS)
def model(request, parts, town_side, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / request.param
    return train(request.param, parts, town_side, folder)


def some_scores(trained):
    anchors = np.arange(0, trained.data.entity_count, 7)
    return trained.predictor.scores(anchors, anchors % (2 * trained.data.relation_count))


def test_it_ranks_held_out_facts_far_above_chance(model):
    # Among 144 entities, chance is 0.04.
    assert kgweld.evaluate(model)["mrr"] > 0.2


def test_its_folder_gives_the_same_scores(model):
    assert {file.suffix for file in model.output.glob("[!.]*")} - {".parquet"} == {".json", ".safetensors"}
    assert (model.output / "side.parquet").exists() <= bool(model.trained.predictor.reads)
    np.testing.assert_allclose(
        some_scores(open_model(model.output, DEVICE)), some_scores(model.trained), 1e-5, 1e-6
    )


def test_a_query_scores_the_same_alone_and_twice(model):
    together = some_scores(model.trained)
    assert together.shape[1] == model.trained.data.entity_count
    assert together.dtype == np.float32
    assert not np.isnan(together).any()
    expected = together[1].copy()
    together[:] = 0
    np.testing.assert_allclose(
        model.trained.predictor.scores(np.array([7]), np.array([7]))[0], expected, 1e-3, 1e-4
    )


@pytest.mark.skipif(DEVICE != "cpu", reason="A GPU adds in no fixed order")
def test_neither_the_test_split_nor_the_order_of_rows_changes_a_weight(model, parts, town_side):
    name = model.trained.name
    other = {
        "train": parts["train"].reverse(),
        "valid": parts["valid"].reverse(),
        "test": pl.DataFrame(
            [("stranger", "owns", "town1"), ("person1", "lives_in", "town5")], TRIPLE, orient="row"
        ),
    }
    again = train(name, other, town_side).trained
    np.testing.assert_equal(again.predictor.state(), model.trained.predictor.state())
    assert again.calibration == model.trained.calibration


def test_it_predicts(model):
    assert kgweld.predict(model, head="person1", relation="knows", top=3).facts.height == 3


def test_every_entity_has_an_embedding(model):
    vectors = model.trained.predictor.embeddings()
    assert len(vectors) == model.trained.data.entity_count
    assert np.isfinite(vectors).all()
    assert len(np.unique(vectors, axis=0)) > 12


def test_it_takes_in_new_entities_and_relations(model, parts, town_side):
    name = model.trained.name
    new = pl.DataFrame(
        [("a newcomer", "lives_in", "town1"), ("a newcomer", "admires", "person1")], TRIPLE, orient="row"
    )
    grown = parts | {"train": pl.concat([parts["train"], new])}
    # New words, a new property and a new class, each of two entities so that they count.
    more = town_side.rows.filter(pl.col("id").is_in(["person1", "person2"]), ~pl.col("kind").is_in(OF_FACTS))
    more = more.with_columns(pl.col("property", "value") + " anew")
    side = Side.gathered(town_side.rows, more, more.with_columns(id=pl.lit("a newcomer")))
    later = train(name, grown, side, start=model, epochs=1)
    assert "a newcomer" in later.trained.data.entities
    assert kgweld.evaluate(later)["mrr"] > 0.7 * kgweld.evaluate(model)["mrr"]


@pytest.mark.parametrize("name", MODELS)
def test_a_single_fact_is_enough(name, town_side):
    one = {"train": pl.DataFrame([("person1", "likes", "town1")], TRIPLE, orient="row")}
    side = Side(town_side.rows.filter(pl.col("id").is_in(["person1", "town1"])))
    trained = train(name, one, side, epochs=1).trained
    assert not np.isnan(trained.predictor.scores(np.array([0, 1]), np.array([0, 1]))).any()
