"""RotatE (Sun et al. 2019)."""

import math

import torch
from torch import Tensor

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.complex import product
from kgweld.learn.models.dot_product import Distance
from kgweld.learn.training.sizing import budgeted, cubic_penalty
from kgweld.learn.training.stages import Descent
from kgweld.learn.training.tables import EntityTable, RelationTable


class RotatE(Distance):
    """score = −‖h ∘ exp(iθ) − t‖², with angles θ for each relation and each inverse.

    The distance is squared, where the paper sums moduli, so that all candidates are scored by one product.
    """

    def __init__(self, data: Dataset, settings: Descent, job: Job) -> None:
        super().__init__(data, settings, job)
        self.entities = EntityTable(data, settings.dimensions)
        self.angles = RelationTable(data, settings.dimensions // 2, scale=0.1)
        # A symmetric relation needs half turns, which descent from other angles seldom finds.
        self.angles.weight.data[:, ::2] += math.pi

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Descent:
        return budgeted(Descent(dimensions=256, rate=0.5, penalty=cubic_penalty(data)), data, job)

    def query(self, anchors: Tensor, relations: Tensor) -> Tensor:
        angles = self.angles.weight
        rotations = torch.stack([angles.cos(), angles.sin()], 2).flatten(1)
        return product(anchors, rotations.index_select(0, relations))
