"""Embedding by head and tail contexts, over the relations that serve the alignment."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from kgweld.alignment.evidence.relations import relate
from kgweld.alignment.methods.method import Need, Task
from kgweld.alignment.methods.similarity import Similarity
from kgweld.alignment.records.sides import Side
from kgweld.learn.aligners.embedder import Predicting, Space
from kgweld.learn.aligners.joint import Joint, join
from kgweld.learn.aligners.losses import SideNegatives
from kgweld.learn.training.tables import EntityTable
from kgweld.sparse.arrays import Floats


@dataclass(frozen=True)
class RelationContext(Predicting):
    """Each entity has a vector, a context vector as a head and one as a tail. Seeds share all three.

    A head's vector predicts its tail's context, and a tail's its head's, over the chosen relations only.

    least_echo: a relation is chosen if the other graph repeats its edges between seeds at least so often,
        as a share of how often it repeats those of all relations. With 0, all are chosen.

    Ours: that rule of choice. Entities are compared by all three vectors.
    """

    dimensions: int = 64
    penalty: float = 0.1
    pull: float = 0.1
    least_echo: float = 0.25

    def needs(self) -> list[Need]:
        return [Need.SEEDS, Need.EDGES]

    def embed(self, task: Task) -> Similarity:
        left, right = map(
            self._chosen, (task.left, task.right), relate(task.left, task.right, task.known).carried
        )
        return self.learned(_Contexts(join(replace(task, left=left, right=right)), self), task)

    def _chosen(self, side: Side, echoes: Floats) -> Side:
        own = echoes[side.edges["relation"].to_numpy()]
        return replace(side, edges=side.edges.filter(own >= min(self.least_echo * own.mean(), own.max())))


class _Contexts(Space):
    def __init__(self, joint: Joint, method: Predicting) -> None:
        super().__init__()
        data, width = joint.dataset(0, 1), method.dimensions
        self.joint, self.penalty, self.examples = joint, method.penalty, data.examples
        self.entities, self.as_tail, self.as_head = (EntityTable(data, width) for _ in range(3))
        self.negatives = SideNegatives(joint, method)

    def loss(self, batch: Tensor) -> Tensor:
        is_forward = batch[:, 1] < self.joint.relation_count
        return (
            self._loss(batch[is_forward], self.as_tail) + self._loss(batch[~is_forward], self.as_head)
        ) / len(batch)

    def _loss(self, triples: Tensor, contexts: EntityTable) -> Tensor:
        queries = self.entities(triples[:, 0])
        loss = self.negatives.loss(queries, triples[:, 2], contexts)
        return len(triples) * loss + self.penalty * queries.square().sum()

    def vectors(self) -> list[Tensor]:
        tables = self.entities, self.as_tail, self.as_head
        return self.joint.split(torch.cat([table.weight for table in tables], 1))
