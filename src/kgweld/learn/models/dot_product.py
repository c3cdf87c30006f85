"""The shape of most models: a query becomes a vector, and an entity's score is its product with that."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.training.negatives import EXCLUDED, Negatives, Rivals
from kgweld.learn.training.network import Network
from kgweld.learn.training.stages import Descent, Stage
from kgweld.learn.training.tables import EntityTable


class DotProduct(Network):
    """score(h, r, t) = query(h, r) · candidate(t) + bias(t), trained by a sampled softmax over t."""

    is_static = True
    entities: EntityTable

    def __init__(self, data: Dataset, settings: Descent, job: Job) -> None:
        super().__init__(data, settings, job)
        self.negatives = Negatives(data, settings.negatives, settings.groups)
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

    def stages(self) -> Iterator[Stage]:
        return (replace(stage, groups=self.negatives.groups(stage.examples)) for stage in super().stages())

    def loss(self, batch: Tensor) -> Tensor:
        anchor_ids, relations, answer_ids = batch.unbind(1)
        rivals, size = self.negatives(relations), len(batch)
        found = self.lookup(torch.cat([anchor_ids, answer_ids, rivals.entities]))
        anchors, answers, others = found.split([size, size, len(rivals.entities)])
        drawn, itself, true = self.softmax_terms(batch, anchors, answers, rivals, others)
        # The anchor is often the strongest wrong answer, and a draw would seldom hold it.
        margins = torch.logaddexp(drawn, itself + (anchor_ids == answer_ids) * EXCLUDED) - true
        return nn.functional.softplus(margins).mean() + self.regulariser(anchors, relations, answers)

    def softmax_terms(
        self, batch: Tensor, anchors: Tensor, answers: Tensor, rivals: Rivals, others: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For each query: the log partition over rivals, and the scores of its anchor and its answer."""
        queries = self.query(anchors, batch[:, 1])
        drawn = rivals.log_partition(queries, *self.candidate(others), apart=batch[:, ::2])
        return drawn, self.paired(queries, anchors), self.paired(queries, answers)

    def paired(self, queries: Tensor, entities: Tensor) -> Tensor:
        """The score of each query with the entity in its row."""
        vectors, biases = self.candidate(entities)
        scores = (queries * vectors).sum(1)
        return scores if biases is None else scores + biases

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
