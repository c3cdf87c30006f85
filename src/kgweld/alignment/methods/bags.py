"""Nodes as weighted sets of tokens, and the search among them."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import Pairs, Sparse, binary, column_counts, kept, matrix, scaled, unit_rows
from kgweld.sparse.searching import Search, nearest

# The steps that one node's search may take, over its rarest tokens.
BUDGET = 2000


def tokens_of(side: Side, texts: pl.DataFrame, families: Collection[int]) -> Sparse:
    """A row for each node, which marks the tokens of these families in its `texts`."""
    tokens = side.content.tokens
    shape = side.size, tokens.pieces.shape[0]
    found = matrix(texts["node"].to_numpy(), texts["text"].to_numpy(), shape) @ tokens.pieces
    return binary(kept(found, np.isin(tokens.family, list(families))[found.indices]))


def by_rarity(marks: Sequence[Sparse]) -> list[Sparse]:
    """Rows of length 1, in which a token weighs the more the fewer nodes of all sides have it."""
    counts = sum(column_counts(side) for side in marks)
    rarity = np.log1p(sum(side.shape[0] for side in marks) / np.maximum(counts, 1))
    return [unit_rows(scaled(side, columns=rarity)) for side in marks]


def closest(left: Sparse, right: Sparse, count: int) -> Pairs:
    """The `count` best partners of each node of each side."""
    everyone = np.ones(left.shape[0], bool), np.ones(right.shape[0], bool)
    return nearest(left, right, Search(everyone, everyone), count, BUDGET)
