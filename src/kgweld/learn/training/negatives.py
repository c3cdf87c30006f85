"""The entities that a batch's answers compete with, and the softmax over them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset, Ids, Triples
from kgweld.learn.layers.lookups import find
from kgweld.learn.training.ranges import find_ranges

# Far below any score, and finite, so that a row with no rival gives no NaN.
EXCLUDED = -1e4
GPU_TILE = 64


class Rivals(NamedTuple):
    """Distinct, sorted `entities`, and the log of how many entities each stands for."""

    entities: Tensor
    log_weights: Tensor

    def log_partition(self, queries: Tensor, vectors: Tensor, biases: Tensor | None, apart: Tensor) -> Tensor:
        """An estimate of `logsumexp(queries @ vectors.T + biases)` over all entities but a row's `apart`."""
        biases = self.log_weights if biases is None else biases + self.log_weights
        return _log_partition(queries, vectors, biases, *self.leaving_out(apart))

    def padded(self) -> "Rivals":
        """With weightless copies of the last, to a count at which a GPU's matrix units work at full speed."""
        more = -len(self.entities) % GPU_TILE
        entities = torch.cat([self.entities, self.entities[-1:].expand(more)])
        return Rivals(entities, nn.functional.pad(self.log_weights, (0, more), value=EXCLUDED))

    def leaving_out(self, entities: Tensor) -> tuple[Tensor, Tensor]:
        """A column for each entity, and what to add there."""
        columns, is_rival = find(self.entities, entities.contiguous())
        return columns, is_rival * EXCLUDED


class Negatives(nn.Module):
    """Draws `count` entities without replacement, by how often they answer in the training split alone.

    The weights undo the bias of the draw. With a count of 0, or too few entities, all are drawn.
    With several `groups`, see `ranges`.
    """

    group_of: Tensor
    bounds: Tensor
    log_weights: Tensor

    def __init__(self, data: Dataset, count: int, groups: int = 1) -> None:
        super().__init__()
        self.entity_count = data.entity_count
        # An entity may have side information and no link. It is never drawn.
        self.count = min(count or data.entity_count, int(np.count_nonzero(data.degrees)))
        ranges = find_ranges(data, groups if self.count < self.entity_count else 1)
        chances = np.concatenate([_inclusion(sizes, self.count) for sizes in ranges.sizes])
        self.register_buffer("group_of", torch.tensor(ranges.group_of), persistent=False)
        self.register_buffer("bounds", torch.tensor(chances.cumsum()), persistent=False)
        self.register_buffer(
            "log_weights", torch.tensor(-np.log(chances.clip(1e-30))).float(), persistent=False
        )

    def forward(self, relations: Tensor) -> Rivals:
        """The rivals for a batch of these directed relations, whose first tells the group."""
        places = torch.arange(self.count, device=self.bounds.device)
        if self.count < self.entity_count:
            # Evenly spaced points from one random start fall in no entity's stretch twice.
            start = torch.rand(1, dtype=self.bounds.dtype, device=places.device)
            points = places + start + self.group_of[relations[:1]] * self.count
            places = torch.searchsorted(self.bounds, points).clamp(max=len(self.bounds) - 1)
        rivals = Rivals(places % self.entity_count, self.log_weights[places])
        return rivals.padded() if places.is_cuda else rivals

    def groups(self, examples: Triples) -> Ids:
        """The group of each directed triple, for `Stage.groups`."""
        return self.group_of.cpu().numpy()[examples[:, 1]]


def _inclusion(sizes: Any, count: int) -> Any:
    """Chances that sum to `count`, and follow `sizes` as far as that keeps them under 1."""
    falling = np.sort(sizes)[::-1]
    scales = (count - np.arange(count)) / falling[::-1].cumsum()[::-1][:count]
    return np.minimum(1, sizes * scales[np.argmax(falling[:count] * scales <= 1 + 1e-9)])


class _LogPartition(torch.autograd.Function):
    """`logsumexp(queries @ vectors.T + biases)` by rows, with `changes` added at `columns`.

    It passes over the scores half as often as autograd would, and holds them once.
    """

    @staticmethod
    def forward(
        ctx: Any, queries: Tensor, vectors: Tensor, biases: Tensor, columns: Tensor, changes: Tensor
    ) -> Tensor:
        weights = torch.addmm(biases, queries, vectors.T)
        weights.scatter_add_(1, columns, changes.to(weights.dtype))
        top = weights.amax(1, keepdim=True)
        totals = weights.sub_(top).exp_().sum(1, keepdim=True, dtype=torch.float32)
        ctx.save_for_backward(queries, vectors, weights, totals)
        return (top + totals.log()).squeeze(1)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        queries, vectors, weights, totals = ctx.saved_tensors
        scale, precision = gradients[0][:, None] / totals, weights.dtype
        return (
            (weights @ vectors.to(precision)).to(queries.dtype).mul_(scale),
            (weights.T @ (queries * scale).to(precision)).to(vectors.dtype),
            (scale.T.to(precision) @ weights)[0].float() if ctx.needs_input_grad[2] else None,
            None,
            None,
        )


_log_partition: Callable[..., Tensor] = _LogPartition.apply
