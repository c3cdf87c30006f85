"""A graph whose missing facts and errors are known, and a model of it that needs no training."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

from kgweld.api.training import Model
from kgweld.learn.dataset import NO_FACTS, TRIPLE, Dataset
from kgweld.learn.job import Job, Outcome
from kgweld.learn.predictor import Predictor
from kgweld.learn.splitting import hold_out
from kgweld.learn.suggestions.calibration import calibrate
from kgweld.learn.trained import NO_NAMES, Trained

PEOPLE, TOWNS, COUNTRIES = 600, 24, 6


@dataclass(frozen=True)
class World:
    """`stated` lacks the `missing` citizenships, and has the `errors` in place of true ones."""

    stated: pl.DataFrame
    missing: pl.DataFrame
    errors: pl.DataFrame


@pytest.fixture(scope="session")
def world():
    """A person is a citizen of the country of their town. What they like cannot be foreseen."""
    random = np.random.default_rng(0)
    facts = [(f"town{town}", "in", f"country{town % COUNTRIES}") for town in range(TOWNS)]
    missing, errors = [], []
    for number in range(PEOPLE):
        person, town = f"person{number}", number % TOWNS
        facts += [(person, "lives_in", f"town{town}")]
        facts += [(person, "likes", f"dish{dish}") for dish in random.choice(30, 2, replace=False)]
        is_error = 25 <= number < 33
        kind = missing if number < 25 else errors if is_error else facts
        kind.append((person, "citizen_of", f"country{(town + is_error) % COUNTRIES}"))
    return World(*(pl.DataFrame(own, TRIPLE, orient="row") for own in (facts + errors, missing, errors)))


class Counter(Predictor):
    """Scores an answer by how often entities with the same neighbours give it, on the scale of `bend`."""

    def __init__(self, data, bend):
        super().__init__(data, None, Job())
        self.bend, count = bend, data.entity_count
        self.links = np.zeros((2 * data.relation_count, count, count), np.float32)
        self.links[data.examples[:, 1], data.examples[:, 0], data.examples[:, 2]] = 1
        near = self.links.sum(0)
        alike = (near / np.maximum(near.sum(0), 1)) @ near.T
        np.fill_diagonal(alike, 0)
        shares = (alike / np.maximum(alike.sum(1, keepdims=True), 1e-9)) @ self.links
        self.shares = shares + np.roll(shares, data.relation_count, 0).transpose(0, 2, 1)

    def scores(self, anchors, relations):
        with np.errstate(divide="ignore"):
            return self.bend(self.shares[relations, anchors]).astype(np.float32)

    def embeddings(self):
        return self.shares[0, :, :4]

    defaults = fit = state = restore = inherit = None


@pytest.fixture(scope="session")
def counter(world):
    """A model of the world or of other facts. Unless bent, its scores are logs, with minus infinity."""

    def model(facts=world.stated, bend=np.log, names=NO_NAMES):
        train, valid = hold_out(facts)
        predictor = Counter(Dataset.of(train, valid), bend)
        trained = Trained(
            "counter", predictor, valid, NO_FACTS, False, names, Outcome(None), calibrate(predictor)
        )
        return Model(trained, None)

    return model


@pytest.fixture(scope="session")
def model(counter):
    return counter()
