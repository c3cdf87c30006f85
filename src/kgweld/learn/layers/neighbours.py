"""The training graph as lists of edges, and samples of an entity's edges."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.layers.lookups import holds, spread


class Edges(NamedTuple):
    """Each edge leads from the entity at a place in `owners`, by a directed relation, to one of `ends`."""

    owners: Tensor
    relations: Tensor
    ends: Tensor

    def where(self, kept: Tensor) -> Self:
        places = kept.nonzero().squeeze(1)
        return type(self)(*(column.index_select(0, places) for column in self))


class Neighbours(nn.Module):
    """Edges are numbered in the order of their entity, and then of their end."""

    starts: Tensor
    relations: Tensor
    ends: Tensor

    def __init__(self, data: Dataset) -> None:
        super().__init__()
        anchors, relations, ends = data.examples.T
        order = np.lexsort((relations, ends, anchors))
        starts = np.concatenate([[0], data.degrees.cumsum()])
        for name, column in {"starts": starts, "relations": relations[order], "ends": ends[order]}.items():
            self.register_buffer(name, torch.from_numpy(column), persistent=False)
        self._hidden: Tensor | None = None

    def forward(self, entities: Tensor, most: int) -> Edges:
        """At most so many edges of each entity, less those that are hidden."""
        owners, numbers = self.sample(entities, most)
        edges = Edges(owners, self.relations.index_select(0, numbers), self.ends.index_select(0, numbers))
        if self._hidden is None:
            return edges
        return edges.where(~holds(self._hidden, pair_codes(entities.index_select(0, owners), edges.ends)))

    def sample(self, entities: Tensor, most: int) -> tuple[Tensor, Tensor]:
        """The owners and numbers of evenly spaced edges. They start at random only while training."""
        starts = self.starts[entities]
        degrees = self.starts[entities + 1] - starts
        counts = degrees.clamp(max=most)
        owners, steps = spread(counts, torch.zeros_like(counts))
        shifts = torch.randint_like(degrees, 1 << 31) % degrees if self.training else degrees // 2
        start, degree, count, shift = (
            own.index_select(0, owners) for own in (starts, degrees, counts, shifts)
        )
        return owners, start + (steps * degree + shift) // count

    @contextmanager
    def hiding(self, triples: Tensor) -> Iterator[None]:
        """Inside the block nothing links the two ends of a triple, so no answer can be read off its edge."""
        anchors, _, answers = triples.unbind(1)
        self._hidden = torch.cat([pair_codes(anchors, answers), pair_codes(answers, anchors)]).sort().values
        try:
            yield
        finally:
            self._hidden = None


def pair_codes(entities: Tensor, ends: Tensor) -> Tensor:
    """Numbers that rise in the order of the edges."""
    return entities << 32 | ends
