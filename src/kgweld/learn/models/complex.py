"""ComplEx (Trouillon et al. 2016)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.dot_product import DotProduct
from kgweld.learn.training.sizing import budgeted, cubic_penalty
from kgweld.learn.training.stages import Descent
from kgweld.learn.training.tables import SMALL, EntityTable, RelationTable

# With fewer relations, a triple's entities mostly give its relation away, and predicting it teaches little.
MANY_RELATIONS = 20
# From this width on, a random start is noise that takes long to forget, and smaller steps do better.
WIDE, WIDE_RATE = 1024, 0.15


@dataclass(frozen=True)
class Settings(Descent):
    """relation_weight: of the loss for predicting a triple's relation from its entities."""

    relation_weight: float = 1.0


class ComplEx(DotProduct):
    """score = Re Σ h·r·conj(t).

    With reciprocal relations and the N3 regulariser (Lacroix et al. 2018), and with relation prediction as
    a second loss (Chen et al. 2021).
    """

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        scales = (SMALL, SMALL) if settings.dimensions >= WIDE else (0.05, 0.5)
        self.entities = EntityTable(data, settings.dimensions, scales[0])
        self.relations = RelationTable(data, settings.dimensions, scales[1])

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        settings = budgeted(Settings(dimensions=512, rate=0.3, penalty=cubic_penalty(data)), data, job)
        if settings.dimensions >= WIDE:
            settings = replace(settings, rate=WIDE_RATE)
        if settings.groups > 1:
            # A batch of one group would teach that only its own relations exist.
            return replace(settings, relation_weight=0.0)
        weight = 1.0 if settings.negatives else 4.0
        return replace(settings, relation_weight=weight if data.relation_count >= MANY_RELATIONS else 0.05)

    def query(self, anchors: Tensor, relations: Tensor) -> Tensor:
        return product(anchors, self.relations(relations))

    def regulariser(self, anchors: Tensor, relations: Tensor, answers: Tensor) -> Tensor:
        n3 = cubes(anchors) + cubes(self.relations.weight)[relations] + cubes(answers)
        loss: Tensor = self.settings.penalty * n3.mean()
        if self.settings.relation_weight:
            scores = product(anchors, answers, conjugate=True) @ self.relations.weight.T
            loss = loss + self.settings.relation_weight * nn.functional.cross_entropy(scores, relations)
        return loss


def product(left: Tensor, right: Tensor, *, conjugate: bool = False) -> Tensor:
    """Of rows that alternate real and imaginary parts. `conjugate` applies to the left."""
    first = _complex(left).conj() if conjugate else _complex(left)
    return torch.view_as_real(first * _complex(right)).flatten(1)


def _complex(vectors: Tensor) -> Tensor:
    return torch.view_as_complex(vectors.unflatten(1, (-1, 2)))


class _Cubes(torch.autograd.Function):
    """Each row's sum of cubed moduli. Autograd's own gradient costs as much as the rest of a step."""

    @staticmethod
    def forward(ctx: Any, vectors: Tensor) -> Tensor:
        squares = vectors.square()
        squares = squares[:, ::2] + squares[:, 1::2]
        moduli = squares.sqrt()
        ctx.save_for_backward(vectors, moduli)
        return squares.mul_(moduli).sum(1)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Tensor:
        vectors, moduli = ctx.saved_tensors
        scales = moduli * (3 * gradients[0][:, None])
        return torch.view_as_real(torch.complex(scales, scales)).flatten(1).mul_(vectors)


cubes: Callable[[Tensor], Tensor] = _Cubes.apply
