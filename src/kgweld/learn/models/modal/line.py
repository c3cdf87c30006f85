"""LINE (Tang et al. 2015)."""

from dataclasses import dataclass

import torch
from torch import Tensor

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.modal.base import contrast, squares
from kgweld.learn.models.modal.nearness import Nearness, side_by_side
from kgweld.learn.training.negatives import Negatives
from kgweld.learn.training.sizing import sized
from kgweld.learn.training.stages import Descent
from kgweld.learn.training.tables import EntityTable


@dataclass(frozen=True)
class Settings(Descent):
    """second_order: false leaves the first order alone."""

    dimensions: int = 128
    epochs: int = 30
    negatives: int = 256
    rate: float = 0.3
    penalty: float = 0.2
    second_order: bool = True


class LINE(Nearness):
    """First order: linked entities have like vectors. Second order: so have entities with like neighbours.

    Each order has half of the dimensions, and the second also has a context vector for each entity.
    """

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        self.entities = EntityTable(data, 3 * settings.dimensions // 2, scale=0.01)
        self.negatives = Negatives(data, settings.negatives)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return sized(Settings(), data)

    def loss(self, batch: Tensor) -> Tensor:
        rivals, size = self.negatives(batch[:, 1]), len(batch)
        found = self.entities(torch.cat([batch[:, 0], batch[:, 2], rivals.entities]))
        first, vertex, context = (own.tensor_split([size, 2 * size]) for own in found.chunk(3, 1))
        loss = contrast(first[0], first[1], first[2], rivals, batch)
        if self.settings.second_order:
            loss = loss + contrast(vertex[0], context[1], context[2], rivals, batch)
        return loss + self.settings.penalty * squares(first[0], first[1], vertex[0], context[1])

    def vectors(self) -> Tensor:
        first, vertex, _ = self.entities.weight.chunk(3, 1)
        return side_by_side(first, vertex) if self.settings.second_order else side_by_side(first)
