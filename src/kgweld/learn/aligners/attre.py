"""AttrE (Trisedya, Qi and Zhang 2019)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.alignment.methods.method import Need, Task
from kgweld.alignment.methods.similarity import Similarity
from kgweld.errors import check_choice
from kgweld.learn.aligners.characters import COMPOSITIONS, composition
from kgweld.learn.aligners.embedder import Predicting, Space, mixed
from kgweld.learn.aligners.joint import attribute_triples, join
from kgweld.learn.aligners.losses import cosine_loss, pairing_loss, pull_loss
from kgweld.learn.aligners.translations import Translations
from kgweld.learn.training.tables import EntityTable, Table

VALUE_LENGTH = 3.0
SPELLED_SHARE = 0.7


@dataclass(frozen=True)
class AttrE(Predicting):
    """L = L_SE + L_CE + L_SIM, after predicates with like names are made one. It needs no seeds.

    L_SE is TransE, with a triple weighted by count(r) / |T|. L_CE asks h + a ≈ f(value) of a second vector
    for each entity. L_SIM is 1 − cos of the two, which brings the structures of both graphs into one space.

    composition: f, over characters: `sum`, `lstm` or `ngram`; or `none`, for a vector for each whole value.
    structure: the weight of L_SE.

    Ours: an n-gram has a vector of its own, where the paper sums those of its characters and so can hardly
    tell anagrams apart. Triples are drawn by their weight. Seeds, if there are any, share their vectors.
    Entities are compared by both of their vectors.
    """

    dimensions: int = 256
    epochs: int = 12
    batch: int = 512
    rate: float = 0.2
    composition: str = "ngram"
    structure: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "composition", COMPOSITIONS)

    def needs(self) -> list[Need]:
        return [Need.LITERALS]

    def embed(self, task: Task) -> Similarity:
        return self.learned(_Spelled(task, self), task)


class _Spelled(Space):
    triples: Tensor
    bounds: Tensor

    def __init__(self, task: Task, method: AttrE) -> None:
        super().__init__()
        self.joint, self.weight, width = join(task, by_name=True), method.structure, method.dimensions
        self.pull = method.pull
        data, content = self.joint.dataset(0, 1), task.left.content
        sides = attribute_triples(task, self.joint, [side.texts for side in (task.left, task.right)])
        # Like entities of the two sides must not be each other's rivals.
        self.examples, self.groups = np.concatenate(sides), np.repeat([0, 1], list(map(len, sides)))
        self.values = composition(method.composition, content.tokens, width)
        self.spelled, self.attributes = EntityTable(data, width, scale=0), Table(len(content.names), width)
        self.structure = Translations(self.joint, method) if len(data.train) and self.weight else None
        if self.structure:
            relations = self.structure.examples[:, 1]
            weights = np.bincount(relations)[relations]
            self.register_buffer("triples", torch.tensor(self.structure.examples), persistent=False)
            self.register_buffer("bounds", torch.tensor(weights.cumsum()), persistent=False)

    def loss(self, batch: Tensor) -> Tensor:
        entities, attributes, texts = batch.unbind(1)
        spelled, (distinct, places) = self.spelled(entities), texts.unique(return_inverse=True)
        values = VALUE_LENGTH * nn.functional.normalize(self.values(distinct)).index_select(0, places)
        queries = spelled + self.attributes(attributes)
        scores = torch.addmm(-queries.square().sum(1, keepdim=True) / 2, queries, values.T)
        loss = pairing_loss(scores, entities, texts) + self.pull * pull_loss(queries, values)
        if not self.structure:
            return loss
        points = torch.randint(int(self.bounds[-1]), (len(batch),), device=batch.device)
        triples = self.triples[torch.searchsorted(self.bounds, points, right=True)]
        similarity = cosine_loss(self.structure.entities(entities), spelled.detach())
        return loss + similarity + self.weight * self.structure.loss(triples)

    def vectors(self) -> list[Tensor]:
        spelled = self.joint.split(self.spelled.weight)
        return mixed(self.structure.vectors(), spelled, SPELLED_SHARE) if self.structure else spelled
