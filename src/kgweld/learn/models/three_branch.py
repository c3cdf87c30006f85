"""The three-branch network of the thesis "Distributed Representation of Knowledge Graphs"."""

from dataclasses import dataclass

from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.layers.dense import Block
from kgweld.learn.models.dense import Dense, DenseSettings
from kgweld.learn.training.sizing import budgeted


@dataclass(frozen=True)
class Settings(DenseSettings):
    """links: without them, no branch knows of another until their outputs meet."""

    links: bool = True


class ThreeBranch(Dense):
    """A dense branch each for head, relation and tail, with learned links between the branches.

    The thesis gives this outline, and the rest is ours. Links gate the head by the relation, the relation by
    the head, and the tail by the relation. The score sums the products of the three outputs in pairs, of
    which head with relation is the same for every tail, and is left out.
    """

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width = settings.dimensions
        self.head, self.relation, self.tail = (Block(width, 0) for _ in range(3))
        self.to_head, self.to_relation, self.to_tail = (nn.Linear(width, width) for _ in range(3))
        self.head_output = Block(width, settings.dropout)
        self.dropout = nn.Dropout(settings.dropout)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return budgeted(Settings(), data, job)

    def query(self, anchors: Tensor, relations: Tensor) -> Tensor:
        head, relation = self.head(self.dropout(anchors)), self.relation(self.relations(relations))
        outputs: Tensor = self.head_output(head * self._gate(self.to_head, relation))
        outputs = outputs + relation * self._gate(self.to_relation, head)
        # The tail's gate goes to the other side of the product, where one serves all tails.
        return self.dropout(outputs) * self._gate(self.to_tail, relation)

    def _gate(self, link: nn.Module, source: Tensor) -> Tensor | float:
        return 1 + link(source) if self.settings.links else 1.0

    def candidate(self, entities: Tensor) -> tuple[Tensor, Tensor | None]:
        return self.tail(entities), None
