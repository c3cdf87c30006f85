"""JAPE (Sun, Hu and Li 2017)."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from kgweld.alignment.methods.method import Need, Task
from kgweld.alignment.methods.similarity import Similarity, Vectors
from kgweld.learn.aligners.attributes import attributes_held
from kgweld.learn.aligners.embedder import Predicting, Space
from kgweld.learn.aligners.joint import Joint, join
from kgweld.learn.aligners.losses import pairing_loss
from kgweld.learn.aligners.products import Product
from kgweld.learn.aligners.translations import Translations
from kgweld.learn.training.tables import Table
from kgweld.sparse.arrays import Sparse

ATTRIBUTE_DIMENSIONS, ATTRIBUTE_BATCH, ATTRIBUTE_EXAMPLES = 32, 256, 200_000
DRAWS_A_PAIR = 20


@dataclass(frozen=True)
class JAPE(Predicting):
    """O = O_SE + δ·O_S: TransE with seeds shared, and a pull toward the entities with like attributes.

    Attributes are embedded by skip-gram: one predicts the others of its entity, and those of that entity's
    partner. An entity's attributes sum to a row of A, whose similarities S give O_S = ‖E − S·E‖².

    attributes: δ. With 0, only structure is learned.

    Ours: the paper cuts all cosines at a threshold. Here S = A·(AᵀA)⁻¹·Aᵀ, so that S·E is the best A·W, and
    W is learned without any matrix of pairs. Attributes are not weighted by the type of their range.
    """

    attributes: float = 0.2

    def needs(self) -> list[Need]:
        return [Need.SEEDS, Need.EDGES]

    def embed(self, task: Task) -> Similarity:
        held, joint = attributes_held(task) if self.attributes else None, join(task)
        if not held:
            return self.learned(Translations(joint, self), task)
        grams = replace(self, dimensions=ATTRIBUTE_DIMENSIONS, batch=ATTRIBUTE_BATCH, epochs=2, hubness=0)
        sums = grams.learned(_SkipGram(task, held, self.seed), task)
        return self.learned(_Drawn(joint, self, sums), task)


class _SkipGram(Space):
    def __init__(self, task: Task, held: list[Sparse], seed: int) -> None:
        super().__init__()
        self.sums = nn.ModuleList(map(Product, held))
        self.table = Table(held[0].shape[1], ATTRIBUTE_DIMENSIONS)
        within = sum(own.T @ own for own in held)
        across = held[0][task.known.left].T @ held[1][task.known.right]
        # The few seeds count as much as all entities do, or each graph's attributes would keep to themselves.
        counts = sparse.coo_matrix(across + across.T + within * ((1 + 2 * across.sum()) / within.sum()))
        chances, size = counts.data.astype(float) ** 0.75, min(ATTRIBUTE_EXAMPLES, DRAWS_A_PAIR * counts.nnz)
        drawn = np.random.default_rng(seed).choice(counts.nnz, size, p=chances / chances.sum())
        self.examples = np.column_stack([counts.row, counts.col])[drawn].astype(np.int64)

    def loss(self, batch: Tensor) -> Tensor:
        own, other = self.table(batch.T)
        return pairing_loss(own @ other.T)

    def vectors(self) -> list[Tensor]:
        return [sums(self.table.weight) for sums in self.sums]


class _Drawn(Translations):
    profiles: Tensor

    def __init__(self, joint: Joint, method: JAPE, sums: Vectors) -> None:
        super().__init__(joint, method)
        profiles = torch.zeros(joint.entity_count, ATTRIBUTE_DIMENSIONS)
        for rows, own in zip(joint.rows, (sums.left, sums.right), strict=True):
            profiles[rows] += nn.functional.normalize(torch.tensor(own))
        self.weight, self.map = method.attributes, Table(ATTRIBUTE_DIMENSIONS, method.dimensions)
        self.register_buffer("profiles", nn.functional.normalize(profiles), persistent=False)

    def loss(self, batch: Tensor) -> Tensor:
        anchors = batch[:, 0].unique()
        anchors = anchors[self.profiles[anchors].any(1)]
        gaps = self.entities(anchors) - self.profiles[anchors] @ self.map.weight
        return super().loss(batch) + self.weight * gaps.square().sum() / len(batch)
