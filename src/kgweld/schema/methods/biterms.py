"""A biterm topic model over two languages.

A biterm is an unordered pair of words from one pair of passages: both in one language, or one in each. It has
a topic, and each of its words is drawn from that topic's distribution for the word's language. So a topic is
the same in both languages.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from kgweld.schema.matrices import batches, scrambled
from kgweld.sparse.arrays import Ints, Sparse

_ROUNDS = 40
_NUMBERS_AT_ONCE = 250_000
_SMOOTHING, _EXPLAINED = 1e-3, 0.25
# A text keeps its rarest words. Beyond the other limit, the biterms that are seen least are left out.
_WORDS_PER_TEXT, _MOST_BITERMS = 24, 500_000


@dataclass(frozen=True)
class Topics:
    """`shares` is each topic's probability, and a row of `words` is one word's in each topic."""

    shares: Sparse
    words: Sparse

    def posteriors(self, biterms: pl.DataFrame, texts: int, priors: Sparse | None = None) -> Sparse:
        """For each text, the sum of P(topic | biterm) over its biterms, under its own prior if given."""
        total = np.zeros((texts, len(self.shares)), np.float32)
        for part in _parts(biterms, len(self.shares)):
            text, one, other = (part[column].to_numpy() for column in ("text", "word", "other"))
            joint = self.words[one] * self.words[other] * (self.shares if priors is None else priors[text])
            weights = 1 / np.maximum(joint.sum(axis=1), 1e-30)
            within, size = text - text[0], len(text)
            sums = sparse.csr_array((weights, (within, np.arange(size))), (within[-1] + 1, size)) @ joint
            total[text[0] : text[-1] + 1] += sums
        return total


def biterms_of(words: pl.DataFrame, alone: bool = False) -> pl.DataFrame:
    """`text`, `word`, `other` from `text`, `word`. With `alone` a word also pairs with itself."""
    kept = (
        words.unique()
        .sort("text", pl.len().over("word"), "word")
        .filter(pl.int_range(pl.len()).over("text") < _WORDS_PER_TEXT)
    )
    pairs = kept.join(kept.rename({"word": "other"}), on="text")
    return pairs.filter(pl.col("word") < pl.col("other") + alone).sort(pl.all())


def fit_topics(biterms: pl.DataFrame, languages: Ints, topics: int) -> Topics:
    """Expectation-maximisation on the counts of distinct biterms. `languages` is each word's: 0 or 1."""
    counts = biterms.group_by("word", "other").len()
    counts = counts.sort(-pl.col("len").cast(pl.Int64), scrambled("word"), "other").head(_MOST_BITERMS)
    counts = counts.sort("word", "other")
    one, other, seen = (counts[column].to_numpy() for column in ("word", "other", "len"))
    shape = len(languages), len(languages)
    together = sparse.csr_array((seen.astype(np.float32), (one, other)), shape)
    model = _maximised(_first_guess(together + together.T, topics), languages)
    for _ in range(_ROUNDS):
        weighted = model.words * model.shares
        chances = np.concatenate(
            [
                np.einsum("ij,ij->i", weighted[part["word"]], model.words[part["other"]])
                for part in _parts(counts, len(model.shares))
            ]
        )
        together.data = (seen / np.maximum(chances, 1e-30)).astype(np.float32)
        model = _maximised(weighted * (together @ model.words + together.T @ model.words), languages)
    return model


def _first_guess(together: Sparse, topics: int) -> Sparse:
    """Each topic starts as the company of a frequent word that no topic has yet. A small corpus needs few."""
    sizes = np.asarray(together.sum(axis=1))
    unexplained = np.ones(len(sizes))
    guesses: list[Sparse] = []
    while len(guesses) < topics and unexplained.max() > _EXPLAINED:
        word = int(np.argmax((sizes + 1) * unexplained * (unexplained > _EXPLAINED)))
        company = together[[word]].toarray()[0]
        company[word] = max(company.max(), 1)
        guesses.append(company)
        unexplained *= 1 - company / company[word]
    noise = np.random.default_rng(0).uniform(0.005, 0.015, (len(sizes), len(guesses)))
    return (np.column_stack(guesses) + noise).astype(np.float32)


def _maximised(expected: Sparse, languages: Ints) -> Topics:
    words = expected + np.float32(_SMOOTHING)
    totals = np.stack([words[languages == language].sum(axis=0) for language in (0, 1)])
    return Topics(totals.sum(axis=0) / totals.sum(), words / totals[languages])


def _parts(biterms: pl.DataFrame, topics: int) -> list[pl.DataFrame]:
    return [biterms[part] for part in batches(np.full(len(biterms), topics), _NUMBERS_AT_ONCE)]
