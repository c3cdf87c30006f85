"""Looking up whole tensors of integer codes."""

import torch
from torch import Tensor

# Counting every possible code is quicker than sorting, up to so many of them for each code that there is.
SPARSEST_COUNTED = 16


def find(ordered: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
    """A place for each code among the sorted ones, and whether it is there."""
    if not len(ordered):
        return codes, torch.zeros_like(codes, dtype=torch.bool)
    places = torch.searchsorted(ordered, codes).clamp(max=len(ordered) - 1)
    return places, ordered.take(places) == codes


def holds(ordered: Tensor, codes: Tensor) -> Tensor:
    return find(ordered, codes)[1]


def spread(counts: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
    """Each row as often as its count, beside the numbers from its start on."""
    rows = torch.repeat_interleave(counts)
    shifts = (starts + counts - counts.cumsum(0)).index_select(0, rows)
    return rows, shifts + torch.arange(len(rows), device=rows.device)


def distinct(codes: Tensor, bound: int) -> tuple[Tensor, Tensor]:
    """Of codes under `bound`: the different ones, rising, and the place of each code among them."""
    if bound > SPARSEST_COUNTED * len(codes):
        found, places = torch.unique(codes, return_inverse=True)
        return found, places
    occurs = codes.new_zeros(bound, dtype=torch.bool).index_fill_(0, codes, True)
    return occurs.nonzero()[:, 0], occurs.cumsum(0).index_select(0, codes) - 1
