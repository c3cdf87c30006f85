"""ConvE (Dettmers et al. 2018)."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.dot_product import DotProduct
from kgweld.learn.settings import check
from kgweld.learn.training.sizing import sized
from kgweld.learn.training.stages import Descent
from kgweld.learn.training.tables import EntityTable, RelationTable


@dataclass(frozen=True)
class Settings(Descent):
    filters: int = 8
    dropout: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "filters", self.filters > 0, "above 0")
        check(self, "dropout", self.dropout < 1, "under 1")


class ConvE(DotProduct):
    """Head and relation are laid out as one image. 3×3 filters and a dense layer turn it into the query."""

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width = settings.dimensions
        self.entities = EntityTable(data, width, scale=0.05)
        self.relations = RelationTable(data, width, scale=0.05)
        self.rows = max(rows for rows in range(1, math.isqrt(width) + 1) if width % rows == 0)
        self.convolve = nn.Sequential(
            nn.Dropout(settings.dropout), nn.Conv2d(1, settings.filters, 3, padding=1), nn.ReLU(inplace=True)
        )
        self.project = nn.Sequential(
            nn.Linear(2 * width * settings.filters, width),
            nn.BatchNorm1d(width),
            nn.Dropout(settings.dropout),
        )

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return sized(Settings(dimensions=128, penalty=0.01, network_rate=3e-3), data)

    def query(self, anchors: Tensor, relations: Tensor) -> Tensor:
        image = torch.stack([anchors, self.relations(relations)], 1).view(len(anchors), 1, 2 * self.rows, -1)
        queries: Tensor = self.project(self.convolve(image).flatten(1))
        return queries

    def regulariser(self, anchors: Tensor, relations: Tensor, answers: Tensor) -> Tensor:
        penalty: float = self.settings.penalty
        return penalty * answers.square().sum() / len(answers)
