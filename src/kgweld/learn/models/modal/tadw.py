"""TADW, text-associated DeepWalk (Yang et al. 2015)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.modalities.features import text_features
from kgweld.learn.modalities.tables import FeatureTable
from kgweld.learn.models.modal.base import squares, with_unlinked
from kgweld.learn.models.modal.nearness import Nearness, side_by_side
from kgweld.learn.side.statements import TEXTS
from kgweld.learn.training.sizing import sized
from kgweld.learn.training.stages import Descent, Stage
from kgweld.learn.training.tables import EntityTable

# Every step passes over all links, so an epoch has few.
EPOCH_STEPS = 8


@dataclass(frozen=True)
class Settings(Descent):
    """text: false gives each entity a free vector in place of its text's, which is DeepWalk."""

    dimensions: int = 128
    epochs: int = 20
    rate: float = 0.1
    network_rate: float = 0.01
    penalty: float = 0.2
    text: bool = True


class TADW(Nearness):
    """Lowers ‖M − W·(T·H)ᵀ‖² + penalty · (‖W‖² + ‖H‖²). An entity's vector is its rows of W and of T·H.

    T has the texts' features, and M = (A + A²) / 2 the chances of a random walk of one or two steps.
    Ours: gradient descent over rows of M, which is never formed, in place of alternating least squares.
    """

    reads = TEXTS
    dataset = staticmethod(with_unlinked)
    walk: Tensor

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width = settings.dimensions // 2
        self.entities = EntityTable(data, width, scale=0)
        if settings.text:
            data.side.require(*TEXTS, by="tadw")
            self.texts = FeatureTable(data, settings.dimensions)
            self.topics = nn.Linear(settings.dimensions, width, bias=False)
        else:
            self.free = EntityTable(data, width, scale=0.05)
        ends = torch.tensor(data.examples[:, ::2].T)
        chances, shape = 1 / torch.tensor(data.degrees)[ends[0]], (data.entity_count,) * 2
        walk = torch.sparse_coo_tensor(ends, chances, shape, check_invariants=False).coalesce()
        self.register_buffer("walk", walk, persistent=False)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return replace(sized(Settings(), data), batch=math.ceil(data.entity_count / EPOCH_STEPS), every=5.0)

    def stages(self) -> Iterator[Stage]:
        if self.settings.text:
            self.texts.fill(text_features(self.data, self.settings.dimensions))
        rows = np.flatnonzero(self.data.degrees)[:, None]
        return (replace(stage, examples=rows) for stage in super().stages())

    def contexts(self) -> Tensor:
        """T·H."""
        return self.topics(self.texts.weight) if self.settings.text else self.free.weight

    def loss(self, batch: Tensor) -> Tensor:
        """For a row m of M and w of W: ‖m − w·Cᵀ‖² = ‖m‖² − 2·w·(m·C) + w·CᵀC·w."""
        rows, contexts = self.entities(batch[:, 0]), self.contexts()
        near = torch.sparse.mm(self.walk, contexts)
        reached = (near + torch.sparse.mm(self.walk, near))[batch[:, 0]] / 2
        error = torch.linalg.vecdot(rows, rows @ (contexts.T @ contexts) - 2 * reached).mean()
        weights = self.topics.weight if self.settings.text else contexts
        return error + self.settings.penalty * (squares(rows) + weights.square().sum() / len(contexts))

    def vectors(self) -> Tensor:
        return side_by_side(self.entities.weight, self.contexts())
