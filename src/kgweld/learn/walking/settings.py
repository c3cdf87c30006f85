"""The settings that all path models have, and their sizes for a graph and a time limit."""

import math
from dataclasses import dataclass, replace
from typing import TypeVar

from kgweld.errors import check, check_positive
from kgweld.learn.dataset import Dataset
from kgweld.learn.hiding import pair_share
from kgweld.learn.job import Job
from kgweld.learn.training.stages import Descent

MOST_HOPS, MOST_WALKS = 6, 1 << 16
# Where entities have more edges than this on average, two steps reach nearly all that three would.
DENSE = 32
USUAL_SECONDS, FEWEST_QUERIES, ROUNDS = 45, 1_000, 2
FEWEST_VALIDATION, VALIDATION_SHARE = 50, 0.005


@dataclass(frozen=True)
class Walking(Descent):
    """hops: the steps of the longest path.
    walks: those of one query that go on after each step in training. Ranking has `widening` times as many.
    fan: the edges of one relation that a walker may take from an entity.
    queries: the training facts, each asked from one end, that make up an epoch.
    penalty: on the squares of the entities' vectors.
    pair_share: the share of them that is hidden with all other facts between the same two entities.
    """

    dimensions: int = 32
    epochs: int = 8
    batch: int = 64
    rate: float = 0.1
    network_rate: float = 1e-2
    penalty: float = 0.1
    patience: int = 0
    hops: int = 3
    walks: int = 8
    widening: int = 16
    fan: int = 128
    queries: int = 10_000
    pair_share: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "pair_share", self.pair_share <= 1, "at most 1")
        check(self, "hops", 0 < self.hops <= MOST_HOPS, f"from 1 to {MOST_HOPS}")
        check_positive(self, "walks", "widening", "fan", "queries")
        check(self, "walks", self.walks * self.widening <= MOST_WALKS, f"at most {MOST_WALKS:,} / widening")


@dataclass(frozen=True)
class Following(Walking):
    """For the models that follow formulas.

    formulas: the most that are kept for each relation and direction.
    scouts: takes the place of `walks` in finding them.
    direct: the facts that already link the anchor to an entity count for or against it.
    """

    walks: int = 128
    widening: int = 1
    formulas: int = 256
    scouts: int = 24
    direct: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("formulas", "scouts"):
            check(self, name, 0 < getattr(self, name) <= MOST_WALKS, f"from 1 to {MOST_WALKS:,}")


Settings = TypeVar("Settings", bound=Walking)


def is_dense(data: Dataset) -> bool:
    return len(data.examples) > DENSE * data.entity_count


def paced(settings: Settings, data: Dataset, job: Job, pace: float) -> Settings:
    """For a model that trains on `pace` queries a second. `settings.epochs` is the most it gains from."""
    examples = len(data.examples)
    affordable = max(FEWEST_QUERIES, pace * (job.seconds or USUAL_SECONDS))
    epochs = min(settings.epochs, math.ceil(affordable / examples))
    return replace(
        settings,
        hops=2 if is_dense(data) else 3,
        epochs=epochs,
        queries=min(examples, round(affordable / epochs)),
        every=epochs / ROUNDS,
        validation=min(settings.validation, max(FEWEST_VALIDATION, round(affordable * VALIDATION_SHARE))),
        pair_share=pair_share(data),
    )
