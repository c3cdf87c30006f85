"""Vectors for entities that take in their neighbourhoods, with sampled edges and bounded memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from kgweld.errors import check, check_positive
from kgweld.learn.dataset import Dataset
from kgweld.learn.layers.convolutions import Neighbourhood
from kgweld.learn.layers.neighbours import Neighbours
from kgweld.learn.training.stages import Descent

Lookup = Callable[[Tensor], Tensor]

# Outside training, so many entities are encoded at a time, each from at most so many edges.
CHUNK, MOST_EDGES = 4096, 256


@dataclass(frozen=True)
class Encoding(Descent):
    """layers: the hops that an entity's vector takes in.
    neighbours: the edges that training samples for an entity in each layer.
    dropout: the share of what a layer has gathered that training blanks.
    """

    layers: int = 1
    neighbours: int = 8
    dropout: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self, "layers", "neighbours")
        check(self, "dropout", self.dropout < 1, "under 1")


class Residual(nn.Module):
    """An entity's vector plus what each branch gathers, under weights that start at zero.

    If it `shows_branches`, what they gathered follows that sum in each row.
    """

    def __init__(self, branches: Sequence[nn.Module], settings: Encoding, shows_branches: bool) -> None:
        super().__init__()
        self._shows_branches = shows_branches
        self.branches = nn.ModuleList(branches)
        self.weights = nn.Parameter(torch.zeros(len(branches), settings.dimensions))
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, around: Neighbourhood) -> Tensor:
        vectors, gathered = around.own, [self.dropout(branch(around)) for branch in self.branches]
        for weights, own in zip(self.weights, gathered, strict=True):
            vectors = vectors.addcmul(own, weights)
        return torch.cat([vectors, *gathered], 1) if self._shows_branches else vectors


class GraphEncoder(nn.Module):
    """`branches` makes the parts of one layer, each of which turns a `Neighbourhood` into vectors.

    `shows_branches` applies to the last layer.
    """

    def __init__(
        self,
        data: Dataset,
        settings: Encoding,
        branches: Callable[[], Sequence[nn.Module]],
        *,
        shows_branches: bool = False,
    ) -> None:
        super().__init__()
        self._sampled = settings.neighbours
        self.neighbours = Neighbours(data)
        showing = [False] * (settings.layers - 1) + [shows_branches]
        self.layers = nn.ModuleList(Residual(branches(), settings, shows) for shows in showing)

    def forward(self, entities: Tensor, lookup: Lookup, relations: Tensor) -> Tensor:
        """The vectors of some entities. `lookup` gives the vectors that the first layer starts from."""
        for layer in self.layers:
            lookup = partial(self._through, layer, lookup, relations)
        distinct, places = entities.unique(return_inverse=True)
        return lookup(distinct).index_select(0, places)

    def everything(self, vectors: Tensor, relations: Tensor) -> Tensor:
        """The vectors of all entities, a layer at a time."""
        parts = torch.arange(len(vectors), device=vectors.device).split(CHUNK)
        for layer in self.layers:
            lookup = partial(vectors.index_select, 0)
            vectors = torch.cat([self._through(layer, lookup, relations, part) for part in parts])
        return vectors

    def _through(self, layer: nn.Module, lookup: Lookup, relations: Tensor, entities: Tensor) -> Tensor:
        edges = self.neighbours(entities, self._sampled if self.training else max(self._sampled, MOST_EDGES))
        needed, places = torch.cat([entities, edges.ends]).unique(return_inverse=True)
        own, ends = places.split([len(entities), len(edges.ends)])
        vectors = lookup(needed)
        around = Neighbourhood(vectors.index_select(0, own), edges._replace(ends=ends), vectors, relations)
        encoded: Tensor = layer(around)
        return encoded
