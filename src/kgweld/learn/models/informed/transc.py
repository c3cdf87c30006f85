"""TransC (Lv et al. 2018)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset, Triples, numbers
from kgweld.learn.job import Job
from kgweld.learn.layers.lookups import holds
from kgweld.learn.models.informed.settings import Informed, frugal
from kgweld.learn.models.transe import TransE
from kgweld.learn.side.classes import entailed
from kgweld.learn.side.statements import SUBCLASSES, TYPES, Side
from kgweld.learn.training.negatives import EXCLUDED
from kgweld.learn.training.stages import Stage
from kgweld.learn.training.tables import EntityTable
from kgweld.sparse.arrays import Mask

# What a relation says.
LINKS, INSTANCE_OF, SUBCLASS_OF = range(3)
_KINDS = {INSTANCE_OF: TYPES, SUBCLASS_OF: SUBCLASSES}
MOST_RIVALS = 1024


@dataclass(frozen=True)
class Settings(Informed):
    """margin: by how much a member is to lie inside a sphere, and anything else outside it.
    sharpness: turns such lengths into scores.
    class_weight: of a type or a subclass statement, beside a link.
    """

    penalty: float = 0.005
    margin: float = 0.3
    sharpness: float = 4.0
    class_weight: float = 4.0


class TransC(TransE):
    """A class is a sphere with centre p and radius m, and other relations are translations.

    An instance i lies in it if ‖i − p‖ − m ≤ 0, and a subclass if ‖p′ − p‖ + m′ − m ≤ 0. So what lies in a
    subclass lies in its superclass. Ours: members and others are each held a margin from the surface,
    and not only from each other, and what the hierarchy implies is never taken as a counter-example.
    With `side` off, it learns no subclass.
    """

    reads = frozenset({TYPES, SUBCLASSES})
    is_static = False
    kinds: Tensor
    is_class: Tensor
    classes: Tensor

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        data.side.require(TYPES, by="transc")
        self.radii = EntityTable(data, 1)
        kinds = np.full(data.relation_count, LINKS)
        for number, kind in _KINDS.items():
            kinds[data.relations.is_in(data.side[kind]["property"].implode()).to_numpy()] = number
        heads, relations, tails = data.train.T
        is_class = np.zeros(data.entity_count, bool)
        is_class[tails[kinds[relations] != LINKS]] = is_class[heads[kinds[relations] == SUBCLASS_OF]] = True
        self.register_buffer("kinds", torch.tensor(np.tile(kinds, 2)), persistent=False)
        self.register_buffer("is_class", torch.tensor(is_class), persistent=False)
        self.register_buffer("classes", torch.tensor(np.flatnonzero(is_class)), persistent=False)

    @classmethod
    def dataset(cls, train: pl.DataFrame, valid: pl.DataFrame, side: Side) -> Dataset:
        """Types and subclasses become facts, so that they can be asked for."""
        stated = Dataset.of(train, side=side).side.rows.select(head="id", relation="property", tail="value")
        return Dataset.of(pl.concat([train, stated]), valid, side)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return frugal(Settings(dimensions=64), data, job)

    @cached_property
    def _entailed(self) -> Tensor:
        """The sorted codes of all that the hierarchy states or implies."""
        data = self.data if self.settings.side else replace(self.data, side=self.data.side.only([TYPES]))
        codes = [np.array([-1])]
        for number, kind in _KINDS.items():
            pairs = entailed(data, kind)
            ends = pl.DataFrame([numbers(pairs[end], data.entities).alias(end) for end in ("id", "value")])
            members, classes = ends.drop_nulls().to_numpy().T
            codes.append((members * data.entity_count + classes) * 3 + number)
        return self.tensor(np.sort(np.concatenate(codes)))

    def _is_entailed(self, members: Tensor, kinds: Tensor, classes: Tensor) -> Tensor:
        return holds(self._entailed, (members * self.data.entity_count + classes) * 3 + kinds)

    def follows(self, triples: Triples) -> Mask:
        members, relations, classes = self.tensor(triples).unbind(1)
        return self._is_entailed(members, self.kinds[relations], classes).cpu().numpy()

    def stages(self) -> Iterator[Stage]:
        examples = self.data.examples
        kinds = self.kinds.cpu().numpy()[examples[:, 1]]
        instances, subclasses = np.bincount(kinds, minlength=3)[[INSTANCE_OF, SUBCLASS_OF]]
        # Every instance shrinks the spheres that it is no member of, and only subclasses hold them open.
        repeats = np.array([1, 1, self.settings.side * max(1, instances // max(1, subclasses))])
        is_taught = (kinds == LINKS) | (examples[:, 1] < self.data.relation_count)
        examples = examples.repeat(repeats[kinds] * is_taught, 0)
        for stage in super().stages():
            yield replace(stage, examples=examples, groups=self.negatives.groups(examples))

    def outside(self, members: Tensor, classes: Tensor, is_subclass: Tensor) -> Tensor:
        """How far each of `members` reaches out of each sphere. `is_subclass` fits the result's shape."""
        points, centres = self.entities(members), self.entities(classes)
        squares = torch.addmm(
            points.square().sum(1, keepdim=True) + centres.square().sum(1), points, centres.T, alpha=-2
        )
        reach: Tensor = squares.clamp(min=1e-6).sqrt() + is_subclass * self.radius(members)
        return reach - self.radius(classes).T

    def radius(self, classes: Tensor) -> Tensor:
        return nn.functional.softplus(self.radii(classes))

    def loss(self, batch: Tensor) -> Tensor:
        is_link = self.kinds[batch[:, 1]] == LINKS
        parts = (super().loss, batch[is_link]), (self._sphere_loss, batch[~is_link])
        return torch.stack([loss(rows) * len(rows) for loss, rows in parts if len(rows)]).sum() / len(batch)

    def _sphere_loss(self, batch: Tensor) -> Tensor:
        own, members, kinds = self.settings, batch[:, 0], self.kinds[batch[:, 1], None]
        drawn = self.classes[torch.randperm(len(self.classes), device=batch.device)[:MOST_RIVALS]]
        classes, places = torch.cat([batch[:, 2], drawn]).unique(return_inverse=True)
        outside = self.outside(members, classes, kinds == SUBCLASS_OF)
        is_spared = self._is_entailed(members[:, None], kinds, classes) | (members[:, None] == classes)
        rivals = (own.sharpness * (own.margin - outside) + is_spared * EXCLUDED).logsumexp(1)
        true = own.sharpness * (own.margin + outside.gather(1, places[: len(batch), None]))
        loss: Tensor = own.class_weight * nn.functional.softplus(torch.cat([true[:, 0], rivals])).sum()
        return loss / len(batch)

    def forward(self, anchors: Tensor, relations: Tensor) -> Tensor:
        scores, kinds = super().forward(anchors, relations), self.kinds[relations]
        every = torch.arange(len(self.is_class), device=anchors.device)
        is_inverse, is_subclass = relations >= self.data.relation_count, kinds[:, None] == SUBCLASS_OF
        if (rows := (kinds != LINKS) & ~is_inverse).any():
            outside = self.outside(anchors[rows], every, is_subclass[rows])
            scores[rows] = ~self.is_class * EXCLUDED - self.settings.sharpness * outside
        if (rows := (kinds != LINKS) & is_inverse).any():
            outside = self.outside(every, anchors[rows], is_subclass[rows].T).T
            scores[rows] = (is_subclass[rows] != self.is_class) * EXCLUDED - self.settings.sharpness * outside
        return scores
