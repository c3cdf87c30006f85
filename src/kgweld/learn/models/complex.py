"""ComplEx (Trouillon et al. 2016)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.dot_product import DotProduct
from kgweld.learn.training.sizing import sized
from kgweld.learn.training.stages import Descent
from kgweld.learn.training.tables import EntityTable, RelationTable


@dataclass(frozen=True)
class Settings(Descent):
    relation_weight: float = 0.0


class ComplEx(DotProduct):
    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        self.entities = EntityTable(data, settings.dimensions)
        self.relations = RelationTable(data, settings.dimensions)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return sized(Settings(), data)

    def query(self, anchors: Tensor, relations: Tensor) -> Tensor:
        return product(anchors, self.relations(relations))

    def regulariser(self, anchors: Tensor, relations: Tensor, answers: Tensor) -> Tensor:
        n3 = cubes(anchors).mean() + cubes(answers).mean() + cubes(self.relations.weight)[relations].mean()
        loss = self.settings.penalty * n3
        if self.settings.relation_weight:
            n = len(relations) // 4
            scores = product(anchors[:n], answers[:n], conjugate=True) @ self.relations.weight.T
            loss = loss + self.settings.relation_weight * nn.functional.cross_entropy(scores, relations[:n])
        return loss


def product(left: Tensor, right: Tensor, *, conjugate: bool = False) -> Tensor:
    a, b = (torch.view_as_complex(x.unflatten(1, (-1, 2))) for x in (left, right))
    return torch.view_as_real((a.conj() if conjugate else a) * b).flatten(1)


def cubes(vectors: Tensor) -> Tensor:
    squares = vectors * vectors
    squares = squares[:, ::2] + squares[:, 1::2]
    return (squares * squares.sqrt()).sum(1)
