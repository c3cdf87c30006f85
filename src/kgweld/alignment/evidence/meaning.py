"""What a sentence encoder makes of the records that are still in doubt."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from kgweld.alignment.evidence.base import Evidence, Feature, Matches
from kgweld.alignment.evidence.likeness import Likeness
from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import Floats, Pairs
from kgweld.sparse.products import dense_dots, dense_nearest
from kgweld.sparse.searching import Search

# Texts to unit vectors.
Encoder = Callable[[Sequence[str]], Floats]

# Encoding is slow and the search is over all pairs, so only this many nodes of a side take part.
MOST_NODES = 20_000
# A wrong match that its neighbours support can be this sure.
SURE = 0.9995
COLUMNS = 2
LONGEST_TEXT = 200
CANDIDATES = 5
WEIGHT = 16.0
# A pair that is this much less close than the nodes' nearest few has no evidence from the encoder.
NEAR = 0.3


class Meaning(Evidence):
    def __init__(self, left: Side, right: Side, likeness: Likeness, encoder: Encoder) -> None:
        self._sides, self._likeness, self._encoder = (left, right), likeness, encoder
        self.features = [Feature("meaning of the names", "cosine", WEIGHT)]

    def _texts(self, index: int, belief: Floats) -> pl.DataFrame:
        """The most telling columns of the doubtful nodes, those nearest to a match first."""
        side = self._sides[index]
        weights = pl.DataFrame(
            {"column": side.cells.columns, "weight": self._likeness.weights(index).round(3)}
        )
        texts = side.texts.join(weights, on="column").sort("node", -pl.col("weight"), "column", "text")
        string = pl.lit(side.content.tokens.texts).gather(pl.col("text"))
        texts = texts.select("node", string=string, belief=belief[texts["node"].to_numpy()].round(6))
        names = texts.filter(pl.col("belief") < SURE).group_by("node", "belief", maintain_order=True)
        joined = names.agg(pl.col("string").head(COLUMNS).str.join(". ").str.head(LONGEST_TEXT))
        return joined.sort(-pl.col("belief"), "node").head(MOST_NODES)

    def learn(self, matches: Matches) -> None:
        self._nodes, self._rows, self._vectors = [], [], []
        for index, nodes in enumerate((matches.pairs.left, matches.pairs.right)):
            belief = np.zeros(self._sides[index].size)
            np.maximum.at(belief, nodes, matches.probabilities)
            texts = self._texts(index, belief)
            rows = np.full(len(belief), -1)
            rows[texts["node"].to_numpy()] = np.arange(len(texts))
            self._nodes.append(texts["node"].to_numpy())
            self._rows.append(rows)
            self._vectors.append(self._encoder(texts["string"].to_list()) if len(texts) else np.zeros((0, 1)))
        self._searched = all(map(len, self._nodes))
        if self._searched:
            self._nearest = [dense_nearest(a, b, CANDIDATES) for a, b in (self._vectors, self._vectors[::-1])]

    def propose(self, search: Search) -> Pairs:
        if not self._searched:
            return Pairs.none()
        found = [
            Pairs(np.repeat(self._nodes[side], rows.shape[1]), self._nodes[1 - side][rows.ravel()])
            for side, (rows, _) in enumerate(self._nearest)
        ]
        return Pairs.union(found[0], found[1].flipped())

    def measure(self, pairs: Pairs) -> Floats:
        """How close a pair is beside the two nodes' nearest few; zero unless both were in doubt."""
        rows = Pairs(self._rows[0][pairs.left], self._rows[1][pairs.right])
        both, values = (rows.left >= 0) & (rows.right >= 0), np.zeros((len(pairs), 1), np.float32)
        if self._searched:
            rows = rows[both]
            usual = (self._nearest[0][1][rows.left] + self._nearest[1][1][rows.right]) / 2
            margin = dense_dots(self._vectors[0], self._vectors[1], rows) - usual
            # An encoder that does not know a name says nothing against it.
            values[both, 0] = np.maximum(margin + NEAR, 0)
        return values
