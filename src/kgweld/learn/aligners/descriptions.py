"""An attentive GRU that encodes what is written about each node."""

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from kgweld.alignment.methods.method import Task, descriptions
from kgweld.alignment.records.tokens import tokenise
from kgweld.learn.aligners.characters import weighted_grams
from kgweld.learn.aligners.embedder import Taught
from kgweld.learn.aligners.losses import pairing_loss
from kgweld.learn.aligners.products import Product
from kgweld.learn.dataset import Ids
from kgweld.learn.training.negatives import EXCLUDED
from kgweld.learn.training.tables import Table
from kgweld.sparse.arrays import Floats, Pairs
from kgweld.values.text import plain

MOST_WORDS, STATES, SHARPNESS = 48, 32, 10.0
NODES_AT_ONCE = 1024
# Word vectors start this long for each dimension, so that the first steps do not wipe out their spelling.
WORD_SCALE = 4.0


class Descriptions(Taught):
    """Σ aₜ·(xₜ + uₜ) over the words xₜ, where uₜ = tanh(M·hₜ + b) of the GRU's state, and a = softmax(uₜ·xₜ).

    One encoder reads both sides, whose nodes are numbered left first. It learns to tell the partner of a
    description from the others in its batch. A node without a description has the vector 0.

    Ours: the paper starts from bilingual word vectors. Here a word starts as a random projection of its
    spelling, is added to uₜ, and draws attention by its rarity; translations are learned from the pairs.
    """

    words: Tensor
    rarities: Tensor

    def __init__(self, task: Task, width: int) -> None:
        super().__init__()
        self.sizes = list(task.sizes)
        words, vocabulary = _words(task)
        self.is_described = words[:, 0] > 0
        grams = weighted_grams(tokenise(vocabulary))
        self.table = Table(len(vocabulary), width)
        spellings = nn.functional.normalize(Product(grams)(torch.randn(grams.shape[1], width)))
        self.table.weight.data += WORD_SCALE * width**0.5 * spellings
        self.gru, self.out = nn.GRU(width, STATES, batch_first=True), nn.Linear(STATES, width)
        for weight in self.out.parameters():
            nn.init.zeros_(weight)
        counts = np.bincount(words.ravel(), minlength=len(vocabulary)).clip(1)
        rarities = np.append(EXCLUDED, np.log(np.log1p(self.is_described.sum() / counts[1:])))
        self.register_buffer("words", torch.tensor(words), persistent=False)
        self.register_buffer("rarities", torch.tensor(rarities).float(), persistent=False)

    def forward(self, nodes: Tensor) -> Tensor:
        words = self.words[nodes]
        words = words[:, : max(1, int(words.any(0).sum()))]
        inputs = self.table(words) / WORD_SCALE
        outputs = self.out(self.gru(inputs)[0]).tanh()
        attention = ((outputs * inputs).mean(2) + self.rarities[words]).softmax(1) * (words > 0)
        return nn.functional.normalize((attention[:, None] @ (inputs + outputs)).squeeze(1))

    def teach(self, pairs: Pairs, weights: Floats | float = 1.0) -> None:
        nodes = np.column_stack([pairs.left, pairs.right + self.sizes[0]]).astype(np.int64)
        self.examples = nodes[self.is_described[nodes].all(axis=1)]

    def loss(self, batch: Tensor) -> Tensor:
        left, right = self(batch.T.flatten()).chunk(2)
        return pairing_loss(SHARPNESS * left @ right.T)

    def vectors(self) -> list[Tensor]:
        vectors = self.table.weight.new_zeros(len(self.words), self.table.weight.shape[1])
        for nodes in self.words[:, 0].nonzero().squeeze(1).split(NODES_AT_ONCE):
            vectors[nodes] = self(nodes)
        return list(vectors.split(self.sizes))


def _words(task: Task) -> tuple[Ids, pl.Series]:
    """Each node's first words, short texts first, as places in a vocabulary whose first is no word."""
    left, right = map(descriptions, (task.left, task.right))
    texts = (
        pl.concat([left, right.with_columns(pl.col("node") + task.left.size)]).select("node", "text").unique()
    )
    split = (
        plain(task.left.content.tokens.texts).str.extract_all(r"\p{Han}|[\w--\p{Han}]+").list.head(MOST_WORDS)
    )
    words = (
        texts.with_columns(word=pl.lit(split).gather(pl.col("text")))
        .sort("node", pl.col("word").list.len(), "text")
        .explode("word")
        .drop_nulls()
        .with_columns(place=pl.int_range(pl.len()).over("node"))
        .filter(pl.col("place") < MOST_WORDS)
    )
    numbers = np.zeros((sum(task.sizes), MOST_WORDS), np.int64)
    numbers[words["node"].to_numpy(), words["place"].to_numpy()] = words["word"].rank("dense").to_numpy()
    return numbers, pl.concat([pl.Series([""]), words["word"].unique().sort()])
