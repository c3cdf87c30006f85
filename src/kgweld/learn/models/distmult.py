"""DistMult (Yang et al. 2015)."""

from torch import Tensor

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.dot_product import DotProduct
from kgweld.learn.training.sizing import budgeted, cubic_penalty
from kgweld.learn.training.stages import Descent
from kgweld.learn.training.tables import EntityTable, RelationTable


class DistMult(DotProduct):
    """score = Σ h·r·t, with reciprocal relations and the N3 regulariser."""

    def __init__(self, data: Dataset, settings: Descent, job: Job) -> None:
        super().__init__(data, settings, job)
        self.entities = EntityTable(data, settings.dimensions, scale=0.05)
        self.relations = RelationTable(data, settings.dimensions, scale=0.5)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Descent:
        return budgeted(Descent(dimensions=512, rate=0.3, penalty=cubic_penalty(data)), data, job)

    def query(self, anchors: Tensor, relations: Tensor) -> Tensor:
        scales: Tensor = self.relations(relations)
        return anchors * scales

    def regulariser(self, anchors: Tensor, relations: Tensor, answers: Tensor) -> Tensor:
        n3 = _cubes(anchors) + _cubes(self.relations.weight)[relations] + _cubes(answers)
        penalty: float = self.settings.penalty
        return penalty * n3.mean()


def _cubes(vectors: Tensor) -> Tensor:
    return vectors.abs().pow(3).sum(1)
