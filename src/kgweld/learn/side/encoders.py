"""From an entity's words to a vector."""

import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.side.words import Words
from kgweld.learn.training.tables import KeyedTable

# The key of `Dataset.features` under which a pretrained encoder's vectors of the texts lie.
PRETRAINED = "text"

# The words that a convolution reads at once, and the places that are pooled into one.
WINDOW, POOLING = 2, 4


class WordTable(KeyedTable):
    """A vector for each word, and the words of each entity."""

    ids: Tensor

    def __init__(self, words: Words, width: int, scale: float = 0.1) -> None:
        super().__init__(words.vocabulary, width, scale)
        self.register_buffer("ids", torch.tensor(words.ids), persistent=False)

    def sequences(self, entities: Tensor) -> tuple[Tensor, Tensor]:
        """The vectors of each entity's words in order, with zeros for padding, and where there is a word."""
        ids = self.ids[entities]
        return self(ids) * (ids > 0)[..., None], ids > 0

    def bags(self, entities: Tensor) -> Tensor:
        """CBOW: the sum of each entity's words, over the root of their count so that lengths stay alike."""
        ids = self.ids[entities]
        is_word = ids > 0
        counts = is_word.sum(1)
        sums = nn.functional.embedding_bag(ids[is_word], self.weight, counts.cumsum(0) - counts, mode="sum")
        return sums * counts.clamp(min=1).rsqrt()[:, None]


class TextCNN(nn.Module):
    """A convolution over neighbouring words, max pooling, a second convolution, and mean pooling."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(WINDOW * inputs, width), nn.Linear(width, width)

    def positions(self, vectors: Tensor) -> Tensor:
        """The first convolution, at each word. Takes and gives texts × words × numbers."""
        padded = nn.functional.pad(vectors, (0, 0, 0, WINDOW - 1))
        windows = torch.cat([padded[:, step : step + vectors.shape[1]] for step in range(WINDOW)], 2)
        return torch.tanh(self.first(windows))

    def forward(self, vectors: Tensor, is_word: Tensor) -> Tensor:
        spare = -vectors.shape[1] % POOLING
        found = self.positions(vectors).masked_fill(~is_word[..., None], -1)
        found = nn.functional.pad(found, (0, 0, 0, spare), value=-1).unflatten(1, (-1, POOLING))
        is_used = is_word[:, ::POOLING, None]
        pooled: Tensor = (self.second(found.max(2).values) * is_used).sum(1) / is_used.sum(1).clamp(min=1)
        return pooled


class Pretrained(nn.Module):
    """A learned linear map of a pretrained encoder's vector of each entity's text."""

    values: Tensor

    def __init__(self, data: Dataset, width: int) -> None:
        super().__init__()
        entities, values = data.features[PRETRAINED]
        every = torch.zeros(data.entity_count, values.shape[1])
        every[torch.tensor(entities)] = torch.tensor(values)
        # The vectors have length 1, and a layer expects each number to be about that large.
        self.register_buffer("values", every * values.shape[1] ** 0.5, persistent=False)
        self.map = nn.Linear(values.shape[1], width, bias=False)
        nn.init.zeros_(self.map.weight)

    def forward(self, entities: Tensor) -> Tensor:
        mapped: Tensor = self.map(self.values[entities])
        return mapped
