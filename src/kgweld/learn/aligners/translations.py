"""A translation model for each side, and the ways to tie their two spaces together."""

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.learn.aligners.embedder import Predicting, Space, Taught
from kgweld.learn.aligners.joint import Joint
from kgweld.learn.aligners.losses import pull_loss
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.transe import TransE
from kgweld.learn.training.stages import Descent
from kgweld.learn.training.tables import EntityTable, RelationTable
from kgweld.sparse.arrays import Floats, Pairs


class Pulled(TransE):
    """See `Predicting.pull`."""

    pull = 0.0

    def regulariser(self, anchors: Tensor, relations: Tensor, answers: Tensor) -> Tensor:
        distance = pull_loss(self.query(anchors, relations), answers)
        return super().regulariser(anchors, relations, answers) + self.pull * distance


class Translations(Space):
    """h + r ≈ t on each side, with one table of entities and one of relations for both.

    An example is a directed triple and its side. Its rivals are of that side alone: the answer's twin on the
    other side is no wrong answer. The papers' margin against one rival is a softmax against many here.
    """

    def __init__(self, joint: Joint, method: Predicting) -> None:
        super().__init__()
        self.joint, self.models = joint, nn.ModuleList()
        both, width = joint.dataset(0, 1), method.dimensions
        self.entities, self.relations = EntityTable(both, width), RelationTable(both, width)
        examples = [np.zeros((0, 4), np.int64)]
        for data in filter(lambda data: len(data.train), map(joint.dataset, range(2))):
            examples.append(np.insert(data.examples, 3, len(self.models), axis=1))
            model = self.model(data, method.descent, method.job)
            model.entities, model.relations, model.pull = self.entities, self.relations, method.pull
            self.models.append(model)
        self.examples = np.concatenate(examples)

    def model(self, data: Dataset, settings: Descent, job: Job) -> Pulled:
        return Pulled(data, settings, job)

    def loss(self, batch: Tensor) -> Tensor:
        losses = []
        for side, model in enumerate(self.models):
            assert isinstance(model, Pulled)
            if len(triples := batch[batch[:, 3] == side, :3]):
                losses.append(len(triples) * model.loss(self.shown(triples)))
        return torch.stack(losses).sum() / len(batch)

    def shown(self, triples: Tensor) -> Tensor:
        """What a side's model gets to see of its triples."""
        return triples

    def vectors(self) -> list[Tensor]:
        return self.joint.split(self.entities.weight)


class Partners(nn.Module):
    """For each row of a table: its partner's row, and how much that pair counts, which is 0 without one."""

    rows: Tensor
    weights: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("rows", torch.arange(size), persistent=False)
        self.register_buffer("weights", torch.zeros(size), persistent=False)

    def add(self, pairs: Pairs, weights: Floats | float = 1.0) -> None:
        for own, other in (pairs.left, pairs.right), (pairs.right, pairs.left):
            self.rows[own] = torch.tensor(other).to(self.rows)
            self.weights[own] = torch.tensor(weights).to(self.weights)


class Tie(nn.Module):
    """‖f(x) − x′‖² for partners, where f(x) is x (`axis`), x + v (`translation`) or M·x (`linear`)."""

    def __init__(self, kind: str, size: int, width: int) -> None:
        super().__init__()
        self.partners = Partners(size)
        self.shift = nn.Parameter(torch.zeros(width)) if kind == "translation" else None
        self.matrix = nn.Parameter(torch.eye(width)) if kind == "linear" else None

    def forward(self, vectors: Tensor) -> Tensor:
        vectors = vectors if self.matrix is None else vectors @ self.matrix
        return vectors if self.shift is None else vectors + self.shift

    def loss(self, table: nn.Module, rows: Tensor) -> Tensor:
        """The mean over `rows`, so that a pair counts once for each triple that it is in."""
        tied, counts = rows[self.partners.weights[rows] > 0].unique(return_counts=True)
        others = self.partners.rows[tied]
        # The left side has the lower numbers.
        left, right = table(torch.stack([tied.minimum(others), tied.maximum(others)]))
        return (self(left) - right).square().sum(1) @ (counts * self.partners.weights[tied]) / len(rows)


class Tied(Translations, Taught):
    """The translation loss, plus `weight` times the ties between entities and, if so asked, relations."""

    def __init__(
        self, joint: Joint, method: Predicting, kind: str, weight: float, relations: bool = False
    ) -> None:
        super().__init__(joint, method)
        self.weight, self.tie = weight, Tie(kind, joint.entity_count, method.dimensions)
        self.relation_tie = Tie(kind, 2 * joint.relation_count, method.dimensions) if relations else None
        if self.relation_tie:
            self.relation_tie.partners.add(joint.same_relations)

    def teach(self, pairs: Pairs, weights: Floats | float = 1.0) -> None:
        self.tie.partners.add(self.joint.numbered(pairs), weights)

    def loss(self, batch: Tensor) -> Tensor:
        if not self.weight:
            return super().loss(batch)
        ties = self.tie.loss(self.entities, batch[:, 0])
        if self.relation_tie:
            ties = ties + self.relation_tie.loss(self.relations, batch[:, 1])
        return super().loss(batch) + self.weight * ties

    def vectors(self) -> list[Tensor]:
        left, right = super().vectors()
        return [self.tie(left), right]
