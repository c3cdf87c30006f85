"""Sums and softmaxes over the rows that share an owner, such as the edges of one entity."""

from collections.abc import Callable
from typing import Any

import numba
import torch
from torch import Tensor, nn

from kgweld.learn.training.negatives import EXCLUDED

TINY = 1e-30


def sums(values: Tensor, owners: Tensor, count: int) -> Tensor:
    """For each of `count` owners, the sum of its rows."""
    return values.new_zeros(count, *values.shape[1:]).index_add(0, owners, values)


def tops(values: Tensor, owners: Tensor, count: int) -> Tensor:
    """For each owner, the greatest of its rows in each column. With none it is `EXCLUDED`."""
    places = owners.view(-1, *[1] * (values.dim() - 1)).expand_as(values)
    none = values.new_full((count, *values.shape[1:]), EXCLUDED)
    return none.scatter_reduce(0, places, values, "amax", include_self=False)


def softmax(logits: Tensor, owners: Tensor, count: int) -> Tensor:
    """Of each column, among the rows of one owner. For short rows, `gather` is quicker than indexing."""
    places = owners[:, None].expand_as(logits)
    weights = (logits - tops(logits.detach(), owners, count).gather(0, places)).exp()
    totals = logits.new_zeros(count, logits.shape[1]).scatter_add(0, places, weights)
    return weights / totals.gather(0, places)


def log_sums(values: Tensor, owners: Tensor, count: int) -> Tensor:
    """For each owner, the `logsumexp` of its values. With none it is `EXCLUDED`."""
    top = tops(values.detach(), owners, count)
    return top + (sums((values - top.index_select(0, owners)).exp(), owners, count) + TINY).log()


def log_shares(values: Tensor, owners: Tensor, count: int) -> Tensor:
    """The `log_softmax` among the values of one owner."""
    return values - log_sums(values, owners, count).index_select(0, owners)


def weighted_sums(vectors: Tensor, rows: Tensor, weights: Tensor, owners: Tensor, count: int) -> Tensor:
    """For each owner and each column of `weights`, the weighted sum of its `rows` of `vectors`.

    `owners` are sorted. No vector is ever copied for each row.
    """
    if not vectors.is_cpu:
        return bagged_sums(vectors, rows, weights, owners, count)
    apply: Callable[..., Tensor] = _WeightedSums.apply
    return apply(vectors.contiguous(), rows, weights.contiguous(), owners, count)


def bagged_sums(vectors: Tensor, rows: Tensor, weights: Tensor, owners: Tensor, count: int) -> Tensor:
    """The same on any device. On the CPU it takes several times as long."""
    offsets = torch.searchsorted(owners, torch.arange(count, device=owners.device))
    bags = [
        nn.functional.embedding_bag(rows, vectors, offsets, mode="sum", per_sample_weights=column)
        for column in weights.T.contiguous()
    ]
    return torch.stack(bags, 1)


class _WeightedSums(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, vectors: Tensor, rows: Tensor, weights: Tensor, owners: Tensor, count: int
    ) -> Tensor:
        ctx.save_for_backward(vectors, rows, weights, owners)
        totals = vectors.new_zeros(count, weights.shape[1], vectors.shape[1])
        _add(*(own.detach().numpy() for own in (vectors, rows, weights, owners, totals)))
        return totals

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        vectors, _, weights, _ = ctx.saved_tensors
        by_vector, by_weight = torch.zeros_like(vectors), torch.empty_like(weights)
        given = *ctx.saved_tensors, gradients[0].contiguous(), by_vector, by_weight
        _spread(*(own.detach().numpy() for own in given))
        return by_vector, None, by_weight, None, None


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add(vectors: Any, rows: Any, weights: Any, owners: Any, totals: Any) -> None:
    for edge in range(len(rows)):
        vector = vectors[rows[edge]]
        for column in range(weights.shape[1]):
            weight, total = weights[edge, column], totals[owners[edge], column]
            for k in range(len(vector)):
                total[k] += weight * vector[k]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _spread(
    vectors: Any, rows: Any, weights: Any, owners: Any, gradients: Any, by_vector: Any, by_weight: Any
) -> None:
    for edge in range(len(rows)):
        vector, change = vectors[rows[edge]], by_vector[rows[edge]]
        for column in range(weights.shape[1]):
            weight, gradient = weights[edge, column], gradients[owners[edge], column]
            product = numba.float32(0)
            for k in range(len(vector)):
                product += gradient[k] * vector[k]
                change[k] += weight * gradient[k]
            by_weight[edge, column] = product
