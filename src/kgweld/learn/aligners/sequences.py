"""CoLink's sequence-to-sequence model: how likely one label is as a translation of another.

Ours: the decoder attends to the encoder's letters and writes each through a table of substitutions, which
starts as copying. A plain decoder would need far more linked pairs than a job has, just to learn to copy.
"""

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from kgweld.learn.aligners.characters import ALPHABET, spelled
from kgweld.learn.aligners.embedder import repeatable
from kgweld.learn.dataset import Ids
from kgweld.learn.job import Job
from kgweld.learn.training.stages import Descent, Stage
from kgweld.learn.training.trainer import Trainer
from kgweld.sparse.arrays import Floats, Mask, Pairs

WIDTH = 24
# The log-odds with which a letter starts out as itself.
COPYING = 5.0
# Attention prefers a letter if so many before it stand for those last written.
CONTEXT = 2
# Each lesson is this long, however many pairs there are.
STEPS, BATCH, RATE = 60, 32, 0.05
PAIRS_AT_ONCE = 512


class Translator(nn.Module):
    """Learns from pairs of rows of the labels `left` and `right`, and goes on from what it learned before."""

    def __init__(self, left: pl.Series, right: pl.Series, job: Job) -> None:
        super().__init__()
        self._job, self._texts = (
            job,
            [torch.tensor(spelled(side), device=job.device) for side in (left, right)],
        )
        self._lengths = [(texts > 0).sum(1).cpu().numpy() for texts in self._texts]
        with repeatable(job):
            self.letters, self.out = nn.Embedding(ALPHABET, WIDTH), nn.Linear(WIDTH, ALPHABET + 1)
            self.encoder, self.decoder = (nn.LSTM(WIDTH, WIDTH, batch_first=True) for _ in range(2))
        self.substitutions = nn.Parameter(COPYING * torch.eye(ALPHABET))
        self.context, self.drift = nn.Parameter(torch.ones(CONTEXT)), nn.Parameter(torch.tensor(0.3))
        self.to(job.device)

    def forward(self, pairs: Tensor) -> Tensor:
        """The mean log-probability of the right label's letters, and of its end."""
        source, target = (_ended(texts[rows]) for texts, rows in zip(self._texts, pairs.T, strict=True))
        read = self.encoder(self.letters(source))[0]
        state = self.decoder(self.letters(nn.functional.pad(target, (1, -1))))[0]
        written = self.substitutions.log_softmax(1)[source[:, None, :], target[:, :, None]]
        places = [torch.arange(side.shape[1], device=side.device) for side in (source, target)]
        attention = state @ read.mT / WIDTH**0.5 - self.drift * (places[0] - places[1][:, None]).abs()
        for back, weight in enumerate(self.context, 1):
            attention = attention + weight * _shifted(written, back)
        attention = attention.masked_fill(~_is_text(source)[:, None], -1e4).softmax(2)
        logits = self.out(state)
        own, gate = (
            logits[..., :-1].softmax(2).gather(2, target[..., None])[..., 0],
            logits[..., -1].sigmoid(),
        )
        likelihood = gate * own + (1 - gate) * (attention * written.exp()).sum(2)
        counted = _is_text(target)
        return ((likelihood + 1e-6).log() * counted).sum(1) / counted.sum(1)

    def fit(self, linked: Pairs) -> None:
        """Equal labels would teach only that nothing may differ."""
        differ = (self._texts[0][linked.left] != self._texts[1][linked.right]).any(1).cpu().numpy()
        examples = _rows(linked[differ & self._labelled(linked)])
        if len(examples):
            with repeatable(self._job):
                lesson = np.resize(
                    np.random.default_rng(self._job.seed).permutation(examples), (STEPS * BATCH, 2)
                )
                descent = Descent(epochs=1, batch=BATCH, network_rate=RATE)
                stage = Stage("Learning", self, lambda batch: -self(batch).mean(), lesson, descent, None)
                Trainer(self, stage, None, self._job).run()

    @torch.no_grad()
    def scores(self, pairs: Pairs) -> Floats:
        """A letter's typical probability, or 0 without a label. Labels of like lengths go together."""
        scores, rows = np.zeros(len(pairs), np.float32), _rows(pairs)
        order = np.lexsort((self._lengths[1][pairs.right], self._lengths[0][pairs.left] // 4))
        order = order[self._labelled(pairs)[order]]
        with repeatable(self._job):
            for start in range(0, len(order), PAIRS_AT_ONCE):
                block = order[start : start + PAIRS_AT_ONCE]
                scores[block] = self(torch.tensor(rows[block], device=self._job.device)).exp().cpu().numpy()
        return scores

    def _labelled(self, pairs: Pairs) -> Mask:
        return np.asarray((self._lengths[0][pairs.left] > 0) & (self._lengths[1][pairs.right] > 0))


def _rows(pairs: Pairs) -> Ids:
    return np.column_stack([pairs.left, pairs.right]).astype(np.int64)


def _ended(codes: Tensor) -> Tensor:
    """Cut to the longest text, with a zero for its end."""
    return nn.functional.pad(codes[:, : int((codes > 0).sum(1).max())], (0, 1))


def _is_text(codes: Tensor) -> Tensor:
    return nn.functional.pad(codes > 0, (1, -1), value=True)


def _shifted(written: Tensor, back: int) -> Tensor:
    """For each two places, the value so far back in both texts. Their starts agree with each other only."""
    padded = nn.functional.pad(written, (back, 0, back, 0), value=-COPYING)
    padded[:, :back, :back] = 0
    return padded[:, :-back, :-back]
