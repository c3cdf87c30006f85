"""Embeddings under soft rules, after RUGE (Guo et al. 2018)."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from kgweld.errors import check, check_positive
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models import complex as plain
from kgweld.learn.models.informed.settings import Informed, frugal
from kgweld.learn.side.urn import Urn
from kgweld.learn.training.sizing import cubic_penalty
from kgweld.learn.training.stages import Stage

MINING_SHARE = 0.4


@dataclass(frozen=True)
class Settings(Informed, plain.Settings):
    """confidence: the least that a rule must have. queries: how many the rules are applied to.
    rule_weight: a conclusion counts as this many facts, times its confidence.
    """

    relation_weight: float = 0.0
    confidence: float = 0.8
    queries: int = 20_000
    rule_weight: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "confidence", 0 < self.confidence <= 1, "above 0 and at most 1")
        check_positive(self, "queries")


class RuleGuided(plain.ComplEx):
    """ComplEx that also learns what the rules of `rules` conclude from the training facts.

    A broken rule costs in proportion to its confidence. Ours: the weights are the confidences themselves,
    and are not estimated anew from the embeddings. Rules take no part in ranking.
    """

    is_static = False

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        self._share = 0.0

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return frugal(Settings(penalty=cubic_penalty(data)), data, job)

    def stages(self) -> Iterator[Stage]:
        own = self.settings
        if own.side:
            from kgweld.learn.side.conclusions import conclusions

            found = conclusions(self.data, self.job.part("rules", MINING_SHARE), own.queries, own.confidence)
            self._concluded = Urn(*found, self.job.device)
            # However much the rules conclude, half of a batch stays facts.
            self._share = min(1, own.rule_weight * self._concluded.total / len(self.data.examples))
        yield from super().stages()

    def loss(self, batch: Tensor) -> Tensor:
        if count := round(self._share * len(batch)):
            batch = torch.cat([batch, self._concluded.draw(count)])
        return super().loss(batch)
