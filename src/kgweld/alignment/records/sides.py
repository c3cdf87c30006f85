"""One side of a comparison: a source, or several already joined, as numbered nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kgweld.alignment.records.cells import Cells
from kgweld.alignment.records.content import Content
from kgweld.sparse.arrays import Ints, Mask, Sparse, matrix


@dataclass(frozen=True)
class Side:
    """A node is a record, or several that are known to be one thing.

    The frames are those of `Content`, sorted, with `node` for `record`. Each edge is there in both
    directions: `relation` is twice its column, plus one when it is followed backwards.
    """

    content: Content
    records: Ints
    nodes: Ints
    texts: pl.DataFrame
    facts: pl.DataFrame
    edges: pl.DataFrame

    @cached_property
    def size(self) -> int:
        return int(self.nodes.max(initial=-1)) + 1

    @cached_property
    def leaders(self) -> Ints:
        """The first record of each node."""
        return self.records[np.unique(self.nodes, return_index=True)[1]]

    def among(self, records: pl.Series) -> Mask:
        """The nodes that hold one of these records."""
        found = np.zeros(self.size, bool)
        found[self.nodes[np.isin(self.records, records.to_numpy())]] = True
        return found

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.texts, self.size, self.content.tokens)

    @cached_property
    def adjacent(self) -> Sparse:
        return matrix(
            self.edges["node"].to_numpy(), self.edges["neighbour"].to_numpy(), (self.size, self.size)
        )


def make_side(content: Content, records: Ints, groups: Ints) -> Side:
    """The side that holds `records`, where those with equal `groups` are one node."""
    nodes = np.unique(groups, return_inverse=True)[1].astype(np.int32)
    numbers = pl.DataFrame({"record": records.astype(np.int32), "node": nodes})

    def local(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.join(numbers, on="record").select("node", pl.exclude("node", "record"))

    def tidy(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.unique().sort(pl.all())

    edges = local(content.edges).join(numbers.select(neighbour="record", other="node"), on="neighbour")
    edges = edges.filter(pl.col("node") != pl.col("other"))
    forward = edges.select("node", relation=pl.col("column") * 2, neighbour="other")
    backward = edges.select(node="other", relation=pl.col("column") * 2 + 1, neighbour="node")
    texts, facts = tidy(local(content.texts)), tidy(local(content.facts))
    return Side(content, records, nodes, texts, facts, tidy(pl.concat([forward, backward])))
