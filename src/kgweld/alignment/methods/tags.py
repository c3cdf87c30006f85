"""Semantic tags: SIM = w1 * attribute tags + w2 * category tags + w3 * keywords.

The three measures are ours, each a cosine with rare tokens weighing more: over the 3-grams of short values;
over classes and the values that many records share; and over the rarest words of running text.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from kgweld.alignment.methods.bags import by_rarity, closest, tokens_of
from kgweld.alignment.methods.method import Method, Need, Task, descriptions
from kgweld.alignment.methods.similarity import Listed
from kgweld.alignment.records.sides import Side
from kgweld.alignment.records.tokens import CODES, GRAMS, WORDS
from kgweld.errors import check, check_positive
from kgweld.sparse.arrays import Sparse, entry_rows, kept, matrix, ranks, unit_rows
from kgweld.sparse.products import dots

TOPICS = "their attribute values are alike", "they share categories", "they share keywords"
LONGEST_ATTRIBUTE = 120
# A column holds categories when each of its values has this many records on average.
CATEGORY_SIZE = 5
CANDIDATES = 15
# With a threshold, the log-odds rise by this much from SIM 0 to SIM 1.
STEEPNESS = 30


@dataclass(frozen=True)
class Tags(Method):
    """The three weights are scaled to sum to 1, over the kinds of tag that both sides have.

    A `threshold` on SIM of 0 leaves it to the shared calibration.
    """

    attributes: float = 0.5
    categories: float = 0.1
    keywords: float = 0.4
    most_keywords: int = 20
    threshold: float = 0.0

    def __post_init__(self) -> None:
        check(self, "attributes", self.attributes + self.keywords > 0, "above 0 when keywords is 0")
        check(self, "threshold", self.threshold <= 1, "at most 1")
        check_positive(self, "most_keywords")

    def needs(self) -> Collection[Need]:
        return [Need.LITERALS]

    def compare(self, task: Task) -> Listed:
        kinds = [
            by_rarity([marks(side) for side in (task.left, task.right)])
            for marks in (_attributes, _categories, _words)
        ]
        kinds[2] = [_heaviest(words, self.most_keywords) for words in kinds[2]]
        had = [left.nnz > 0 and right.nnz > 0 for left, right in kinds]
        weights = np.array([self.attributes, self.categories, self.keywords]) * had
        weights /= max(weights.sum(), 1e-9)
        left, right = (
            sparse.hstack(
                [
                    kind[side] * np.float32(w**0.5)
                    for kind, w in zip(kinds, weights, strict=True)
                    if w or not weights.any()
                ],
                "csr",
            )
            for side in range(2)
        )
        pairs = closest(left, right, CANDIDATES)
        parts = np.column_stack([dots(left, right, pairs) for left, right in kinds]) * weights
        if not self.threshold:
            return Listed(pairs, parts, topics=TOPICS)
        return Listed(pairs, STEEPNESS * parts, topics=TOPICS, intercept=-STEEPNESS * self.threshold)


def _attributes(side: Side) -> Sparse:
    lengths = side.content.tokens.texts.str.len_chars().gather(side.texts["text"])
    return tokens_of(side, side.texts.filter(lengths <= LONGEST_ATTRIBUTE), [GRAMS])


def _categories(side: Side) -> Sparse:
    shared = side.facts.filter((pl.len() >= CATEGORY_SIZE * pl.col("key").n_unique()).over("column"))
    return matrix(shared["node"].to_numpy(), shared["key"].to_numpy(), (side.size, side.content.key_count))


def _words(side: Side) -> Sparse:
    """A record with no running text has the words of its other values."""
    running = descriptions(side)
    texts = pl.concat([running, side.texts.join(running, on="node", how="anti")])
    return tokens_of(side, texts, [WORDS, CODES])


def _heaviest(words: Sparse, count: int) -> Sparse:
    words.sort_indices()
    return unit_rows(kept(words, ranks(entry_rows(words), words.data) < count))
