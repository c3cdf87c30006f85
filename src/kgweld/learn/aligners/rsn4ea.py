"""RSN4EA (Guo et al. 2019)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kgweld.alignment.methods.method import Need, Task
from kgweld.alignment.methods.similarity import Similarity
from kgweld.errors import check, check_positive
from kgweld.learn.aligners.embedder import Predicting, Space
from kgweld.learn.aligners.joint import Joint, join
from kgweld.learn.aligners.losses import SideNegatives
from kgweld.learn.layers.lookups import holds
from kgweld.learn.layers.neighbours import pair_codes
from kgweld.learn.layers.walks import Walks
from kgweld.learn.training.tables import EntityTable, RelationTable

# A hop chooses by the biases among so many edges drawn evenly, and not among all of a hub's.
CHOICES = 6
RELATION_RIVALS, RELATION_WEIGHT = 1024, 0.1


@dataclass(frozen=True)
class RSN4EA(Predicting):
    """An LSTM reads walks over both graphs, joined at the seeds, and predicts each next element.

    After a relation its state h becomes S₁·h + S₂·e, so that the entity e before it skips to its object.

    hops: of a walk. The paper takes 7.
    states: the width of the LSTM.
    depth: the weight of a hop that leads two edges away from the entity before, against 1 − depth.
    crossing: the weight of one that leads into the other graph, against 1 − crossing.
    skipping: without it the network is a plain LSTM.

    Ours: walks are drawn anew for each batch, and relations that link the same seeds share a vector.
    """

    dimensions: int = 64
    epochs: int = 10
    batch: int = 1024
    network_rate: float = 0.001
    hops: int = 3
    states: int = 32
    depth: float = 0.9
    crossing: float = 0.9
    skipping: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self, "hops", "states")
        for name in ("depth", "crossing"):
            check(self, name, 0 < getattr(self, name) < 1, "between 0 and 1")

    def needs(self) -> list[Need]:
        return [Need.SEEDS, Need.EDGES]

    def embed(self, task: Task) -> Similarity:
        return self.learned(_Skipping(join(task), self), task)


class BiasedWalks(Walks):
    sides: Tensor

    def __init__(self, joint: Joint, method: RSN4EA) -> None:
        super().__init__(joint.dataset(0, 1))
        self.method = method
        self.register_buffer("sides", torch.tensor(joint.sides), persistent=False)

    def starting_with(self, triples: Tensor) -> tuple[Tensor, Tensor]:
        """The entities of each walk, and the relations between them."""
        entities, relations = [triples[:, 0], triples[:, 2]], [triples[:, 1]]
        for _ in range(self.method.hops - 1):
            edges = self._hop(entities[-2][:, None], entities[-1][:, None])
            entities.append(self.ends[edges])
            relations.append(self.relations[edges])
        return torch.stack(entities, 1), torch.stack(relations, 1)

    def _hop(self, before: Tensor, here: Tensor) -> Tensor:
        draws = torch.randint(1 << 31, (len(here), CHOICES), device=here.device)
        edges = self.starts[here] + draws % (self.starts[here + 1] - self.starts[here])
        ends = self.ends[edges]
        is_deep = ~holds(self.pairs, pair_codes(before, ends)) & (ends != before)
        crosses = self.sides[ends] != self.sides[before]
        depth, crossing = self.method.depth, self.method.crossing
        weights = torch.where(is_deep, depth, 1 - depth) * torch.where(crosses, crossing, 1 - crossing)
        return edges.gather(1, torch.multinomial(weights, 1)).squeeze(1)


class _Skipping(Space):
    def __init__(self, joint: Joint, method: RSN4EA) -> None:
        super().__init__()
        data, width = joint.dataset(0, 1), method.dimensions
        self.joint, self.method, self.examples = joint, method, data.examples
        self.walks, self.negatives = BiasedWalks(joint, method), SideNegatives(joint, method)
        self.entities, self.relations = EntityTable(data, width), RelationTable(data, width)
        self.lstm = nn.LSTM(width, method.states, batch_first=True)
        self.next_relation = RelationTable(data, method.states)
        self.from_state = nn.Linear(method.states, width, bias=False)
        self.from_subject = nn.Parameter(torch.eye(width))

    def loss(self, batch: Tensor) -> Tensor:
        entities, relations = self.walks.starting_with(batch)
        subjects, objects = self.entities(entities[:, :-1]), entities[:, 1:].flatten()
        states = self.lstm(torch.stack([subjects, self.relations(relations)], 2).flatten(1, 2))[0]
        queries = self.from_state(states[:, 1::2])
        if self.method.skipping:
            queries = queries + subjects @ self.from_subject
        return (
            self.negatives.loss(queries.flatten(0, 1), objects, self.entities)
            + RELATION_WEIGHT * self._relation_loss(states[:, ::2].flatten(0, 1), relations.flatten())
            + self.method.penalty * subjects.square().sum(2).mean()
        )

    def _relation_loss(self, states: Tensor, relations: Tensor) -> Tensor:
        """The rivals are the other relations of the batch's first few hops."""
        rivals, answers = relations[:RELATION_RIVALS].unique(return_inverse=True)
        return nn.functional.cross_entropy(states[:RELATION_RIVALS] @ self.next_relation(rivals).T, answers)

    def vectors(self) -> list[Tensor]:
        return self.joint.split(self.entities.weight)
