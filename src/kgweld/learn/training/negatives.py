"""The entities that a batch's answers compete with, and the softmax over them."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Ids

DEGREE_POWER = 0.75
# Far below any score, and finite, so that a row with no rival gives no NaN.
EXCLUDED = -1e4


class Rivals(NamedTuple):
    """Distinct, sorted `entities`, and the log of how many entities each stands for."""

    entities: Tensor
    log_weights: Tensor

    def place_of(self, answers: Tensor) -> tuple[Tensor, Tensor]:
        """A column for each answer, and what to add there so that no answer is its own rival."""
        columns = torch.searchsorted(self.entities, answers.contiguous()).clamp(max=len(self.entities) - 1)
        return columns[:, None], (self.entities[columns] == answers)[:, None] * EXCLUDED

    def loss(self, true: Tensor, scores: Tensor, answers: Tensor) -> Tensor:
        """The cross entropy of `true` scores against `scores`, which has a column for each rival."""
        logits = (scores.float() + self.log_weights).scatter_add(1, *self.place_of(answers))
        return nn.functional.softplus(logits.logsumexp(1) - true).mean()

    def dot_loss(
        self, true: Tensor, queries: Tensor, vectors: Tensor, biases: Tensor | None, answers: Tensor
    ) -> Tensor:
        """The same where the scores are `queries @ vectors.T + biases`, in far fewer passes over them."""
        biases = self.log_weights if biases is None else biases + self.log_weights
        rivals = _LogPartition.apply(queries, vectors, biases, *self.place_of(answers))  # type: ignore[no-untyped-call]
        return nn.functional.softplus(rivals - true).mean()


class Negatives(nn.Module):
    """Draws `count` entities without replacement, by their degree in the training split alone.

    The weights undo the bias of the draw. With a count of 0, or too few entities, all are drawn.
    """

    bounds: Tensor
    log_weights: Tensor

    def __init__(self, degrees: Ids, count: int) -> None:
        super().__init__()
        self.count = min(count or len(degrees), len(degrees))
        chances = _inclusion(degrees**DEGREE_POWER, self.count)
        self.register_buffer("bounds", torch.tensor(chances.cumsum()), persistent=False)
        self.register_buffer("log_weights", torch.tensor(-np.log(chances)).float(), persistent=False)

    def forward(self) -> Rivals:
        entities = torch.arange(self.count, device=self.bounds.device)
        if self.count < len(self.bounds):
            # Evenly spaced points from one random start fall in no entity's stretch twice.
            points = entities + torch.rand(1, dtype=self.bounds.dtype, device=entities.device)
            entities = torch.searchsorted(self.bounds, points).clamp(max=len(self.bounds) - 1)
        return Rivals(entities, self.log_weights[entities])


def _inclusion(sizes: Any, count: int) -> Any:
    """Chances that sum to `count`, and follow `sizes` as far as that keeps them under 1."""
    falling = np.sort(sizes)[::-1]
    scales = (count - np.arange(count)) / falling[::-1].cumsum()[::-1][:count]
    return np.minimum(1, sizes * scales[np.argmax(falling[:count] * scales <= 1 + 1e-9)])


class _LogPartition(torch.autograd.Function):
    """`logsumexp(queries @ vectors.T + biases)` by rows, with `changes` added at `columns`."""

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
