"""Translation models whose score of a query with a rival is more than one product."""

from abc import abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn

from kgweld.learn.models.transe import TransE
from kgweld.learn.training.negatives import EXCLUDED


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

    def loss(self, batch: Tensor) -> Tensor:
        anchor_ids, relations, answer_ids = batch.unbind(1)
        rivals, size = self.negatives(relations), len(batch)
        found = self.lookup(torch.cat([anchor_ids, answer_ids, rivals.entities]))
        anchors, answers, others = found.split([size, size, len(rivals.entities)])
        drawn, itself, true = self.contest(anchors, relations, answers, others)
        drawn = (drawn + rivals.log_weights).scatter_add_(1, *rivals.leaving_out(batch[:, ::2])).logsumexp(1)
        margins = torch.logaddexp(drawn, itself + (anchor_ids == answer_ids) * EXCLUDED) - true
        return nn.functional.softplus(margins).mean() + self.regulariser(anchors, relations, answers)
