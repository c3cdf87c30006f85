"""Two ways to sum up an entity's edges: by their relations (R-GCN), and by attention (KBGAT, FESSI)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.layers import segments
from kgweld.learn.layers.dense import identity
from kgweld.learn.layers.neighbours import Edges
from kgweld.learn.training.tables import RelationTable

LEAK = 0.2


class Neighbourhood(NamedTuple):
    """The vectors of some entities, and their edges, whose ends are rows of `others`."""

    own: Tensor
    edges: Edges
    others: Tensor
    relations: Tensor

    def sums(self, vectors: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
        """For each entity, side by side, a sum over its edges for each column of `weights`."""
        return segments.weighted_sums(vectors, rows, weights, self.edges.owners, len(self.own)).flatten(1)


class RelationalConvolution(nn.Module):
    """relu(W₀·hᵢ + the mean of Wᵣ·hⱼ over the edges), where each Wᵣ is a mix of shared `bases`.

    Neighbours are summed for each basis before they are multiplied, so no Wᵣ is ever formed.
    """

    def __init__(self, data: Dataset, width: int, bases: int) -> None:
        super().__init__()
        self.mixes = RelationTable(data, bases, scale=1.0)
        self.loop = identity(width)
        self.bases = nn.Linear(bases * width, width, bias=False)

    def forward(self, around: Neighbourhood) -> Tensor:
        edges = around.edges
        counts = edges.owners.bincount(minlength=len(around.own)).index_select(0, edges.owners)
        weights = _rows(self.mixes.weight, edges.relations) / counts[:, None]
        return torch.relu(self.loop(around.own) + self.bases(around.sums(around.others, edges.ends, weights)))


class TripleAttention(nn.Module):
    """Each head weighs an entity's triples by leaky_relu(a·[hᵢ, gᵣ, hⱼ]), and sums their W·[hᵢ, gᵣ, hⱼ].

    With `interaction`, the heads' scores are mixed by a learned matrix into as many hybrid attentions.
    One head ranks neighbours alike for every entity. A hybrid can look for the neighbour that fits.
    """

    def __init__(self, width: int, heads: int, *, interaction: bool) -> None:
        super().__init__()
        self.by_own, self.by_relation, self.by_end = (nn.Linear(width, heads) for _ in range(3))
        self.mix = nn.Parameter(torch.eye(heads)) if interaction else None
        self.relate = nn.Linear(width, width, bias=False)
        self.loop = identity(width)
        self.join = nn.Linear(heads * width, width, bias=False)

    def attention(self, around: Neighbourhood) -> Tensor:
        """A row for each edge, and a column for each head."""
        own, edges, others, relations = around
        logits = nn.functional.leaky_relu(
            _rows(self.by_own(own), edges.owners)
            + _rows(self.by_relation(relations), edges.relations)
            + _rows(self.by_end(others), edges.ends),
            LEAK,
        )
        return segments.softmax(logits if self.mix is None else logits @ self.mix, edges.owners, len(own))

    def forward(self, around: Neighbourhood) -> Tensor:
        weights, edges = self.attention(around), around.edges
        ends = around.sums(around.others, edges.ends, weights)
        relations = around.sums(self.relate(around.relations), edges.relations, weights)
        return nn.functional.elu(self.loop(around.own) + self.join(ends + relations))


def _rows(narrow: Tensor, places: Tensor) -> Tensor:
    """`narrow[places]`, whose gradient is much quicker this way when rows are short."""
    return narrow.gather(0, places[:, None].expand(-1, narrow.shape[1]))
