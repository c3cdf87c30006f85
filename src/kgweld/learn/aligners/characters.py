"""A text's vector, composed from its characters."""

import numpy as np
import polars as pl
import torch
from scipy import sparse
from torch import Tensor, nn

from kgweld.alignment.records.tokens import GRAMS, Tokens
from kgweld.learn.dataset import Ids
from kgweld.learn.layers.lookups import spread
from kgweld.learn.training.tables import Table
from kgweld.sparse.arrays import Sparse, column_counts, matrix, scaled
from kgweld.values.text import fold

COMPOSITIONS = "sum", "lstm", "ngram", "none"
ALPHABET, LONGEST = 128, 48
LETTER_WIDTH, STATES = 16, 64
# Pieces start far apart, so that the first steps do not make all texts alike.
PIECE_SCALE = 3.0


def spelled(texts: pl.Series) -> Ids:
    """The first characters of each text, transliterated, as ASCII codes. Zeros follow its end."""
    padded = fold(texts).str.head(LONGEST).str.pad_end(LONGEST, "\0")
    return np.frombuffer(padded.str.join().item().encode(), np.uint8).reshape(-1, LONGEST).astype(np.int64)


def weighted_grams(tokens: Tokens) -> Sparse:
    """The runs of three characters in each text. Rare ones weigh more."""
    counts = column_counts(tokens.pieces)
    used = np.flatnonzero((tokens.family == GRAMS) & (counts > 0))
    return scaled(tokens.pieces[:, used], columns=np.log1p(len(tokens.texts) / counts[used]))


def composition(kind: str, tokens: Tokens, width: int) -> nn.Module:
    """From numbers of texts to vectors. With `none`, each text has a vector of its own."""
    if kind == "ngram":
        return _Bags(weighted_grams(tokens), width)
    if kind == "none":
        return _Bags(sparse.identity(len(tokens.texts), format="csr"), width)
    codes = spelled(tokens.texts)
    if kind == "lstm":
        return _Reader(codes, width)
    texts, places = codes.nonzero()
    return _Bags(matrix(texts, codes[texts, places], (len(codes), ALPHABET), np.ones(len(texts))), width)


class _Bags(nn.Module):
    """The weighted sum of the vectors of a text's pieces."""

    starts: Tensor
    pieces: Tensor
    weights: Tensor

    def __init__(self, pieces: Sparse, width: int) -> None:
        super().__init__()
        self.table = Table(pieces.shape[1], width, PIECE_SCALE)
        self.register_buffer("starts", torch.tensor(pieces.indptr).long(), persistent=False)
        self.register_buffer("pieces", torch.tensor(pieces.indices).long(), persistent=False)
        self.register_buffer("weights", torch.tensor(pieces.data).float(), persistent=False)

    def forward(self, texts: Tensor) -> Tensor:
        counts = self.starts[texts + 1] - self.starts[texts]
        offsets = counts.cumsum(0) - counts
        _, places = spread(counts, self.starts[texts])
        return nn.functional.embedding_bag(
            self.pieces[places],
            self.table.weight,
            offsets,
            mode="sum",
            per_sample_weights=self.weights[places],
        )


class _Reader(nn.Module):
    """The mean state of an LSTM. Its last state would forget how a long text began."""

    codes: Tensor

    def __init__(self, codes: Ids, width: int) -> None:
        super().__init__()
        self.letters = nn.Embedding(ALPHABET, LETTER_WIDTH)
        self.lstm, self.out = (
            nn.LSTM(LETTER_WIDTH, STATES, batch_first=True),
            nn.Linear(STATES, width, bias=False),
        )
        self.register_buffer("codes", torch.tensor(codes), persistent=False)

    def forward(self, texts: Tensor) -> Tensor:
        codes = self.codes[texts]
        return self.out((self.lstm(self.letters(codes))[0] * (codes > 0)[..., None]).sum(1))
