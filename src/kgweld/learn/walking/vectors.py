"""The vectors by which a network knows the steps of a walk."""

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.training.tables import EntityTable, RelationTable

MOST_LANDMARKS = 4096
# One product of two matrices is quicker than picked ones, up to so many of its cells for each that is used.
SPARSEST_PRODUCT = 48


class Labels(nn.Module):
    """A vector for each directed relation, and then one for the stop."""

    def __init__(self, data: Dataset, width: int, scale: float) -> None:
        super().__init__()
        self.relations, self.stop = RelationTable(data, width, scale), nn.Parameter(torch.zeros(1, width))

    @property
    def matrix(self) -> Tensor:
        return torch.cat([self.relations.weight, self.stop])

    def forward(self, labels: Tensor) -> Tensor:
        return self.matrix.index_select(0, labels)


class Landmarks(nn.Module):
    """Vectors for the entities with at least so many facts. The rest have zeros, and all if that is 0.

    An entity with a few facts would only learn them by heart.
    """

    chosen: Tensor
    places: Tensor

    def __init__(self, data: Dataset, width: int, scale: float, fewest: int) -> None:
        super().__init__()
        chosen = np.argsort(-data.degrees, kind="stable")[: MOST_LANDMARKS if fewest else 0]
        chosen = chosen[data.degrees[chosen] >= fewest]
        places = np.full(data.entity_count, len(chosen))
        places[chosen] = np.arange(len(chosen))
        self.register_buffer("chosen", torch.tensor(chosen), persistent=False)
        self.register_buffer("places", torch.tensor(places), persistent=False)
        self.table = EntityTable(data, width, scale)

    @property
    def matrix(self) -> Tensor:
        return nn.functional.pad(self.table(self.chosen), (0, 0, 0, 1))

    def forward(self, entities: Tensor) -> Tensor:
        return self.matrix.index_select(0, self.places.index_select(0, entities))

    def products(self, vectors: Tensor, rows: Tensor, entities: Tensor) -> Tensor:
        """Of each entity with the vector in its row."""
        places = self.places.index_select(0, entities)
        if len(self.chosen) == len(self.places):
            return products(vectors, rows, self.matrix, places)
        own = (places < len(self.chosen)).nonzero()[:, 0]
        found = products(vectors, rows[own], self.matrix, places[own])
        return found.new_zeros(len(rows)).index_copy(0, own, found)


def products(vectors: Tensor, rows: Tensor, matrix: Tensor, places: Tensor) -> Tensor:
    """`(vectors @ matrix.T)[rows, places]`."""
    if len(vectors) * len(matrix) <= SPARSEST_PRODUCT * len(rows):
        return (vectors @ matrix.T).flatten().index_select(0, places.add(rows, alpha=len(matrix)))
    return (vectors.index_select(0, rows) * matrix.index_select(0, places)).sum(1)
