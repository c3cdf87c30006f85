"""One step of messages, and the entities that they have come to."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.propagation.edges import Sent
from kgweld.learn.training.tables import RelationTable


class Reached(NamedTuple):
    """For each entity that a query's messages have come to: the query's row, the entity, and its state."""

    rows: Tensor
    entities: Tensor
    states: Tensor


class Arrivals(NamedTuple):
    """Where a step's messages go. Entities that are new to their query are placed after those reached.

    receivers: for each message, its place in `places`.
    places: of each entity that gets a message.
    rows, entities: the new ones.
    """

    receivers: Tensor
    places: Tensor
    rows: Tensor
    entities: Tensor


def arrivals(reached: Reached, sent: Sent, entity_count: int) -> Arrivals:
    known = reached.rows * entity_count + reached.entities
    keys, receivers = torch.unique(sent.rows * entity_count + sent.ends, return_inverse=True)
    found = torch.searchsorted(keys, known)
    again = (nn.functional.pad(keys, (0, 1), value=-1).index_select(0, found) == known).nonzero()[:, 0]
    places = torch.full_like(keys, -1).index_copy_(0, found.index_select(0, again), again)
    new = (places < 0).nonzero()[:, 0]
    places.index_copy_(0, new, len(known) + torch.arange(len(new), device=new.device))
    keys = keys.index_select(0, new)
    return Arrivals(receivers, places, keys // entity_count, keys % entity_count)


class Layer(nn.Module):
    def __init__(self, data: Dataset, width: int) -> None:
        super().__init__()
        self.relations, self.keys = RelationTable(data, width, 1.0), RelationTable(data, width, 1.0)
        self.conditioned = nn.Linear(width, width)
        self.received, self.kept = nn.Linear(width, width), nn.Linear(width, width, bias=False)

    def messages(self, states: Tensor, sent: Sent, asked: Tensor) -> Tensor:
        """A sender's state, times a vector for the edge's relation and the `asked` vector of its query."""
        directions = len(self.relations.weight)
        pairs, places = torch.unique(sent.rows * directions + sent.labels, return_inverse=True)
        labels, queries = pairs % directions, asked.index_select(0, pairs // directions)
        factors: Tensor = self.relations(labels) + self.conditioned((queries + self.keys(labels)).relu())
        return states.index_select(0, sent.senders) * factors.index_select(0, places)

    def forward(self, states: Tensor, messages: Tensor, arrived: Arrivals) -> Tensor:
        """The states, with a change to each one that got messages."""
        sums = messages.new_zeros(len(arrived.places), messages.shape[1])
        sums.index_add_(0, arrived.receivers, messages)
        mixed = torch.addmm(self.received(sums), states.index_select(0, arrived.places), self.kept.weight.T)
        return states.index_add(0, arrived.places, nn.functional.layer_norm(mixed, mixed.shape[1:]).relu())
