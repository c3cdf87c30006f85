"""The shape of most models: a query becomes a vector, and an entity's score is its product with that."""

from abc import abstractmethod

import torch
from torch import Tensor

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.training.negatives import Negatives
from kgweld.learn.training.network import Network
from kgweld.learn.training.stages import Descent
from kgweld.learn.training.tables import EntityTable


class DotProduct(Network):
    """score(h, r, t) = query(h, r) · candidate(t) + bias(t), trained by a sampled softmax over t."""

    is_static = True
    entities: EntityTable

    def __init__(self, data: Dataset, settings: Descent, job: Job) -> None:
        super().__init__(data, settings, job)
        self.negatives = Negatives(data.degrees, settings.negatives)
        self._candidates: tuple[Tensor, Tensor | None] | None = None

    @abstractmethod
    def query(self, anchors: Tensor, relations: Tensor) -> Tensor:
        """`anchors` are vectors and `relations` are numbers."""

    def candidate(self, entities: Tensor) -> tuple[Tensor, Tensor | None]:
        """The vectors that meet a query, and their biases if they have any."""
        return entities, None

    @abstractmethod
    def regulariser(self, anchors: Tensor, relations: Tensor, answers: Tensor) -> Tensor:
        """All that the loss of a batch has besides the softmax."""

    def lookup(self, entities: Tensor) -> Tensor:
        vectors: Tensor = self.entities(entities)
        return vectors

    def vectors(self) -> Tensor:
        return self.entities.weight

    def loss(self, batch: Tensor) -> Tensor:
        anchor_ids, relations, answer_ids = batch.unbind(1)
        rivals, size = self.negatives(), len(batch)
        found = self.lookup(torch.cat([anchor_ids, answer_ids, rivals.entities]))
        anchors, answers, others = found.split([size, size, len(rivals.entities)])
        queries = self.query(anchors, relations)
        (targets, target_biases), (vectors, biases) = self.candidate(answers), self.candidate(others)
        true = torch.linalg.vecdot(queries, targets.to(queries.dtype))
        true = true if target_biases is None else true + target_biases
        return rivals.dot_loss(true, queries, vectors, biases, answer_ids) + self.regulariser(
            anchors, relations, answers
        )

    def forward(self, anchors: Tensor, relations: Tensor) -> Tensor:
        if self._candidates is None:
            self._ranked = self.vectors().detach()
            self._candidates = self.candidate(self._ranked)
        vectors, biases = self._candidates
        queries = self.query(self._ranked[anchors], relations)
        return queries @ vectors.T if biases is None else torch.addmm(biases, queries, vectors.T)

    def train(self, mode: bool = True) -> "DotProduct":
        """Weights change only between two calls of this, so candidates are computed once for all queries."""
        self._candidates = None
        return super().train(mode)


class Distance(DotProduct):
    """score = −‖query − t‖² / 2. Less a term that all t share, that is a product, with bias −‖t‖² / 2."""

    def candidate(self, entities: Tensor) -> tuple[Tensor, Tensor | None]:
        return entities, -torch.linalg.vecdot(entities, entities) / 2

    def regulariser(self, anchors: Tensor, relations: Tensor, answers: Tensor) -> Tensor:
        penalty: float = self.settings.penalty
        return penalty * (anchors.square().sum() + answers.square().sum()) / len(anchors)
