"""Σₖ wₖ·relu(aₖ + bₖ) for every pair of a row a and a row b, without a tensor of all pairs by all k."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

# The terms that a GPU holds at once, and the rows that a CPU keeps in its cache.
MOST_TERMS, CACHED_ROWS = 1 << 26, 32
# Fewer terms are not worth starting threads for.
FEWEST_SHARED_TERMS = 1 << 24


def rectified_sums(left: Tensor, right: Tensor, weights: Tensor) -> Tensor:
    """A row for each of `left`, and a column for each of `right`."""
    if not left.is_cpu:
        return chunked_sums(left, right, weights)
    apply: Callable[..., Tensor] = _RectifiedSums.apply
    return apply(left.contiguous(), right.contiguous(), weights.contiguous())


def chunked_sums(left: Tensor, right: Tensor, weights: Tensor) -> Tensor:
    """The same on any device. The gradient computes each chunk's terms again."""

    def of(rows: Tensor) -> Tensor:
        return (rows[:, None] + right).relu_() @ weights

    parts = left.split(max(1, MOST_TERMS // right.numel()))
    return torch.cat([checkpoint(of, rows, use_reentrant=False) for rows in parts])


class _RectifiedSums(torch.autograd.Function):
    """relu(a + b) = max(a, −b) + b, which saves an addition for each term."""

    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, weights: Tensor) -> Tensor:
        ctx.save_for_backward(left, right, weights)
        totals = left.new_empty(len(left), len(right))
        _by_rows(_add_maxima, [left, totals], -right, weights)
        return totals.add_(right @ weights)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
        left, right, weights = ctx.saved_tensors
        by_left, by_right = torch.zeros_like(left), torch.zeros_like(right)
        _by_rows(_add_active, [left, gradients[0].contiguous(), by_left], -right)
        _by_rows(_add_active, [right, gradients[0].T.contiguous(), by_right], -left)
        by_weight = (by_left * left).sum(0) + (by_right * right).sum(0)
        return by_left.mul_(weights), by_right.mul_(weights), by_weight


def _by_rows(kernel: Callable[..., None], parted: list[Tensor], *whole: Tensor) -> None:
    """Gives each thread some rows of the `parted` tensors. No result depends on how they are shared."""

    def run(*parts: Tensor) -> None:
        kernel(*(own.detach().numpy() for own in (*parts, *whole)))

    threads = torch.get_num_threads()
    if threads == 1 or len(parted[0]) * whole[0].numel() < FEWEST_SHARED_TERMS:
        return run(*parted)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(run, *(own.chunk(threads) for own in parted)))


# Both kernels take four rows at a time, so that one load serves four terms. The last row fills a short four.
@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_maxima(left: Any, totals: Any, bars: Any, weights: Any) -> None:
    last = len(left) - 1
    for start in range(0, len(bars), CACHED_ROWS):
        for i0 in range(0, len(left), 4):
            i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
            a0, a1, a2, a3 = left[i0], left[i1], left[i2], left[i3]
            for j in range(start, min(start + CACHED_ROWS, len(bars))):
                s0 = s1 = s2 = s3 = numba.float32(0)
                for k in range(len(weights)):
                    bar, weight = bars[j, k], weights[k]
                    s0 += weight * (a0[k] if a0[k] > bar else bar)
                    s1 += weight * (a1[k] if a1[k] > bar else bar)
                    s2 += weight * (a2[k] if a2[k] > bar else bar)
                    s3 += weight * (a3[k] if a3[k] > bar else bar)
                totals[i0, j], totals[i1, j], totals[i2, j], totals[i3, j] = s0, s1, s2, s3


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_active(left: Any, gradients: Any, totals: Any, bars: Any) -> None:
    """totals[i, k] is the sum of gradients[i, j] over the j where left[i, k] > bars[j, k]."""
    last, zero = len(bars) - 1, numba.float32(0)
    for start in range(0, len(left), CACHED_ROWS):
        for j0 in range(0, len(bars), 4):
            j1, j2, j3 = min(j0 + 1, last), min(j0 + 2, last), min(j0 + 3, last)
            b0, b1, b2, b3 = bars[j0], bars[j1], bars[j2], bars[j3]
            for i in range(start, min(start + CACHED_ROWS, len(left))):
                g0 = gradients[i, j0]
                g1 = gradients[i, j1] if j1 > j0 else zero
                g2 = gradients[i, j2] if j2 > j1 else zero
                g3 = gradients[i, j3] if j3 > j2 else zero
                for k in range(left.shape[1]):
                    a = left[i, k]
                    early = (g0 if a > b0[k] else zero) + (g1 if a > b1[k] else zero)
                    totals[i, k] += early + (g2 if a > b2[k] else zero) + (g3 if a > b3[k] else zero)
