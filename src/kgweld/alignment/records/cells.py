"""A side's text as a sparse matrix with a row for each column of each node."""

import numpy as np
import polars as pl
from scipy import sparse

from kgweld.alignment.records.tokens import Tokens
from kgweld.sparse.arrays import Floats, Ints, Mask, Pairs, Sparse, binary, column_counts, matrix

NAME_TOKENS, NAMESAKES = 7, 2


def entropies(texts: pl.DataFrame, size: int) -> Floats:
    """How varied each column is: nearly 0 for a constant, 1 for one that tells all `size` nodes apart."""
    share = pl.col("len") / pl.col("len").sum()
    spread = texts.group_by("column", "text").len().group_by("column").agg(-(share * share.log()).sum())
    return np.asarray((spread.sort("column")["len"].to_numpy().round(6) + 0.1) / (np.log(size) + 0.1))


class Cells:
    """`tokens` has a row for each cell, whose place is in `node` and `column`; `whole` has one for each node.

    Columns are numbered from zero here; `columns` has their numbers in the content.
    """

    def __init__(self, texts: pl.DataFrame, size: int, tokens: Tokens) -> None:
        self.size, self.family = size, tokens.family
        texts = texts.with_columns(cell=pl.struct("node", "column").rle_id())
        cells = texts.filter(pl.col("cell").is_first_distinct())
        self.node = cells["node"].to_numpy()
        self._starts = np.searchsorted(self.node, np.arange(size + 1))
        self.columns, self.column = np.unique(cells["column"].to_numpy(), return_inverse=True)
        shape = len(cells), tokens.pieces.shape[0]
        self.tokens = binary(
            matrix(texts["cell"].to_numpy(), texts["text"].to_numpy(), shape) @ tokens.pieces
        )
        self.whole = binary(self.summed(self.tokens, np.ones(len(self.columns))))
        self.counts = column_counts(self.whole)
        self.entropy = entropies(texts, size)
        rare = (
            texts.select("column", rare=pl.len().over("column", "text") <= NAMESAKES)
            .group_by("column")
            .mean()
        )
        long = self.mean(np.diff(self.tokens.indptr), slice(None), NAME_TOKENS) > NAME_TOKENS
        # Long values that few nodes share: these coincide far less often than their number suggests.
        self.names = long & (rare.sort("column")["rare"].to_numpy() > 0.5)

    def summed(self, rows: Sparse, weights: Floats) -> Sparse:
        """Each node's cells added up, weighted by column."""
        parts = weights[self.column].astype(np.float32), np.arange(len(self.node)), self._starts
        return sparse.csr_matrix(parts, (self.size, len(self.node))) @ rows

    @property
    def by_node(self) -> Sparse:
        """`tokens` with a row for each node, in the same memory. A token may be in a row more than once."""
        parts = self.tokens.data, self.tokens.indices, self.tokens.indptr[self._starts]
        return sparse.csr_matrix(parts, (self.size, self.tokens.shape[1]))

    def mean(self, values: Floats, cells: Mask | slice, prior: Floats | float = 0.0) -> Floats:
        """Each column's mean of a value that some cells have, drawn toward `prior` where they are few."""
        column, size = self.column[cells], len(self.columns)
        return (np.bincount(column, values, size) + 2 * prior) / (np.bincount(column, minlength=size) + 2)

    def partners(self, pairs: Pairs) -> Ints:
        """For each cell, the node that its own is paired with, or -1."""
        partner = np.full(self.size, -1)
        partner[pairs.left] = pairs.right
        return np.asarray(partner[self.node])

    def grouped(self, weights: Floats, most: int) -> tuple[Ints, Ints]:
        """The `most` columns that weigh most in all, and each column's place among them, else `most`."""
        worth = weights * np.bincount(self.column, minlength=len(weights))
        best = np.argsort(-worth.round(3), kind="stable")[:most]
        group = np.full(len(weights), len(best))
        group[best] = np.arange(len(best))
        return self.columns[best], group
