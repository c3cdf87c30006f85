"""JAPE (Sun, Hu and Li 2017)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from torch import Tensor, nn

from kgweld.alignment.methods.method import Need, Task
from kgweld.alignment.methods.similarity import Similarity
from kgweld.errors import check
from kgweld.learn.aligners.attributes import attributes_held
from kgweld.learn.aligners.embedder import Predicting, Space, mixed
from kgweld.learn.aligners.joint import join
from kgweld.learn.aligners.losses import pairing_loss
from kgweld.learn.aligners.products import Product
from kgweld.learn.aligners.translations import Translations
from kgweld.learn.training.tables import Table
from kgweld.sparse.arrays import Sparse

ATTRIBUTE_DIMENSIONS, ATTRIBUTE_BATCH, ATTRIBUTE_EPOCHS = 32, 256, 2
# Pairs of attributes are drawn so many times on average, up to a total.
DRAWS_A_PAIR, MOST_DRAWS = 20, 200_000


@dataclass(frozen=True)
class JAPE(Predicting):
    """TransE with the seeds shared, refined by an embedding of which attributes go together.

    Attributes are embedded by skip-gram: one predicts the others of its entity, and those of that entity's
    partner. An entity's attributes sum to a vector.

    attributes: the share of those vectors' cosine in a pair's similarity. With 0, only structure counts.

    Ours: the paper draws entities with like attributes together as it trains, which blurs what tells them
    apart; here the two similarities are mixed. Attributes are not weighted by the type of their range.
    """

    attributes: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "attributes", self.attributes < 1, "under 1")

    def needs(self) -> list[Need]:
        return [Need.SEEDS, Need.EDGES]

    def embed(self, task: Task) -> Similarity:
        if not (held := self.attributes and attributes_held(task)):
            return self.learned(Translations(join(task), self), task)
        grams = _SkipGram(task, held, self.seed)
        replace(self, batch=ATTRIBUTE_BATCH, epochs=ATTRIBUTE_EPOCHS).learned(grams, task)
        return self.learned(_Refined(task, self, [sums.detach() for sums in grams.vectors()]), task)


class _SkipGram(Space):
    def __init__(self, task: Task, held: list[Sparse], seed: int) -> None:
        super().__init__()
        self.sums = nn.ModuleList(map(Product, held))
        self.table = Table(held[0].shape[1], ATTRIBUTE_DIMENSIONS)
        within = held[0].T @ held[0] + held[1].T @ held[1]
        across = held[0][task.known.left].T @ held[1][task.known.right]
        # The few seeds count as much as all entities do, or each graph's attributes would keep to themselves.
        counts = sparse.coo_matrix(across + across.T + within * ((1 + 2 * across.sum()) / within.sum()))
        chances, size = counts.data.astype(float) ** 0.75, min(MOST_DRAWS, DRAWS_A_PAIR * counts.nnz)
        drawn = np.random.default_rng(seed).choice(counts.nnz, size, p=chances / chances.sum())
        self.examples = np.column_stack([counts.row, counts.col])[drawn].astype(np.int64)

    def loss(self, batch: Tensor) -> Tensor:
        own, other = self.table(batch.T)
        return pairing_loss(own @ other.T)

    def vectors(self) -> list[Tensor]:
        return [sums(self.table.weight) for sums in self.sums]


class _Refined(Translations):
    def __init__(self, task: Task, method: JAPE, sums: list[Tensor]) -> None:
        super().__init__(join(task), method)
        self.sums, self.share = sums, method.attributes

    def vectors(self) -> list[Tensor]:
        return mixed(super().vectors(), self.sums, self.share)
