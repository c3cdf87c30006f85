"""Sampling the paths that run beside a triple, from its anchor to its answer."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgweld.learn.dataset import Dataset
from kgweld.learn.layers.neighbours import Neighbours, pair_codes
from kgweld.learn.ranking import query_codes

# The walks that start from an anchor in search of its answer.
TRIES = 24


class Paths(NamedTuple):
    """Paths of one length, sorted by the place of their triple in `owners`.

    relations, entities: a column for each hop, with the entity that it reaches.
    reliability: what arrives of a resource that each hop splits evenly among its relation's ends (PCRA).
    """

    owners: Tensor
    relations: Tensor
    entities: Tensor
    reliability: Tensor


class Walks(Neighbours):
    """Walks over the training graph."""

    pairs: Tensor
    shares: Tensor

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        entities = torch.repeat_interleave(self.starts.diff())
        queries = query_codes(entities.numpy(), self.relations.numpy())
        _, query_of, counts = np.unique(queries, return_inverse=True, return_counts=True)
        self.register_buffer("pairs", pair_codes(entities, self.ends), persistent=False)
        self.register_buffer("shares", torch.tensor(1 / counts[query_of]).float(), persistent=False)

    def beside(self, triples: Tensor, hops: int, most: int) -> Paths:
        """At most so many paths for each triple. None passes through its ends, so none uses the triple.

        A walk takes all hops but the last at random, and the last is looked up.
        """
        owners, first = self.sample(triples[:, 0], TRIES)
        steps = [first]
        for _ in range(hops - 2):
            steps.append(self.sample(self.ends[steps[-1]], 1)[1])
        inner, anchors, answers = self.ends[torch.stack(steps, 1)], triples[owners, :1], triples[owners, 2:]
        wanted = pair_codes(inner[:, -1], answers[:, 0])
        low, high = (torch.searchsorted(self.pairs, wanted, right=right) for right in (False, True))
        found = ((high > low) & ((inner != anchors) & (inner != answers)).all(1)).nonzero().squeeze(1)
        found = found[_thinned(owners[found], most)]
        # Where several relations link the last two entities, walks take turns among them.
        last = low[found] + found % (high - low)[found]
        edges = torch.stack([*(step[found] for step in steps), last], 1)
        return Paths(owners[found], self.relations[edges], self.ends[edges], self.shares[edges].prod(1))


def _thinned(owners: Tensor, most: int) -> Tensor:
    """Marks at most so many of each owner's rows, evenly spaced."""
    counts = owners.bincount()
    places = torch.arange(len(owners), device=owners.device) - (counts.cumsum(0) - counts)[owners]
    return places * most % counts[owners] < most
