"""What kind of thing a node is: its classes, its categories and the relations it takes part in."""

import numpy as np
import polars as pl

from kgweld.alignment.evidence.base import Evidence, Feature, Matches, columns
from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import (
    Floats,
    Pairs,
    Sparse,
    column_counts,
    entry_rows,
    kept,
    matrix,
    ranks,
    row_sums,
    scaled,
    unit_rows,
    with_data,
)
from kgweld.sparse.products import dots

SAMPLE = 20_000
LEAST_CORRELATION = 0.1
COUNTERPARTS = 4
RARELY_MATCHED = 0.4


def _traits(side: Side) -> Sparse:
    common = side.facts.filter(pl.len().over("column", "key") >= max(3, side.size // 1000))
    relations = side.edges.select("node", column="relation", key=pl.lit(-1, pl.Int32))
    traits = pl.concat([common.select("node", "column", "key"), relations])
    codes = traits["column"].to_numpy().astype(np.int64) * 2**32 + traits["key"].to_numpy()
    kinds = pl.Series(codes).rank("dense").to_numpy()
    return matrix(traits["node"].to_numpy(), kinds, (side.size, int(kinds.max(initial=0)) + 1))


def _meeting(own: Sparse, other: Sparse, table: Sparse) -> tuple[Sparse, Sparse]:
    """Both sides in the space of `other`'s traits, of which only those with a counterpart count."""
    rarity = np.sqrt(np.log((other.shape[0] + 1) / (column_counts(other) + 1)))
    known = np.sqrt(table.max(axis=0).toarray().ravel())
    table = kept(table, ranks(entry_rows(table), table.data) < COUNTERPARTS)
    return unit_rows(scaled(own @ table, columns=rarity)), unit_rows(scaled(other, columns=rarity * known))


class Traits(Evidence):
    """Traits correspond as far as matched nodes have them together; their names play no part."""

    def __init__(self, left: Side, right: Side) -> None:
        self.of_nodes = _traits(left), _traits(right)
        self.features = [Feature("classes, categories and relations", "cosine", 3.5, 0.7)]

    def learn(self, matches: Matches) -> None:
        a, b = self.of_nodes
        sample = matches.sample(SAMPLE)
        x, y = a[sample.left], b[sample.right]
        together = (x.T @ y).tocsr()
        nx, ny = column_counts(x)[entry_rows(together)], column_counts(y)[together.indices]
        # One is taken off, since each pair would otherwise vouch for itself.
        correlation = (together.data - 1 - nx * ny / max(len(sample), 1)) / np.sqrt((nx + 1) * (ny + 1))
        table = kept(with_data(together, correlation**2), correlation > LEAST_CORRELATION)
        self._forward, self._backward = _meeting(a, b, table), _meeting(b, a, table.T.tocsr())
        self._known = row_sums(self._backward[1]) > 0, row_sums(self._forward[1]) > 0
        seen = sample[self._known[0][sample.left] & self._known[1][sample.right]]
        self._usual = float(self._cosine(seen).sum()) / max(len(seen), 1)

    def _cosine(self, pairs: Pairs) -> Floats:
        return (dots(*self._forward, pairs) + dots(*self._backward, pairs.flipped())) / 2

    def measure(self, pairs: Pairs) -> Floats:
        """Zero for a pair as alike as matches usually are, and for one of which nothing is known."""
        known = self._known[0][pairs.left] & self._known[1][pairs.right]
        return columns(pairs, (self._cosine(pairs) - self._usual) * known)


class Matchable(Evidence):
    """Some kinds of node have no counterpart: a graph's countries, say, in a table of airports."""

    def __init__(self, traits: Traits) -> None:
        self._traits = traits.of_nodes
        self.features = [Feature("how often records of their kinds have a partner", "log ratio", 2.0, 0.2)]

    def learn(self, matches: Matches) -> None:
        self._odds = []
        for traits, nodes in zip(
            self._traits, (matches.confident.left, matches.confident.right), strict=True
        ):
            expected = column_counts(traits) * len(nodes) / traits.shape[0]
            ratio = (column_counts(traits[nodes]) + 2) / (expected + 2)
            # Only a kind that is all but never matched counts: lesser differences may be the matcher's own.
            shortfall = scaled(traits, columns=-np.log(np.minimum(ratio / RARELY_MATCHED, 1)))
            self._odds.append(-shortfall.max(axis=1).toarray().ravel())

    def measure(self, pairs: Pairs) -> Floats:
        return columns(pairs, self._odds[0][pairs.left] + self._odds[1][pairs.right])
