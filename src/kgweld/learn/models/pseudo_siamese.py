"""The pseudo-siamese network of the thesis "Distributed Representation of Knowledge Graphs"."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.layers.dense import Block
from kgweld.learn.models.dense import Dense, DenseSettings
from kgweld.learn.training.sizing import budgeted


@dataclass(frozen=True)
class Settings(DenseSettings):
    """sharpness: what the cosine is multiplied by."""

    sharpness: float = 12.0


class PseudoSiamese(Dense):
    """(head, relation) is a question and the tail its answer. Unshared towers map both to one space.

    Each triple is also a question about its head, through the inverse relation. The thesis gives this
    outline. Ours: the towers' layers, the product h∘r among the question's inputs, and the cosine.
    """

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width, dropout = settings.dimensions, settings.dropout
        self.question = nn.Sequential(nn.Dropout(dropout), nn.Linear(3 * width, width), Block(width, dropout))
        self.answer = Block(width, 0)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return budgeted(Settings(), data, job)

    def query(self, anchors: Tensor, relations: Tensor) -> Tensor:
        asked = self.relations(relations)
        questions = self.question(torch.cat([anchors, asked, anchors * asked], 1))
        sharpness: float = self.settings.sharpness
        return sharpness * nn.functional.normalize(questions)

    def candidate(self, entities: Tensor) -> tuple[Tensor, Tensor | None]:
        return nn.functional.normalize(self.answer(entities)), None
