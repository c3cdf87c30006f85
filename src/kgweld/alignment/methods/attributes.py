"""The attributes that several sides share, found from their values, and how alike two nodes are in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from kgweld.alignment.constraints.certain import components
from kgweld.alignment.methods.bags import by_rarity, tokens_of
from kgweld.alignment.records.sides import Side
from kgweld.alignment.records.tokens import CODES, GRAMS, WORDS
from kgweld.sparse.arrays import Floats, Pairs, Sparse, matrix, with_data
from kgweld.sparse.products import dots

MOST_ATTRIBUTES = 16
# Each two columns are compared, so only this many of a side are: the fullest.
MOST_COLUMNS = 1000
# Two columns are one attribute if each is the other's likest, and their cosine is above this.
LEAST_LIKENESS = 0.1
SAME_NAME = 0.3
NUMERIC_SHARE = 0.9


@dataclass(frozen=True)
class Attribute:
    """For each side, its nodes' weighted `tokens`, and their `numbers` if it is a measurement.

    `variety` is nearly 0 for a constant, and 1 if it tells all nodes apart.
    """

    name: str
    tokens: list[Sparse]
    numbers: list[Floats] | None
    variety: float

    def cosines(self, left: int, right: int, pairs: Pairs) -> Floats:
        """For pairs of nodes of these two sides. NaN where either has no value."""
        a, b = self.tokens[left], self.tokens[right]
        both = (np.diff(a.indptr)[pairs.left] > 0) & (np.diff(b.indptr)[pairs.right] > 0)
        cosines = np.full(len(pairs), np.nan, np.float32)
        cosines[both] = dots(a, b, pairs[both]).round(5)
        return cosines


def shared_attributes(sides: Sequence[Side]) -> list[Attribute]:
    """The attributes that tell most nodes apart come first."""
    groups = _grouped_columns(sides).sort("side", "column")
    groups = groups.filter(pl.col("side").n_unique().over("group") > 1)
    worth = groups.group_by("group").agg(pl.col("cells").sum() * pl.col("variety").mean().round(4))
    best = worth.sort("cells", "group", descending=[True, False]).head(MOST_ATTRIBUTES)
    return [_attribute(sides, groups.filter(group=group)) for group in best["group"]]


def _grouped_columns(sides: Sequence[Side]) -> pl.DataFrame:
    names = np.array(sides[0].content.names, object)
    fullest = [_fullest(side).with_columns(side=number) for number, side in enumerate(sides)]
    columns, starts = pl.concat(fullest), np.cumsum([0, *map(len, fullest)])
    rows = [_profiles(side)[own["place"].to_numpy()] for side, own in zip(sides, fullest, strict=True)]
    profiles, links = by_rarity(rows), []
    for a, b in combinations(range(len(sides)), 2):
        same = names[fullest[a]["column"].to_numpy(), None] == names[fullest[b]["column"].to_numpy()]
        likeness = ((profiles[a] @ profiles[b].T).toarray() + SAME_NAME * same).round(5)
        own, best = np.arange(len(likeness)), likeness.argmax(axis=1)
        mutual = (likeness.argmax(axis=0)[best] == own) & (likeness[own, best] > LEAST_LIKENESS)
        links.append(pl.DataFrame({"left": starts[a] + own[mutual], "right": starts[b] + best[mutual]}))
    return columns.with_columns(group=components(len(columns), pl.concat(links)))


def _fullest(side: Side) -> pl.DataFrame:
    cells = side.cells
    found = {"column": cells.columns, "variety": cells.entropy, "cells": np.bincount(cells.column)}
    columns = pl.DataFrame(found).with_row_index("place")
    return columns.filter(pl.col("cells").rank("ordinal", descending=True) <= MOST_COLUMNS)


def _profiles(side: Side) -> Sparse:
    """A row for each column, with the tokens of all its cells."""
    cells = side.cells
    shape = len(cells.columns), len(cells.column)
    counts = matrix(cells.column, np.arange(len(cells.column)), shape) @ cells.tokens
    return with_data(counts, np.log1p(counts.data))


def _attribute(sides: Sequence[Side], columns: pl.DataFrame) -> Attribute:
    own = [
        pl.col("column").is_in(columns.filter(side=number)["column"].to_list())
        for number in range(len(sides))
    ]
    tokens = [tokens_of(s, s.texts.filter(c), [GRAMS, WORDS, CODES]) for s, c in zip(sides, own, strict=True)]
    facts = [side.facts.filter(chosen) for side, chosen in zip(sides, own, strict=True)]
    numeric = sum(part["number"].count() for part in facts) > NUMERIC_SHARE * sum(map(len, facts))
    numbers = [_numbers(side, part) for side, part in zip(sides, facts, strict=True)] if numeric else None
    name = " = ".join(dict.fromkeys(sides[0].content.names[column] for column in columns["column"]))
    return Attribute(name, by_rarity(tokens), numbers, float(columns["variety"].to_numpy().mean()))


def _numbers(side: Side, facts: pl.DataFrame) -> Floats:
    numbers = np.full(side.size, np.nan)
    np.fmin.at(numbers, facts["node"].to_numpy(), facts["number"].to_numpy())
    return numbers
