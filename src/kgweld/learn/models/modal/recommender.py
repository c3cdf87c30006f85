"""Recommendation: one relation is feedback, from a user to an item, and the others say what things are."""

import logging
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgweld.learn.dataset import Dataset, Triples
from kgweld.learn.job import Job
from kgweld.learn.models.dot_product import DotProduct
from kgweld.learn.models.modal import feedback
from kgweld.learn.models.modal.base import contrast, squares, with_unlinked
from kgweld.learn.training.negatives import Rivals
from kgweld.learn.training.network import Network
from kgweld.learn.training.sizing import sized
from kgweld.learn.training.stages import Descent, Stage
from kgweld.learn.training.tables import EntityTable

# An entity is a rival if it is an item with this chance.
LIKELY = 0.5
ROUNDS = 4
KNOWLEDGE_PENALTY, KNOWLEDGE_NEGATIVES = 0.02, 64
# The items that estimate a user's log partition, and the entities that are encoded at once, outside training.
MOST_SUMMED, CHUNK = 4096, 1024

_log = logging.getLogger("kgweld")


@dataclass(frozen=True)
class RecommenderSettings(Descent):
    """feedback: the relation from users to items. knowledge_weight: of the loss of all other relations.
    offset_penalty: holds an item's vector to what is known of the item.
    popularity: an item's bias is this times the log of 1 + its number of users.
    """

    feedback: str = ""
    knowledge_weight: float = 0.4
    offset_penalty: float = 0.5
    popularity: float = 0.25


def for_knowledge(settings: RecommenderSettings) -> RecommenderSettings:
    """Those of the model of the other relations."""
    return replace(settings, penalty=KNOWLEDGE_PENALTY, negatives=KNOWLEDGE_NEGATIVES)


class _Ranked(NamedTuple):
    users: Tensor
    items: Tensor
    user_biases: Tensor


class Recommender(Network):
    """P(item | user) is a softmax of their product, against items drawn evenly.

    The users of an item are ranked by Bayes' rule. `knowledge` learns and answers the other relations.
    """

    dataset = staticmethod(with_unlinked)
    usual: ClassVar[RecommenderSettings]
    knowledge: DotProduct
    pool: Tensor
    item_biases: Tensor
    activity: Tensor

    def __init__(self, data: Dataset, settings: RecommenderSettings, job: Job) -> None:
        super().__init__(data, settings, job)
        self.feedback = feedback.named(data, settings.feedback or feedback.likeliest(data, data.train))
        self.offsets = EntityTable(data, settings.dimensions, scale=0.01)
        chances = torch.tensor(feedback.item_chances(data, self.feedback)).float()
        chosen, chose = (
            torch.tensor(np.bincount(self._feedback()[:, end], minlength=data.entity_count)).float()
            for end in (2, 0)
        )
        biases = chances.log() + settings.popularity * chosen.log1p()
        self.register_buffer("pool", (chances >= LIKELY).nonzero()[:, 0], persistent=False)
        self.register_buffer("item_biases", biases, persistent=False)
        self.register_buffer("activity", chose + feedback.LEAST_CHANCE, persistent=False)
        self._ranked: _Ranked | None = None

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> RecommenderSettings:
        settings = sized(replace(cls.usual, feedback=feedback.likeliest(data, data.train)), data)
        # A step encodes all its rivals, however small its batch.
        batch = max(settings.batch, settings.negatives)
        return replace(settings, batch=batch, every=settings.epochs / ROUNDS)

    @abstractmethod
    def users(self, entities: Tensor) -> Tensor:
        """The vectors of entities as users, after all that they did."""

    @abstractmethod
    def items(self, entities: Tensor) -> Tensor:
        """The vectors of entities as items."""

    @abstractmethod
    def choices(self, batch: Tensor, rivals: Tensor) -> tuple[Tensor, Tensor, Tensor | float]:
        """For rows of `events`: the vectors of users, those of the items and then the rivals, and a loss."""

    def events(self) -> Triples:
        """The feedback to learn from."""
        return self._feedback()

    def _feedback(self) -> Triples:
        facts: Triples = self.data.train[self.data.train[:, 1] == self.feedback]
        return facts

    def stages(self) -> Iterator[Stage]:
        events, examples = self.events(), self.data.examples
        if len(np.unique(events[:, 0])) == len(events):
            _log.warning(
                'Nothing has two items by "%s", so there are no tastes to learn. '
                "Give a table of users and items as the data, and what describes the items with --side.",
                self.data.relations[self.feedback],
            )
        is_other = examples[:, 1] % self.data.relation_count != self.feedback
        others = examples[is_other & (self.settings.knowledge_weight > 0)]
        rows = np.concatenate([events, np.pad(others, [(0, 0), (0, events.shape[1] - others.shape[1])])])
        return (replace(stage, examples=rows) for stage in super().stages())

    def loss(self, batch: Tensor) -> Tensor:
        is_event = batch[:, 1] == self.feedback
        events, others = batch[is_event], batch[~is_event, :3]
        losses = [self._preference(events)] if len(events) else []
        if len(others):
            losses.append(self.settings.knowledge_weight * self.knowledge.loss(others))
        return torch.stack(losses).sum()

    def _preference(self, batch: Tensor) -> Tensor:
        rivals = self._rivals(self.settings.negatives or len(self.pool))
        users, items, further = self.choices(batch, rivals.entities)
        chosen, others = items.tensor_split([len(batch)])
        penalty = self.settings.penalty * squares(users, chosen, others)
        offsets = self.offsets(torch.cat([batch[:, 2], rivals.entities]).unique())
        penalty = penalty + self.settings.offset_penalty * squares(offsets)
        biases = self.item_biases[batch[:, 2]]
        return contrast(users, chosen, others, rivals, batch, biases) + penalty + further

    def _rivals(self, count: int) -> Rivals:
        drawn = self.pool[torch.randperm(len(self.pool), device=self.pool.device)[:count]].sort().values
        return Rivals(drawn, self.item_biases[drawn] + np.log(len(self.pool) / len(drawn)))

    def forward(self, anchors: Tensor, relations: Tensor) -> Tensor:
        users, items, user_biases = self._ranked = self._ranked or self._encoded()
        asks_item, asks_user = (relations == self.feedback + own for own in (0, self.data.relation_count))
        scores, is_other = users.new_empty(len(anchors), len(users)), ~(asks_item | asks_user)
        scores[asks_item] = users[anchors[asks_item]] @ items.T + self.item_biases
        scores[asks_user] = items[anchors[asks_user]] @ users.T + user_biases
        if is_other.any():
            scores[is_other] = self.knowledge(anchors[is_other], relations[is_other])
        return scores

    def _encoded(self) -> _Ranked:
        parts = torch.arange(self.data.entity_count, device=self.pool.device).split(CHUNK)
        users, items = [self.users(own) for own in parts], torch.cat([self.items(own) for own in parts])
        some = self.pool[:: 1 + len(self.pool) // MOST_SUMMED]
        biases, vectors = self.item_biases[some], items[some].T
        partitions = torch.cat([torch.addmm(biases, own, vectors).logsumexp(1) for own in users])
        return _Ranked(torch.cat(users), items, self.activity.log() - partitions)

    def vectors(self) -> Tensor:
        users, items, _ = self._encoded()
        return torch.where(self.activity[:, None] >= 1, users, items)

    def train(self, mode: bool = True) -> "Recommender":
        self._ranked = None
        return super().train(mode)
