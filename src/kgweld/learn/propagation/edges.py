"""The training graph as tensors, and the few of its edges that a batch of queries follows."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.layers.lookups import holds, spread
from kgweld.learn.layers.queries import Queries

# One entity may use this share of a step's edges, and its promise counts less by this power of its degree.
SENDER_SHARE, HUB_POWER = 0.5, 0.5


class Sent(NamedTuple):
    """For each edge: its query's row, the place of its sender among those given, its relation and its end."""

    rows: Tensor
    senders: Tensor
    labels: Tensor
    ends: Tensor


class Graph(nn.Module):
    """An entity's edges take turns by relation, so that any start of a hub's has its rare relations."""

    starts: Tensor
    degrees: Tensor
    labels: Tensor
    ends: Tensor
    facts: Tensor

    def __init__(self, data: Dataset) -> None:
        super().__init__()
        self._entity_count, self._relation_count = data.entity_count, data.relation_count
        anchors, relations, answers = data.examples.T
        keys = anchors * 2 * data.relation_count + relations
        # Within a relation, the best connected ends come first.
        order = np.lexsort([answers, -data.degrees[answers], keys])
        turns = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
        order = order[np.lexsort([turns, anchors[order]])]
        arrays = {
            "starts": data.degrees.cumsum() - data.degrees,
            "degrees": data.degrees,
            "labels": relations[order],
            "ends": answers[order],
            "facts": np.sort(keys * data.entity_count + answers),
        }
        for name, array in arrays.items():
            self.register_buffer(name, torch.tensor(array), persistent=False)

    def holds(self, anchors: Tensor, relations: Tensor, answers: Tensor) -> Tensor:
        codes = (anchors * 2 * self._relation_count + relations) * self._entity_count + answers
        return holds(self.facts, codes)

    def hides(self, queries: Queries, heads: Tensor, labels: Tensor, tails: Tensor) -> Tensor:
        """Whether each edge is hidden from the query beside it."""
        anchors, relations, answers, whole = queries
        inverses = (relations + self._relation_count) % (2 * self._relation_count)
        forward = (heads == anchors) & (tails == answers) & (whole | (labels == relations))
        return forward | (heads == answers) & (tails == anchors) & (whole | (labels == inverses))

    def frontier(
        self, rows: Tensor, entities: Tensor, promises: Tensor, budget: int
    ) -> tuple[Tensor, Tensor]:
        """The places of each query's most promising entities, and their edges, `budget` in all at most."""
        degrees = self.degrees.index_select(0, entities)
        priorities = promises - HUB_POWER * degrees.log()
        # A float's bits sort as it does while it is positive, so one sort does both keys.
        order = torch.argsort(rows << 32 | (priorities.max() - priorities).view(torch.int32), stable=True)
        rows = rows.index_select(0, order)
        counts = degrees.index_select(0, order).clamp(max=max(1, int(budget * SENDER_SHARE)))
        totals = rows.new_zeros(int(rows[-1]) + 1).index_add_(0, rows, counts)
        is_kept = counts.cumsum(0) - (totals.cumsum(0) - totals).index_select(0, rows) <= budget
        return order[is_kept], counts[is_kept]

    def sent(self, queries: Queries, rows: Tensor, entities: Tensor, counts: Tensor) -> Sent:
        """The first `counts` edges of the entities, less those hidden from the query of their row."""
        senders, edges = spread(counts, self.starts[entities])
        labels, ends = self.labels.index_select(0, edges), self.ends.index_select(0, edges)
        sent = Sent(rows.index_select(0, senders), senders, labels, ends)
        if not self.training:
            return sent
        is_hidden = self.hides(queries.take(sent.rows), entities.index_select(0, senders), labels, ends)
        kept = (~is_hidden).nonzero()[:, 0]
        return Sent(*(own.index_select(0, kept) for own in sent))
