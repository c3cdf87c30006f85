"""Type-specific projections, after TKRL (Xie et al. 2016)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kgweld.errors import check
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.informed.settings import Informed, frugal
from kgweld.learn.models.transe import TransE
from kgweld.learn.side.classes import classes
from kgweld.learn.side.encoders import WordTable
from kgweld.learn.side.statements import SUBCLASSES, TYPES
from kgweld.learn.training.tables import SMALL

MOST_CLASSES = 16


@dataclass(frozen=True)
class Settings(Informed):
    """rank: of the part in which the classes' matrices differ."""

    penalty: float = 0.005
    rank: int = 16

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "rank", 0 < self.rank <= 1024, "from 1 to 1024")


class Typed(TransE):
    """TransE over M·e + b, where the matrix M and the offset b blend those of the entity's classes.

    Superclasses count too. Ours: a class's matrix is I + U·diag(a)·V with U and V shared, it has an offset,
    and it does not depend on the relation.
    """

    reads = frozenset({TYPES, SUBCLASSES})
    is_static = False

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        if settings.side:
            data.side.require(TYPES, by="typed")
        width, rank = settings.dimensions, settings.rank
        self.classes = WordTable(classes(data, MOST_CLASSES), rank + width, SMALL)
        self.down, self.up = nn.Linear(width, rank, bias=False), nn.Linear(rank, width, bias=False)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return frugal(Settings(), data, job)

    def lookup(self, entities: Tensor) -> Tensor:
        own, vectors = self.settings, super().lookup(entities)
        if not own.side:
            return vectors
        diagonals, offsets = self.classes.bags(entities).split([own.rank, own.dimensions], 1)
        projected: Tensor = vectors + self.up(diagonals * self.down(vectors)) + offsets
        return projected

    def vectors(self) -> Tensor:
        return self.lookup(torch.arange(self.data.entity_count, device=self.entities.weight.device))
