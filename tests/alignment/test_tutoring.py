from types import SimpleNamespace

import numpy as np
import pytest

from kgweld.alignment.evidence.base import Evidence, Feature
from kgweld.alignment.matching.comparison import Comparison
from kgweld.alignment.scoring.weights import Model
from kgweld.alignment.tutoring import Answers, learn_from
from kgweld.sparse.arrays import Pairs

SIZE = 400
PAIRS = Pairs(np.arange(SIZE), np.arange(SIZE))
VALUES = np.random.default_rng(0).normal(size=(SIZE, 2))
TRUE = VALUES[:, 1] > 0


class Planted(Evidence):
    """The model starts out believing the first feature, and it is the second that tells the truth."""

    def __init__(self):
        self.features = [Feature("noise", "noise", 1.0), Feature("truth", "truth", 0.0)]

    def learn(self, matches):
        pass

    def measure(self, pairs):
        return VALUES[pairs.left]


@pytest.fixture
def comparison():
    side = SimpleNamespace(size=100 * SIZE)
    comparison = Comparison(side, side, Pairs.none())
    comparison.candidates.add(PAIRS, [Planted()])
    comparison.model = Model({}, 0.0)
    comparison.settle()
    return comparison


def right(comparison):
    return (comparison.candidates.probabilities > 0.5) == TRUE


def test_answers_mend_the_pairs_that_nobody_looked_at(comparison):
    asked = np.arange(SIZE) < 50
    assert right(comparison)[~asked].mean() < 0.6
    learn_from(comparison, Answers(PAIRS[asked & TRUE], PAIRS[asked & ~TRUE]))
    assert right(comparison)[~asked].mean() > 0.8


def test_corrections_alone_are_no_sample_to_learn_from(comparison):
    before = comparison.model
    learn_from(comparison, Answers(Pairs.none(), PAIRS[~right(comparison) & ~TRUE]))
    assert comparison.model is before
