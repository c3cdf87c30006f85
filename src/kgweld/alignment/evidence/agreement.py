"""How well two columns agree in a pair, and how much likelier that is for a match than for strangers."""

from functools import cached_property

import numpy as np
import polars as pl

from kgweld.alignment.evidence.spelling import Spelling, Spellings
from kgweld.alignment.records.cells import NAME_TOKENS
from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import (
    Floats,
    Ints,
    Pairs,
    Sparse,
    column_counts,
    matrix,
    row_sums,
    scaled,
)
from kgweld.sparse.products import dots

# The tolerances that are tried, each as the share of strangers that agree as well.
TOLERANCES = 0.5 ** np.arange(21)
_DENSITIES = np.tril(np.ones((len(TOLERANCES),) * 2)) / TOLERANCES
# This many true pairs, and this share more, are taken to disagree, however few have been seen to.
UNSEEN_WRONG, ALWAYS_WRONG = 0.5, 0.002
# Columns of one name start as if this many matches had agreed in them.
NAMESAKE_MATCHES = 10
# Values that are spelled alike are at least this many times as common as equal ones.
ALIKE = 4
LEAST_TEXTS = 64


class Column:
    """The facts of one column of one side."""

    def __init__(self, side: Side, facts: pl.DataFrame, spelled: bool) -> None:
        self.side, self.facts, self._spelled = side, facts, spelled
        self.number = facts["column"][0]
        self.name = side.content.names[self.number]

    @cached_property
    def spelling(self) -> Spelling | None:
        """The column's text, if the values are long enough to be misspelled and still be known."""
        if not self._spelled or self.facts["number"].count() > len(self.facts) / 2:
            return None
        spelling = Spelling(self.side.cells, self.number)
        return spelling if spelling.length > NAME_TOKENS else None

    @cached_property
    def kinds(self) -> int:
        return len(np.unique(self.facts["key"].to_numpy()))

    @cached_property
    def values(self) -> Sparse:
        shape = self.side.size, self.side.content.key_count
        return matrix(self.facts["node"].to_numpy(), self.facts["key"].to_numpy(), shape)

    @cached_property
    def numbers(self) -> Floats:
        """Each node's first number, or NaN."""
        first = self.facts.drop_nulls("number").filter(pl.col("node").is_first_distinct())
        numbers = np.full(self.side.size, np.nan)
        numbers[first["node"].to_numpy()] = first["number"].to_numpy()
        return numbers

    @cached_property
    def ordered(self) -> Floats:
        return np.sort(self.numbers[~np.isnan(self.numbers)])


class Agreement:
    """Compares for equality and then by spelling or, given the `scale` from left to right, as numbers."""

    def __init__(self, left: Column, right: Column, scale: float | None = None) -> None:
        self.left, self.right, self.scale = left, right, scale
        self.name = " and ".join(dict.fromkeys([left.name, right.name]))

    def chance(self, pairs: Pairs) -> Floats:
        """How likely strangers are to agree as well as each pair does; NaN where a value is missing."""
        if self.scale:
            return self._nearness(pairs, self.scale)
        chance = self._equality(pairs)
        if self._spellings:
            unequal = chance > 0.99
            chance[unequal] = self._spellings.chance(pairs[unequal]).clip(ALIKE / self._kinds, 1)
        return chance

    @cached_property
    def _kinds(self) -> int:
        """How many different values there are; a tiny column shows few of the texts that it could hold."""
        seen = max(self.left.kinds, self.right.kinds)
        return max(seen, LEAST_TEXTS) if self._spellings else seen

    @cached_property
    def _spellings(self) -> Spellings | None:
        a, b = self.left.spelling, self.right.spelling
        return Spellings(a, b) if a and b else None

    @cached_property
    def _rare(self) -> tuple[Sparse, Floats, Floats]:
        a, b = self.left.values, self.right.values
        sizes = row_sums(a), row_sums(b)
        holders = np.count_nonzero(sizes[0]) + np.count_nonzero(sizes[1])
        return scaled(a, columns=holders / np.maximum(column_counts(a) + column_counts(b), 1)), *sizes

    def _equality(self, pairs: Pairs) -> Floats:
        rare, left, right = self._rare
        tries = left[pairs.left] * right[pairs.right]
        return np.where(
            tries > 0, tries / np.maximum(dots(rare, self.right.values, pairs), tries + 1e-9), np.nan
        )

    def _nearness(self, pairs: Pairs, scale: float) -> Floats:
        x, y = self.left.numbers[pairs.left] * scale, self.right.numbers[pairs.right]
        gap = np.abs(x - y) + 1e-9 * np.abs(x)

        def share(ordered: Floats, centre: Floats) -> Floats:
            near = np.searchsorted(ordered, centre + gap, "right") - np.searchsorted(ordered, centre - gap)
            return np.asarray(np.maximum(near, 1) / len(ordered))

        both = np.sqrt(share(self.right.ordered, x) * share(self.left.ordered * scale, y))
        return np.where(np.isnan(gap), np.nan, both)

    def fit(self, chance: Floats, *, namesakes: bool) -> None:
        """From the `chance` of matches, learn their tolerances: a mixture of uniform densities, by EM."""
        counts = np.bincount(_level(chance[~np.isnan(chance)]), minlength=len(TOLERANCES))
        # A pair that disagrees is judged by the others: among a few matches it would excuse itself.
        if len(worst := np.flatnonzero(counts[:2])):
            counts[worst[0]] -= 1
        assumed = np.zeros(len(TOLERANCES))
        assumed[0] = UNSEEN_WRONG + ALWAYS_WRONG * counts.sum()
        if namesakes:
            assumed[_level(np.array(min(1, (ALIKE if self._spellings else 1) / self._kinds)))] += (
                NAMESAKE_MATCHES
            )
        mixture = np.full(len(TOLERANCES), 1 / len(TOLERANCES))
        for _ in range(30):
            mixture = mixture * (counts / (_DENSITIES @ mixture) @ _DENSITIES) + assumed
            mixture /= mixture.sum()
        self._log_ratios = np.log(_DENSITIES @ mixture)
        # What the attribute told in all, and in a pair that has it.
        self.worth = float((counts + assumed) @ self._log_ratios)
        self.typical = self.worth / (counts + assumed).sum()

    def log_ratio(self, chance: Floats) -> Floats:
        return np.where(np.isnan(chance), 0, self._log_ratios[_level(np.nan_to_num(chance, nan=1))])


def _level(chance: Floats) -> Ints:
    return np.minimum(-np.log2(chance), len(TOLERANCES) - 1).astype(np.intp)
