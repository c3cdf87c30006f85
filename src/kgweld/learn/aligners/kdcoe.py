"""KDCoE (Chen et al. 2018)."""

from dataclasses import dataclass

import torch
from torch import Tensor

from kgweld.alignment.methods.method import Need, Task
from kgweld.alignment.methods.similarity import Similarity
from kgweld.errors import check, check_choice
from kgweld.learn.aligners.descriptions import Descriptions
from kgweld.learn.aligners.embedder import Space, mixed
from kgweld.learn.aligners.iterating import Iterating
from kgweld.learn.aligners.joint import join
from kgweld.learn.aligners.losses import cosine_loss
from kgweld.learn.aligners.translations import Tied

TRAININGS = "co-training", "joint"
# Joint training reads so many pairs of descriptions in a step, and one for so many triples besides.
JOINT_PAIRS, TRIPLES_FOR_ONE = 16, 16


@dataclass(frozen=True)
class KDCoE(Iterating):
    """MTransE with a linear map of entities, and an encoder of their descriptions.

    training: by `co-training`, the two take turns to propose pairs to each other. In `joint` training they
        lower one loss, which also draws each entity's vector to that of its description.
    text: the share of the descriptions in a pair's similarity. With 0 they are not read at all.
    tie: the weight of the alignment loss.

    Ours: the paper decides by structure alone in the end, which loses entities with few triples.
    """

    epochs: int = 8
    training: str = "co-training"
    text: float = 0.7
    tie: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "training", TRAININGS)
        check(self, "text", self.text <= 1, "at most 1")

    def needs(self) -> list[Need]:
        return [Need.SEEDS, Need.EDGES, *([Need.DESCRIPTIONS] if self.text else [])]

    def embed(self, task: Task) -> Similarity:
        structure = Tied(join(task, entities=False, relations=False), self, "linear", self.tie)
        if not self.text:
            return self.iterated(task, structure)[0]
        both = _Both(structure, Descriptions(task, self.dimensions), self.text)
        if self.training == "joint":
            structure.teach(task.known)
            both.descriptions.teach(task.known)
            return self.learned(both, task)
        self.iterated(task, both.descriptions, structure)
        return self.similarity(both)


class _Both(Space):
    """Its vectors give the mixed similarity, and its loss is that of joint training."""

    def __init__(self, structure: Tied, descriptions: Descriptions, text: float) -> None:
        super().__init__()
        self.structure, self.descriptions, self.text = structure, descriptions, text
        self.examples = structure.examples

    def loss(self, batch: Tensor) -> Tensor:
        loss, pairs = self.structure.loss(batch), self.descriptions.examples
        if len(pairs):
            drawn = pairs[torch.randperm(len(pairs))[:JOINT_PAIRS].numpy()]
            loss = loss + self.descriptions.loss(batch.new_tensor(drawn))
        nodes = batch[self.descriptions.words[batch[:, 0], 0] > 0, 0][: 1 + len(batch) // TRIPLES_FOR_ONE]
        if len(nodes):
            loss = loss + cosine_loss(self.structure.entities(nodes), self.descriptions(nodes))
        return loss

    def vectors(self) -> list[Tensor]:
        return mixed(self.structure.vectors(), self.descriptions.vectors(), self.text)
