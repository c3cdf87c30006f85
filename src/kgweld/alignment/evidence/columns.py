"""Inside one source, where columns need no mapping: each column against itself."""

import numpy as np
import polars as pl

from kgweld.alignment.evidence.base import Evidence, Feature, Matches
from kgweld.alignment.evidence.likeness import Likeness
from kgweld.alignment.records.cells import entropies
from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import Floats, Ints, Pairs, entry_rows, matrix
from kgweld.sparse.products import slot_dots

MOST_COLUMNS = 24
# A column differs in a pair when the cosine of its two cells is below this.
DIFFERENT = 0.5
SINGLE_VALUED = 1.2
# What an equal name tells, where 1 singles out a record and 2 a pair of records.
NAME = 2.4


class Columns(Evidence):
    """A relation with one object for each subject is a column too."""

    def __init__(self, side: Side, likeness: Likeness) -> None:
        cells, node = side.cells, pl.col("node")
        # A key differs between any two rows, duplicates included.
        worth = cells.entropy * ~np.isin(cells.columns, side.content.keys)
        best, group = cells.grouped(worth, min(MOST_COLUMNS, int(np.count_nonzero(worth))))
        own = group[cells.column] < len(best)
        unit = likeness.unit(cells.tokens[own])
        edges = side.edges.filter(
            pl.col("relation") % 2 == 0, (pl.len() <= SINGLE_VALUED * node.n_unique()).over("relation")
        ).filter(pl.len().over("node", "relation") == 1)
        relations = edges["relation"].value_counts().sort("count", "relation", descending=True)
        relations = relations.head(MOST_COLUMNS).with_row_index("slot", len(best))
        edges = edges.join(relations, on="relation").sort("node", "slot")
        names = [side.content.names[column] for column in (*best, *relations["relation"] // 2)]
        self.width = len(names)

        nodes = np.concatenate([cells.node[own][entry_rows(unit)], edges["node"].to_numpy()])
        slots = np.concatenate([group[cells.column[own]][entry_rows(unit)], edges["slot"].to_numpy()])
        tokens = np.concatenate([unit.indices, edges["neighbour"].to_numpy()])
        places, sizes = _numbered(tokens, slots.astype(np.int8), self.width)
        values = np.concatenate([unit.data, np.ones(len(edges))])
        self._vectors = matrix(nodes, places, (side.size, sum(sizes)), values)
        self._slots = np.repeat(np.arange(self.width, dtype=np.int8), sizes)[self._vectors.indices]
        self._filled = np.zeros((side.size, self.width), bool)
        self._filled[nodes, slots] = True
        varied = entropies(edges.select(column="slot", text="neighbour"), side.size)
        places = np.searchsorted(cells.columns, best)
        self.worth = np.concatenate([worth[places], varied])
        numeric = (
            side.facts.group_by("column").agg(pl.col("number").is_not_null().mean() > 0.5).filter("number")
        )
        self._numeric = np.pad(np.isin(best, numeric["column"].to_numpy()), (0, len(relations)))
        self._telling = np.where(
            np.pad(cells.names[places], (0, len(relations))) & ~self._numeric, NAME, self.worth
        )
        self.features = [
            Feature(f"values of {name}", f"{slot} {part}", prior, 1.0)
            for part, prior in (("agree", 0.0), ("differ", 2.0))
            for slot, name in enumerate(names)
        ]

    def compare(self, pairs: Pairs) -> Floats:
        """The cosine in each column; NaN where either cell is empty."""
        cosines = slot_dots(self._vectors, self._slots, self.width, self._vectors, pairs)
        return np.where(self._filled[pairs.left] & self._filled[pairs.right], cosines, np.nan)

    def agreement(self, pairs: Pairs) -> Floats:
        """How much a pair has in common."""
        return np.asarray(np.nan_to_num(self.strictly(pairs)) @ self._telling)

    def strictly(self, pairs: Pairs) -> Floats:
        """As `compare`, but numbers and dates that are only spelled alike have nothing in common."""
        cosines = self.compare(pairs)
        return np.where(self._numeric & (cosines < 0.999), 0, cosines)

    def learn(self, matches: Matches) -> None:
        """All that there is to learn is in the weights."""

    def measure(self, pairs: Pairs) -> Floats:
        cosines = self.compare(pairs)
        return np.asarray(np.nan_to_num(np.hstack([cosines, np.minimum(cosines / DIFFERENT - 1, 0)])))


def _numbered(tokens: Ints, slots: Ints, width: int) -> tuple[Ints, list[int]]:
    """A number for each token of each slot, and how many each slot has. Marking beats sorting here."""
    places, sizes = np.empty(len(tokens), np.int32), list[int]()
    for slot in range(width):
        own = np.flatnonzero(slots == slot)
        used = np.bincount(tokens[own]) > 0
        places[own] = (np.cumsum(used, dtype=np.int32) + (sum(sizes) - 1))[tokens[own]]
        sizes.append(int(used.sum()))
    return places, sizes
