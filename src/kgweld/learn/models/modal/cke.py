"""CKE, collaborative knowledge base embedding (Zhang et al. 2016)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.errors import check
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.modalities.features import IMAGE, PIXELS, image_features, text_features
from kgweld.learn.modalities.tables import FeatureTable
from kgweld.learn.models.modal import autoencoders, feedback
from kgweld.learn.models.modal.recommender import Recommender, RecommenderSettings, for_knowledge
from kgweld.learn.models.transr import TransR
from kgweld.learn.side.statements import IMAGES, TEXTS
from kgweld.learn.training.stages import Stage

# Plain matrix factorisation, with the epochs that suit it.
PLAIN: dict[str, object] = {"knowledge_weight": 0, "text": False, "images": False}
PLAIN |= {"offset_penalty": 0, "epochs": 100, "every": 10}
# About how far a pixel's shade lies from the mean of all images.
CONTRAST = 64


@dataclass(frozen=True)
class Settings(RecommenderSettings):
    """text, images: false leaves that autoencoder out.
    reconstruction: the weight of the autoencoders' own loss. noise: the share of their input that is blanked.
    """

    dimensions: int = 32
    epochs: int = 80
    batch: int = 1024
    negatives: int = 512
    rate: float = 0.15
    network_rate: float = 3e-3
    penalty: float = 0.2
    averaging: float = 0.4
    text: bool = True
    images: bool = True
    reconstruction: float = 1.0
    noise: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "noise", self.noise < 1, "under 1")


class CKE(Recommender):
    """An item is η + v + X + Z: its offset, its TransR vector, and the codes of its text and of its image.

    The feedback, TransR and both autoencoders learn together. Ours: a user is built in the same way, the
    text's autoencoder reads its features and not its words, and the softmax takes the place of pairs.
    """

    reads = TEXTS | {IMAGES}
    usual = Settings()
    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {"plain": PLAIN}
    is_known: Tensor
    pixels: Tensor
    mean: Tensor
    pictures: Tensor

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width = settings.dimensions
        self.knowledge = TransR(data, for_knowledge(settings), job)
        # Without a fact to hold it, a TransR vector would take up what the autoencoders are to learn.
        holders = data.train[data.train[:, 1] != self.feedback, ::2].ravel()
        is_known = torch.tensor(holders).bincount(minlength=data.entity_count) > 0
        self.register_buffer("is_known", is_known, persistent=False)
        self.features, self.coders = nn.ModuleDict(), nn.ModuleDict()
        has_text, has_vectors = settings.text and data.side.has(*TEXTS), IMAGE in data.features
        for name in [*["text"] * has_text, *["image"] * (settings.images and has_vectors)]:
            self.features[name] = FeatureTable(data, 2 * width)
            self.coders[name] = autoencoders.dense(2 * width, width, settings.noise)
        if settings.images and PIXELS in data.features and not has_vectors:
            entities, pixels = map(torch.tensor, data.features[PIXELS])
            pictures = torch.full([data.entity_count], -1).index_copy(
                0, entities, torch.arange(len(entities))
            )
            self.register_buffer("pixels", pixels.permute(0, 3, 1, 2), persistent=False)
            self.register_buffer("mean", torch.tensor(self.pixels.numpy().mean(0)).float(), persistent=False)
            self.register_buffer("pictures", pictures, persistent=False)
            self.coders[PIXELS] = autoencoders.convolutional(width, settings.noise)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> RecommenderSettings:
        """The fewer other users a typical choice's item has, the more it is held to what is known of it."""
        settings = super().defaults(data, job)
        items = data.train[data.train[:, 1] == feedback.named(data, settings.feedback), 2]
        others = float(np.median(np.bincount(items)[items])) - 1
        return replace(settings, offset_penalty=round(1 / max(others, 1), 2))

    def stages(self) -> Iterator[Stage]:
        for name, table in self.features.items():
            assert isinstance(table, FeatureTable)
            table.fill(
                (text_features if name == "text" else image_features)(self.data, table.weight.shape[1])
            )
        return super().stages()

    def _inputs(self, name: str, entities: Tensor) -> tuple[Tensor, Tensor]:
        """Which entities have something for an autoencoder, and that."""
        if name == PIXELS:
            places = self.pictures[entities]
            return places >= 0, (self.pixels.index_select(0, places[places >= 0]) - self.mean) / CONTRAST
        found = self.features[name](entities)
        return found.any(1), found[found.any(1)]

    def _profiles(self, entities: Tensor) -> tuple[Tensor, Tensor]:
        """The vectors, and the autoencoders' loss."""
        distinct, places = entities.unique(return_inverse=True)
        vectors, error = self.offsets(distinct), torch.zeros((), device=entities.device)
        if self.settings.knowledge_weight:
            vectors = vectors + self.knowledge.lookup(distinct) * self.is_known[distinct, None]
        for name, coder in self.coders.items():
            has, inputs = self._inputs(name, distinct)
            if len(inputs):
                codes, own = coder(inputs)
                vectors, error = vectors.index_add(0, has.nonzero()[:, 0], codes), error + own
        return vectors.index_select(0, places), error

    def users(self, entities: Tensor) -> Tensor:
        return self._profiles(entities)[0]

    items = users

    def choices(self, batch: Tensor, rivals: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        vectors, error = self._profiles(torch.cat([batch[:, 0], batch[:, 2], rivals]))
        return vectors[: len(batch)], vectors[len(batch) :], self.settings.reconstruction * error
