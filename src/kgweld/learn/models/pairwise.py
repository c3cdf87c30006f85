"""Translation models whose score of a query with a rival is more than one product."""

from abc import abstractmethod
from typing import NamedTuple

from torch import Tensor

from kgweld.learn.models.transe import TransE
from kgweld.learn.training.negatives import Rivals


class Contest(NamedTuple):
    """The scores of each query with every rival, with its own anchor, and with its answer."""

    drawn: Tensor
    itself: Tensor
    true: Tensor


class Pairwise(TransE):
    """The sampled softmax of `DotProduct`, over the scores of `contest`."""

    is_static = False

    @abstractmethod
    def contest(self, anchors: Tensor, relations: Tensor, answers: Tensor, others: Tensor) -> Contest:
        """`relations` are numbers, and the rest are vectors."""

    def softmax_terms(
        self, batch: Tensor, anchors: Tensor, answers: Tensor, rivals: Rivals, others: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        drawn, itself, true = self.contest(anchors, batch[:, 1], answers, others)
        drawn = (drawn + rivals.log_weights).scatter_add_(1, *rivals.leaving_out(batch[:, ::2]))
        return drawn.logsumexp(1), itself, true
