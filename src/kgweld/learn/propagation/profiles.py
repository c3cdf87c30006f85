"""An entity's vector, from nothing but how many edges it has of each relation."""

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.layers.lookups import spread
from kgweld.learn.layers.queries import Queries
from kgweld.learn.layers.segments import weighted_sums
from kgweld.learn.propagation.edges import Graph
from kgweld.learn.training.tables import RelationTable

ENTITIES_AT_ONCE = 1 << 16


class Profiles(nn.Module):
    starts: Tensor
    labels: Tensor
    sizes: Tensor

    def __init__(self, data: Dataset, width: int) -> None:
        super().__init__()
        keys, sizes = np.unique(data.examples[:, 0] << 32 | data.examples[:, 1], return_counts=True)
        starts = np.searchsorted(keys >> 32, np.arange(data.entity_count + 1))
        arrays = {"starts": starts, "labels": keys & 0xFFFFFFFF, "sizes": sizes.astype(np.float32)}
        for name, array in arrays.items():
            self.register_buffer(name, torch.tensor(array), persistent=False)
        self.has, self.counts = RelationTable(data, width, 0.5), RelationTable(data, width, 0.2)
        self.network = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.LayerNorm(width))
        self._all: Tensor | None = None

    def forward(self, entities: Tensor) -> Tensor:
        if not self.training:
            return self.of_all().index_select(0, entities)
        distinct, places = torch.unique(entities, return_inverse=True)
        return self._encoded(*self._groups(distinct), len(distinct)).index_select(0, places)

    def of_all(self) -> Tensor:
        if self._all is None:
            entities = torch.arange(len(self.starts) - 1, device=self.starts.device)
            with torch.no_grad():
                parts = torch.split(entities, ENTITIES_AT_ONCE)
                self._all = torch.cat([self._encoded(*self._groups(own), len(own)) for own in parts])
        return self._all

    def of_ends(self, queries: Queries, graph: Graph) -> tuple[Tensor, Tensor]:
        """Of the anchors and of the answers, as if the hidden facts were not there."""
        entities = torch.cat([queries.anchors, queries.answers])
        rows, labels, sizes = self._groups(entities)
        edges = entities[rows], labels, entities.roll(len(queries.anchors))[rows]
        is_hidden = graph.holds(*edges) & graph.hides(queries.take(rows % len(queries.anchors)), *edges)
        anchors, answers = self._encoded(rows, labels, sizes - is_hidden.float(), len(entities)).chunk(2)
        return anchors, answers

    def train(self, mode: bool = True) -> "Profiles":
        """Weights change only between two calls of this, so all entities are encoded once for all queries."""
        self._all = None
        return super().train(mode)

    def _groups(self, entities: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The place of an entity, one of its relations, and its edges of that, for all."""
        firsts = self.starts.index_select(0, entities)
        rows, groups = spread(self.starts.index_select(0, entities + 1) - firsts, firsts)
        return rows, self.labels.index_select(0, groups), self.sizes.index_select(0, groups)

    def _encoded(self, rows: Tensor, labels: Tensor, sizes: Tensor, count: int) -> Tensor:
        has = weighted_sums(self.has.weight, labels, sizes.clamp(max=1)[:, None], rows, count)
        counts = weighted_sums(self.counts.weight, labels, sizes.log1p()[:, None], rows, count)
        encoded: Tensor = self.network((has + counts).flatten(1))
        return encoded
