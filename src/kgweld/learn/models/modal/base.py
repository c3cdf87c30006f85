"""What the models here share."""

import polars as pl
import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.side.statements import IMAGES, Side
from kgweld.learn.training.negatives import Rivals


def with_unlinked(train: pl.DataFrame, valid: pl.DataFrame, side: Side) -> Dataset:
    """What has a text or an image is an entity, even if it has no link."""
    return Dataset.of(train, valid, side, pl.concat([side.described(), side[IMAGES]["id"]]))


def contrast(
    queries: Tensor, answers: Tensor, others: Tensor, rivals: Rivals, batch: Tensor, biases: Tensor | int = 0
) -> Tensor:
    """The sampled softmax of products, where the anchor is no rival: nothing is nearer to it than itself.

    `biases` are the answers'. Those of the rivals are in their weights.
    """
    drawn = rivals.log_partition(queries, others, None, apart=batch[:, :3:2])
    return nn.functional.softplus(drawn - torch.linalg.vecdot(queries, answers) - biases).mean()


def squares(*parts: Tensor) -> Tensor:
    """The mean squared length of a row, summed over the parts."""
    return torch.stack([own.square().sum(1).mean() for own in parts]).sum()
