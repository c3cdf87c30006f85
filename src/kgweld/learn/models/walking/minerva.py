"""MINERVA (Das et al. 2018)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from torch import Tensor

from kgweld.errors import check
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.layers.queries import Queries
from kgweld.learn.training.stages import Stage
from kgweld.learn.walking.model import PathModel
from kgweld.learn.walking.policy import Policy
from kgweld.learn.walking.pooling import Verdict, arrival_loss
from kgweld.learn.walking.search import Trails
from kgweld.learn.walking.settings import Walking, paced

PACE = 3000


@dataclass(frozen=True)
class Settings(Walking):
    """landmarks: an entity with so many facts has a vector of its own; 0 for none.
    warm_start: the share of training in which only walks that reach the answer are followed.
    memory: false keeps the way so far from the policy.
    """

    landmarks: int = 32
    warm_start: float = 0.7
    memory: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "warm_start", self.warm_start < 1, "under 1")


class Minerva(PathModel):
    """An LSTM policy walks from the anchor, not knowing the answer, and is rewarded for ending there.

    Ours: the warm start. Rollouts are drawn without replacement, and their last step is summed exactly.
    Rewards are divided by the query's mean, so that hard queries count as much as easy ones. A stop is for
    good. An entity's score is the sum of the beams that end on it, where the paper takes the best.
    """

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        self.policy = Policy(data, settings.dimensions, settings.landmarks, forgets=not settings.memory)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return paced(Settings(), data, job, PACE)

    def stages(self) -> Iterator[Stage]:
        if share := self.settings.warm_start:
            yield self.stage("Warm up", self._warming_loss, share, self.policy)
        yield self.stage("Reinforce", self.loss, 1 - share)

    def loss(self, batch: Tensor) -> Tensor:
        queries = self.hiding(batch)
        return arrival_loss(self._walk(queries), queries, baseline=True)

    def judge(self, queries: Queries) -> Verdict:
        trails = self._walk(queries)
        return self.summed(trails, queries, trails.masses)

    def label_vectors(self) -> Tensor:
        return self.policy.memory.labels.matrix

    def _warming_loss(self, batch: Tensor) -> Tensor:
        queries = self.hiding(batch)
        return arrival_loss(self._walk(queries, math.inf), queries, baseline=False)

    def _walk(self, queries: Queries, aim: float = 0) -> Trails:
        return self.search(aim=aim)(partial(self.policy, self.terrain), queries)
