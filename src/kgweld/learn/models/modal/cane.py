"""CANE, context-aware network embedding (Tu et al. 2017)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.errors import check
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.modalities.features import text_features, word_weights
from kgweld.learn.models.modal.base import squares, with_unlinked
from kgweld.learn.models.modal.nearness import Nearness, side_by_side
from kgweld.learn.predictor import Predictor
from kgweld.learn.side.encoders import TextCNN, WordTable
from kgweld.learn.side.statements import TEXTS
from kgweld.learn.side.words import usual_length, words
from kgweld.learn.training.negatives import EXCLUDED
from kgweld.learn.training.sizing import sized
from kgweld.learn.training.stages import Descent, Stage
from kgweld.learn.training.tables import EntityTable

MOST_WORDS = 128
# Each link compares two texts word by word, so a large graph gets only the epochs that take in this many.
MOST_LINKS = 200_000
# The pairs of words that are compared at once, outside training.
MOST_PAIRS = 1 << 21
# Words start small enough for tanh to be nearly linear.
WORD_SIZE = 0.3


@dataclass(frozen=True)
class Settings(Descent):
    """words: of each text. text: false leaves the structure alone. attention: false weighs all words alike.
    sharpness: what a cosine is multiplied by in training. dropout: the share of words that training skips.
    """

    dimensions: int = 128
    epochs: int = 6
    batch: int = 128
    rate: float = 0.02
    network_rate: float = 1e-4
    penalty: float = 0.0
    words: int = MOST_WORDS
    sharpness: float = 5.0
    dropout: float = 0.3
    text: bool = True
    attention: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "words", 0 < self.words <= 8 * MOST_WORDS, f"from 1 to {8 * MOST_WORDS}")
        check(self, "dropout", self.dropout < 1, "under 1")


class CANE(Nearness):
    """An entity has a structure vector, and a text vector for each neighbour, by mutual attention.

    For a link, each vector of one end has to pick out each vector of the other: L = Lₛ + Lₜₜ + Lₜₛ + Lₛₜ.
    The embedding is the structure vector beside the mean of the text vectors.
    Ours: words start from the texts' features, products are cosines, and a link's rivals are the other
    entities of its batch, each as its own neighbour sees it.
    """

    reads = TEXTS
    dataset = staticmethod(with_unlinked)

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width = settings.dimensions // 2
        self.entities = EntityTable(data, width, scale=0.01)
        self._is_new = True
        if settings.text:
            data.side.require(*TEXTS, by="cane")
            self._words = words(data, settings.words)
            self.words, self.cnn = WordTable(self._words, width), TextCNN(width, width)
            self.affinity = nn.Parameter(torch.eye(width))
            # So the convolution starts by passing each word on.
            nn.init.eye_(self.cnn.first.weight)
            nn.init.zeros_(self.cnn.first.bias)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        settings = sized(Settings(), data)
        epochs = min(settings.epochs, math.ceil(MOST_LINKS / len(data.train)))
        return replace(settings, epochs=epochs, words=usual_length(data, MOST_WORDS), every=2.0)

    def inherit(self, earlier: Predictor) -> None:
        super().inherit(earlier)
        self._is_new = False

    def stages(self) -> Iterator[Stage]:
        if self.settings.text and self._is_new:
            self._start_words()
        return (replace(stage, examples=self.data.train) for stage in super().stages())

    @torch.no_grad()
    def _start_words(self) -> None:
        """A word gets its weights in the features of texts, times its rarity."""
        weights, features = word_weights(self._words), text_features(self.data, self.words.weight.shape[1])
        holders = np.maximum(weights.getnnz(0), 1)[:, None]
        vectors = weights.T @ np.linalg.pinv(features, 1e-3).T * np.log((1 + len(features)) / holders)
        if size := np.sqrt(np.average((vectors**2).mean(1), weights=holders[:, 0])):
            self.words.weight.copy_(self.tensor(vectors * WORD_SIZE / size))

    def in_context(self, pairs: Tensor) -> Tensor:
        """For 2 × n entities, the text vector of each as the other of its column sees it."""
        vectors, is_word = self.words.sequences(pairs.flatten())
        if self.training:
            is_word = is_word & (torch.rand(is_word.shape, device=pairs.device) >= self.settings.dropout)
        found = (self.cnn.positions(vectors) * is_word[..., None]).unflatten(0, pairs.shape)
        is_word = is_word.unflatten(0, pairs.shape)
        logits = ~is_word * EXCLUDED
        if self.settings.attention:
            fits = torch.tanh(found[0] @ self.affinity @ found[1].mT)
            counts = is_word.sum(2, keepdim=True).clamp(min=1)
            logits = logits + torch.stack([fits.sum(2), fits.sum(1)]) / counts.flip(0)
        return (logits.softmax(2)[:, :, None] @ found)[:, :, 0]

    def loss(self, batch: Tensor) -> Tensor:
        pairs = batch[:, ::2].T
        parts = [self.entities(pairs), *([self.in_context(pairs)] if self.settings.text else [])]
        units = nn.functional.normalize(torch.stack(parts), dim=3).flatten(1, 2)
        # Each of 2n ends picks its partner from all ends, for each two kinds of vector.
        scores = self.settings.sharpness * units[:, None] @ units[None].mT
        ends, partners = pairs.flatten(), torch.arange(pairs.numel(), device=batch.device).roll(len(batch))
        is_apart = (ends[:, None] == ends) | (ends[partners, None] == ends)
        is_apart.scatter_(1, partners[:, None], False)
        chances = (
            (scores + is_apart * EXCLUDED).log_softmax(3).take_along_dim(partners[None, None, :, None], 3)
        )
        return self.settings.penalty * squares(parts[0].flatten(0, 1)) - chances.mean()

    def vectors(self) -> Tensor:
        degrees = self.tensor(self.data.degrees)
        structure = self.entities.weight * (degrees > 0)[:, None]
        if not self.settings.text:
            return side_by_side(structure)
        # An entity without links is its own context.
        alone = (degrees == 0).nonzero().expand(-1, 2)
        pairs, texts = torch.cat([self.tensor(self.data.train[:, ::2]), alone]).T, torch.zeros_like(structure)
        for part in pairs.split(max(1, MOST_PAIRS // self.settings.words**2), 1):
            texts.index_add_(0, part.flatten(), self.in_context(part).flatten(0, 1))
        return side_by_side(structure, texts)
