"""TransR (Lin et al. 2015)."""

from dataclasses import replace

import torch
from torch import Tensor

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.pairwise import Contest, Pairwise
from kgweld.learn.training.sizing import budgeted, sized
from kgweld.learn.training.stages import Descent
from kgweld.learn.training.tables import RelationTable

# A batch's rows of one relation are multiplied in blocks of this many, which share a copy of its matrix.
BLOCK = 16
# The projected candidates that are held at once, in numbers.
MOST_PROJECTED = 1 << 22


class TransR(Pairwise):
    """score = −‖Mᵣ·h + r − Mᵣ·t‖², with a square matrix for each relation and each inverse.

    Ours: Mᵣ is the identity plus a learned part, so training starts as TransE and needs no earlier run of it.
    """

    def __init__(self, data: Dataset, settings: Descent, job: Job) -> None:
        super().__init__(data, settings, job)
        self.spaces = RelationTable(data, settings.dimensions**2)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Descent:
        settings = Descent(dimensions=48, epochs=30, batch=1024, negatives=256, rate=0.3, penalty=0.03)
        return sized(replace(settings, groups=budgeted(settings, data, Job()).groups), data)

    def matrices(self, relations: Tensor) -> Tensor:
        width = self.settings.dimensions
        learned: Tensor = self.spaces(relations).view(-1, width, width)
        return torch.eye(width, device=learned.device) + learned / width**0.5

    def contest(self, anchors: Tensor, relations: Tensor, answers: Tensor, others: Tensor) -> Contest:
        distinct, places = relations.unique(return_inverse=True)
        matrices, blocks = self.matrices(distinct), _Blocks(places)
        own = matrices.index_select(0, blocks.owners)
        heads, tails = (blocks.times(vectors, own) for vectors in (anchors, answers))
        queries = self.query(heads, relations)
        lengths = (others @ matrices).square().sum(2).index_select(0, places)
        drawn = torch.addmm(lengths, blocks.times(queries, own.mT), others.T, beta=-0.5)
        return Contest(drawn, self.paired(queries, heads), self.paired(queries, tails))

    def forward(self, anchors: Tensor, relations: Tensor) -> Tensor:
        entities = self.entities.weight
        parts = entities.split(max(1, MOST_PROJECTED // entities.shape[1]))
        scores = entities.new_empty(len(anchors), len(entities))
        for relation in relations.unique():
            rows, matrix = relations == relation, self.matrices(relation[None])[0]
            queries = self.query(entities[anchors[rows]] @ matrix, relations[rows])
            lengths = torch.cat([(part @ matrix).square().sum(1) for part in parts])
            scores[rows] = torch.addmm(lengths, queries @ matrix.T, entities.T, beta=-0.5)
        return scores


class _Blocks:
    """Rows sorted by their owner, and padded so that each block has one owner."""

    def __init__(self, owners: Tensor) -> None:
        counts, (ordered, order) = owners.bincount(), owners.sort(stable=True)
        padding = -counts % BLOCK
        self.owners = torch.repeat_interleave((counts + padding) // BLOCK)
        slots = torch.arange(len(owners), device=owners.device) + (padding.cumsum(0) - padding)[ordered]
        self._slots = torch.empty_like(slots).scatter_(0, order, slots)

    def times(self, rows: Tensor, matrices: Tensor) -> Tensor:
        """Each row times the matrix of its block."""
        padded = rows.new_zeros(len(self.owners) * BLOCK, rows.shape[1]).index_copy(0, self._slots, rows)
        return (padded.unflatten(0, (-1, BLOCK)) @ matrices).flatten(0, 1).index_select(0, self._slots)
