"""A batch of queries, and the training facts that each must not see."""

from typing import NamedTuple

import torch
from torch import Tensor


class Queries(NamedTuple):
    """An answer of -1 hides nothing. Any other hides its fact, or all facts of its pair if `whole`."""

    anchors: Tensor
    relations: Tensor
    answers: Tensor
    whole: Tensor

    @classmethod
    def hiding(cls, batch: Tensor, pair_share: float) -> "Queries":
        """For training facts, of which this share is hidden `whole`."""
        anchors, relations, answers = batch.T.contiguous()
        return cls(anchors, relations, answers, torch.rand(len(batch), device=batch.device) < pair_share)

    @classmethod
    def hiding_nothing(cls, anchors: Tensor, relations: Tensor) -> "Queries":
        return cls(anchors, relations, torch.full_like(anchors, -1), anchors < 0)

    def take(self, rows: Tensor) -> "Queries":
        return Queries(*(own.index_select(0, rows) for own in self))
