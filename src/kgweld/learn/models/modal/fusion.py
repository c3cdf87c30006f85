"""Entity encoders over structure, text, numbers and images, under a ComplEx decoder."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor, nn

from kgweld.errors import check
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.modalities.features import image_features, number_features, text_features
from kgweld.learn.modalities.tables import FeatureTable
from kgweld.learn.models import complex
from kgweld.learn.models.modal.base import with_unlinked
from kgweld.learn.side.statements import IMAGES, NUMBERS, TEXTS
from kgweld.learn.training.sizing import cubic_penalty, sized
from kgweld.learn.training.stages import Stage

# By the name of its switch: what a modality reads, and what makes its features.
SIDES = {
    "text": (TEXTS, text_features),
    "numbers": ({NUMBERS}, number_features),
    "images": ({IMAGES}, image_features),
}
MODALITIES = 1 + len(SIDES)
# The entities that are encoded at once, outside training.
CHUNK = 1 << 14


@dataclass(frozen=True)
class FusionSettings(complex.Settings):
    """text, numbers, images: false takes that modality from every entity.
    dropout: how often training hides each modality of an entity, so that the model can do without it.
    """

    dimensions: int = 64
    epochs: int = 20
    batch: int = 1024
    negatives: int = 256
    rate: float = 0.3
    network_rate: float = 3e-3
    relation_weight: float = 0.05
    text: bool = True
    numbers: bool = True
    images: bool = True
    dropout: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "dropout", self.dropout < 1, "under 1")


class Fusion(complex.ComplEx):
    """An entity's vector is its structure vector plus what `fuse` makes of all its modalities.

    Every modality is a vector of `dimensions` numbers, and a missing one is 0. An entity without links lacks
    the structure. The features of the other three are fixed.
    """

    is_static = False
    reads = TEXTS | {NUMBERS, IMAGES}
    dataset = staticmethod(with_unlinked)
    usual: ClassVar[FusionSettings]
    is_linked: Tensor

    def __init__(self, data: Dataset, settings: FusionSettings, job: Job) -> None:
        super().__init__(data, settings, job)
        if wanted := {
            kind for name, (kinds, _) in SIDES.items() if getattr(settings, name) for kind in kinds
        }:
            data.side.require(*wanted, by="This model")
        self.features = nn.ModuleDict({name: FeatureTable(data, settings.dimensions) for name in SIDES})
        self.register_buffer("is_linked", torch.tensor(data.degrees > 0), persistent=False)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> FusionSettings:
        return sized(replace(cls.usual, penalty=cubic_penalty(data)), data)

    @abstractmethod
    def fuse(self, inputs: Tensor, present: Tensor) -> Tensor:
        """`inputs` are entities × modalities × dimensions, and `present` entities × modalities × 1."""

    def stages(self) -> Iterator[Stage]:
        for name, (_, made) in SIDES.items():
            table = self.features[name]
            if getattr(self.settings, name) and isinstance(table, FeatureTable):
                table.fill(made(self.data, self.settings.dimensions))
        return super().stages()

    def modalities(self, entities: Tensor) -> tuple[Tensor, Tensor]:
        """What `fuse` takes."""
        structure = self.entities(entities) * self.is_linked[entities, None]
        inputs = torch.stack([structure, *(table(entities) for table in self.features.values())], 1)
        present = inputs.any(2, keepdim=True)
        if self.training:
            kept = present & (torch.rand(present.shape, device=entities.device) >= self.settings.dropout)
            present = torch.where(kept.any(1, keepdim=True), kept, present)
        return inputs * present, present

    def encode(self, entities: Tensor) -> Tensor:
        inputs, present = self.modalities(entities)
        return inputs[:, 0] + self.fuse(inputs, present)

    def lookup(self, entities: Tensor) -> Tensor:
        distinct, places = entities.unique(return_inverse=True)
        return self.encode(distinct).index_select(0, places)

    def vectors(self) -> Tensor:
        every = torch.arange(self.data.entity_count, device=self.is_linked.device)
        return torch.cat([self.encode(part) for part in every.split(CHUNK)])


class Apart(nn.Module):
    """A linear layer for each modality."""

    def __init__(self, inputs: int, outputs: int, *, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(MODALITIES, inputs, outputs) / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(MODALITIES, outputs), requires_grad=bias)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.einsum("emi,mio->emo", inputs, self.weight) + self.bias
