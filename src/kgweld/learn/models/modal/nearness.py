"""Network embedding: the graph as an undirected network, in which linked entities lie near each other."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Ids, Scores
from kgweld.learn.training.network import Network
from kgweld.sparse.arrays import Sparse, matrix

# Turns a cosine into something like a log-probability.
SHARPNESS = 10.0
# An entity is taken to have this many more links, of the graph's usual relations.
SMOOTHING = 0.1


class Nearness(Network):
    """score(h, r, t) = SHARPNESS · cos(h, t) + log of the share of t's links that have relation r.

    The papers know one relation, and then the second term is 0. It is ours, for graphs that have several.
    """

    _ranked: Tensor | None = None

    def forward(self, anchors: Tensor, relations: Tensor) -> Tensor:
        if self._ranked is None:
            self._ranked = nn.functional.normalize(self.vectors().detach())
        scores = SHARPNESS * self._ranked[anchors] @ self._ranked.T
        return scores.scatter_(1, anchors[:, None], -SHARPNESS)

    def scores(self, anchors: Ids, relations: Ids) -> Scores:
        data = self.data
        distinct, places = np.unique(relations % data.relation_count, return_inverse=True)
        counts = self._links[distinct].toarray()
        counts += SMOOTHING * counts.sum(1, keepdims=True) / len(data.examples)
        shares: Scores = np.log(counts / (data.degrees + SMOOTHING), dtype=np.float32)
        return super().scores(anchors, relations) + shares[places]

    def train(self, mode: bool = True) -> "Nearness":
        self._ranked = None
        return super().train(mode)

    @cached_property
    def _links(self) -> Sparse:
        """How many links of each relation each entity has."""
        data, (entities, relations, _) = self.data, self.data.examples.T
        shape = data.relation_count, data.entity_count
        return matrix(relations % data.relation_count, entities, shape, np.ones(len(entities)))


def side_by_side(*parts: Tensor) -> Tensor:
    """Each part counts alike."""
    return torch.cat([nn.functional.normalize(own) for own in parts], 1)
