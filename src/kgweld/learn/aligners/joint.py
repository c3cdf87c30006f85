"""Two sides as triples in one numbering, and which of their predicates mean the same."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist
from torch import Tensor

from kgweld.alignment.evidence.relations import relate
from kgweld.alignment.methods.method import Task
from kgweld.alignment.records.sides import Side
from kgweld.learn.dataset import Dataset, Ids, Triples
from kgweld.sparse.arrays import Pairs, ranks

LEFT, RIGHT = 1, 2
# Seeds show two relations to be the same from this rate on; see `Relations.rates`.
LEAST_RATE = 0.5
# Predicates are named alike from this edit similarity on, if their names have so many letters.
LEAST_LIKENESS, FEWEST_LETTERS = 0.8, 3


@dataclass(frozen=True)
class Joint:
    """rows: for each side, the number of each node.
    same_relations: directed relations of the left side beside their equals on the right.
    """

    rows: list[Ids]
    triples: list[Triples]
    entity_count: int
    relation_count: int
    same_relations: Pairs

    def dataset(self, *sides: int) -> Dataset:
        """Some of its entities are in no triple."""
        terms = (pl.int_range(count, eager=True) for count in (self.entity_count, self.relation_count))
        entities, relations = terms
        triples = np.concatenate([self.triples[side] for side in sides])
        return Dataset(entities, relations, triples, triples[:0])

    @property
    def sides(self) -> Ids:
        """For each entity `LEFT`, `RIGHT`, or their sum: the sides that have it in a triple."""
        left, right = (self.dataset(side).degrees > 0 for side in range(2))
        return LEFT * left + RIGHT * right

    def numbered(self, pairs: Pairs) -> Pairs:
        return Pairs(self.rows[0][pairs.left], self.rows[1][pairs.right])

    def split(self, vectors: Tensor) -> list[Tensor]:
        """From a row for each entity to a row for each node of each side."""
        return [vectors[torch.from_numpy(rows)] for rows in self.rows]


def join(task: Task, *, entities: bool = True, relations: bool = True, by_name: bool = False) -> Joint:
    """Known pairs of `entities` share a number, and so do equal `relations`, unless that is turned off.

    A relation of the right side that equals an inverse of the left is turned around.
    """
    (left_size, right_size), columns = task.sizes, len(task.left.content.names)
    rows = [np.arange(left_size), left_size + np.arange(right_size)]
    if entities:
        rows[1][task.known.right] = task.known.left
    left, right = (_triples(side, own) for side, own in zip((task.left, task.right), rows, strict=True))
    equals = _equal_relations(task, np.unique(left[:, 1]), np.unique(right[:, 1]), by_name)
    turned = np.isin(right[:, 1], equals.right[equals.left % 2 == 1])
    right[turned] = right[turned, ::-1]
    numbers = columns + np.arange(columns)
    if relations:
        numbers[equals.right] = equals.left // 2
    right[:, 1] = numbers[right[:, 1]]
    used = np.union1d(left[:, 1], right[:, 1])
    for triples in left, right:
        triples[:, 1] = np.searchsorted(used, triples[:, 1])
    same = (np.searchsorted(used, own) for own in (equals.left // 2, numbers[equals.right]))
    directed = Pairs(*(np.append(own, own + len(used)) for own in same))
    return Joint(rows, [left, right], left_size + right_size, len(used), directed)


def _triples(side: Side, rows: Ids) -> Triples:
    nodes, relations, neighbours = side.edges.filter(pl.col("relation") % 2 == 0).to_numpy().T
    return np.column_stack([rows[nodes], relations // 2, rows[neighbours]])


def _equal_relations(task: Task, left: Ids, right: Ids, by_name: bool) -> Pairs:
    """Relations of the left side, as `Side.edges` numbers them, beside columns of the right."""
    both = np.intersect1d(left, right)
    named = named_alike(task, left, right) if by_name else Pairs(both, both)
    rates = relate(task.left, task.right, task.known).rates.sort("relation", "relation_right")
    rates = rates.filter(
        pl.col("rate") >= LEAST_RATE,
        pl.col("relation_right") % 2 == 0,
        ~(pl.col("relation") // 2).is_in(named.left.tolist()),
        ~(pl.col("relation_right") // 2).is_in(named.right.tolist()),
    )
    own, other, rate = (rates[name].to_numpy() for name in ("relation", "relation_right", "rate"))
    best = (ranks(own // 2, rate) == 0) & (ranks(other, rate) == 0)
    return Pairs(np.append(2 * named.left, own[best]), np.append(named.right, other[best] // 2))


def named_alike(task: Task, left: Ids, right: Ids) -> Pairs:
    """Of these columns, those that both sides have, and those whose names are each other's one nearest.

    Digits do not count: `P31` of one graph is not `P31` of another.
    """
    both = np.intersect1d(left, right)
    names = pl.Series(task.left.content.names, dtype=pl.String).str.to_lowercase().str.replace_all(r"\PL", "")
    named = np.setdiff1d((names.str.len_bytes() >= FEWEST_LETTERS).arg_true().to_numpy(), both)
    left, right = np.intersect1d(left, named), np.intersect1d(right, named)
    likeness = cdist(
        *(names.gather(own).to_list() for own in (left, right)), scorer=Indel.normalized_similarity
    )
    nearest = [likeness == likeness.max(axis, keepdims=True, initial=LEAST_LIKENESS) for axis in (0, 1)]
    alone = [best & (best.sum(axis, keepdims=True) == 1) for axis, best in enumerate(nearest)]
    a, b = np.nonzero(alone[0] & alone[1])
    return Pairs(np.append(both, left[a]), np.append(both, right[b]))


def attribute_triples(task: Task, joint: Joint, sides: Sequence[pl.DataFrame]) -> list[Triples]:
    """From each side's nodes, columns and values. Columns that are named alike share a number."""
    same = named_alike(task, *(np.unique(own["column"].to_numpy()) for own in sides))
    columns = np.arange(len(task.left.content.names))
    columns[same.right] = same.left
    parts = (own.to_numpy().astype(np.int64).T for own in sides)
    return [
        np.column_stack([rows[nodes], columns[own], values])
        for rows, (nodes, own, values) in zip(joint.rows, parts, strict=True)
    ]
