"""Columns that hold the same attribute: equal values and near numbers count for a pair, others against it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import polars as pl

from kgweld.alignment.arrays import Floats, Mask, Pairs, Sparse, column_counts, matrix, row_sums, scaled
from kgweld.alignment.evidence.base import Evidence, Feature, Matches, columns
from kgweld.alignment.products import Search, dots, nearest
from kgweld.alignment.sides import Side

SAMPLE = 2000
MOST_ATTRIBUTES = 16
MOST_NUMERIC_COLUMNS = 20
# Two columns are one attribute when matched records agree this much more often than strangers.
LEAST_GAIN = 0.3
# The tolerances that are tried, as the share of all values that lie as close.
TOLERANCES = 0.5 ** np.arange(21)
SPREAD = 0.3
# The text counts agreement too, so only part of its likelihood ratio is added.
AGREEMENT, DISAGREEMENT = 0.5, 0.7


class _Column:
    def __init__(self, side: Side, facts: pl.DataFrame, keys: int) -> None:
        self.side, self.facts, self.keys = side, facts, keys
        self.name = side.content.names[facts["column"][0]]

    @cached_property
    def values(self) -> Sparse:
        return matrix(
            self.facts["node"].to_numpy(), self.facts["key"].to_numpy(), (self.side.size, self.keys)
        )

    @cached_property
    def numbers(self) -> Floats:
        """Each node's first number, or NaN."""
        first = self.facts.drop_nulls("number").unique("node", keep="first")
        numbers = np.full(self.side.size, np.nan)
        numbers[first["node"].to_numpy()] = first["number"].to_numpy()
        return numbers

    @cached_property
    def ordered(self) -> Floats:
        return np.sort(self.numbers[~np.isnan(self.numbers)])


@dataclass
class _Attribute:
    """Two columns and the likelihood ratio of each degree of agreement between them."""

    left: _Column
    right: _Column
    scale: float | None = None

    def chance(self, pairs: Pairs) -> Floats:
        """How likely strangers are to agree as well as each pair does; NaN where a value is missing."""
        return self._equality(pairs) if self.scale is None else self._nearness(pairs, self.scale)

    def _equality(self, pairs: Pairs) -> Floats:
        a, b = self.left.values, self.right.values
        sizes = row_sums(a), row_sums(b)
        common = (column_counts(a) + column_counts(b)) / ((sizes[0] > 0).sum() + (sizes[1] > 0).sum())
        surprise = dots(scaled(a, columns=1 / np.maximum(common, 1e-9)), b, pairs)
        tries = sizes[0][pairs.left] * sizes[1][pairs.right]
        return np.where(tries > 0, np.minimum(tries / np.maximum(surprise, 1e-9), 1), np.nan)

    def _nearness(self, pairs: Pairs, scale: float) -> Floats:
        x, y = self.left.numbers[pairs.left] * scale, self.right.numbers[pairs.right]
        gap = np.abs(x - y) + 1e-9 * np.abs(x)

        def share(ordered: Floats, centre: Floats) -> Floats:
            near = np.searchsorted(ordered, centre + gap, "right") - np.searchsorted(ordered, centre - gap)
            return np.maximum(near, 1) / len(ordered)

        both = np.sqrt(share(self.right.ordered, x) * share(self.left.ordered * scale, y))
        return np.where(np.isnan(gap), np.nan, both)

    def fit(self, matches: Pairs) -> "_Attribute":
        """Learn which tolerances matched records keep to: a mixture of uniform densities, by EM."""
        chance = self.chance(matches)
        counts = np.bincount(_level(chance[~np.isnan(chance)]), minlength=len(TOLERANCES))
        densities = np.tril(np.ones((len(TOLERANCES),) * 2)) / TOLERANCES
        mixture = np.full(len(TOLERANCES), 1 / len(TOLERANCES))
        for _ in range(30):
            mixture = mixture * (counts / (densities @ mixture) @ densities)
            # Some true pairs always disagree, however few have been seen.
            mixture[0] += 1 + 0.002 * counts.sum()
            mixture /= mixture.sum()
        self.ratios = np.log(densities @ mixture)
        self.worth = float(counts @ self.ratios)
        self.typical = self.worth / max(counts.sum(), 1)
        return self

    def log_ratio(self, pairs: Pairs) -> Floats:
        chance = self.chance(pairs)
        return np.where(np.isnan(chance), 0, self.ratios[_level(np.nan_to_num(chance, nan=1))])


def _level(chance: Floats) -> np.ndarray:
    return np.minimum(-np.log2(chance), len(TOLERANCES) - 1).astype(np.intp)


class Attributes(Evidence):
    def __init__(self, left: Side, right: Side) -> None:
        self.sides = left, right
        keys = 1 + max(side.facts["key"].to_numpy().max(initial=0) for side in self.sides)
        self.columns = [
            {
                key[0]: _Column(side, facts, keys)
                for key, facts in side.facts.partition_by("column", as_dict=True).items()
            }
            for side in self.sides
        ]
        self.attributes: list[_Attribute] = []
        self.features = []

    def learn(self, matches: Matches) -> None:
        sample = matches.sample(SAMPLE)
        found = [attribute.fit(sample) for attribute in (*self._numeric(sample), *self._equal(sample))]
        self.attributes, taken = [], set()
        for attribute in sorted(found, key=lambda attribute: -round(attribute.worth, 3)):
            sides = {(0, id(attribute.left)), (1, id(attribute.right))}
            if attribute.worth > 3 and not sides & taken and len(self.attributes) < MOST_ATTRIBUTES:
                self.attributes.append(attribute)
                taken |= sides
        self.features = [
            Feature(f"values of {name}", part, prior, SPREAD)
            for attribute in self.attributes
            for name in [" and ".join(dict.fromkeys([attribute.left.name, attribute.right.name]))]
            for part, prior in (("agree", AGREEMENT), ("differ", DISAGREEMENT))
        ]

    def _equal(self, sample: Pairs) -> Iterable[_Attribute]:
        def held(side: Side, nodes: np.ndarray) -> pl.DataFrame:
            return pl.DataFrame({"node": nodes}).with_row_index("pair").join(side.facts, on="node")

        def agreeing(rights: np.ndarray) -> pl.DataFrame:
            shared = left.join(held(self.sides[1], rights), on=["pair", "key"])
            return shared.group_by("column", "column_right").agg(
                count=pl.col("pair").n_unique().cast(pl.Int32)
            )

        left, on = held(self.sides[0], sample.left), ["column", "column_right"]
        counts = agreeing(sample.right).join(
            agreeing(np.roll(sample.right, len(sample) // 2)), on=on, how="left"
        )
        gains = counts.select(*on, gain=pl.col("count") - pl.col("count_right").fill_null(0))
        gains = gains.filter(pl.col("gain") > 1).sort("gain", *on, descending=True)
        gains = gains.unique("column", keep="first", maintain_order=True).head(2 * MOST_ATTRIBUTES)
        for a, b, gain in gains.iter_rows():
            attribute = _Attribute(self.columns[0][a], self.columns[1][b])
            if gain >= LEAST_GAIN * np.count_nonzero(~np.isnan(attribute.chance(sample))):
                yield attribute

    def _numeric(self, sample: Pairs) -> Iterable[_Attribute]:
        def numeric(found: dict[int, _Column]) -> list[_Column]:
            filled = {c: column.facts["number"].count() for c, column in sorted(found.items())}
            mostly = [c for c, count in filled.items() if count > len(found[c].facts) / 2]
            return [found[c] for c in sorted(mostly, key=lambda c: -filled[c])[:MOST_NUMERIC_COLUMNS]]

        for left, right in product(*map(numeric, self.columns)):
            x, y = left.numbers[sample.left], right.numbers[sample.right]
            usable = (x != 0) & ~np.isnan(x) & ~np.isnan(y)
            if usable.sum() < 3:
                continue
            ratio = float(np.median(y[usable] / x[usable]))
            attribute = _Attribute(left, right, ratio if ratio > 0 and not 0.7 < ratio < 1.4 else 1.0)
            if np.nanmedian(attribute.chance(sample)) < 0.5 - LEAST_GAIN:
                yield attribute

    def propose(self, search: Search) -> Pairs:
        """Nodes that share a rare value, and those that lie closest in the sharpest numbers."""
        found = [Pairs.none()]
        sharp = [attribute for attribute in self.attributes if attribute.typical > 2]
        found += [nearest(a.left.values, a.right.values, search, 3, 10) for a in sharp if a.scale is None]
        numeric = [attribute for attribute in sharp if attribute.scale is not None][:2]
        if len(numeric) == 2:
            found.append(_closest(numeric, search.offered))
        return Pairs.union(*found)

    def measure(self, pairs: Pairs) -> Floats:
        ratios = [attribute.log_ratio(pairs) for attribute in self.attributes]
        return columns(pairs, *(part(ratio, 0) for ratio in ratios for part in (np.maximum, np.minimum)))


def _closest(attributes: list[_Attribute], open_: tuple[Mask, Mask]) -> Pairs:
    """Nearest neighbours by rank in each attribute: on the map, when they are coordinates."""
    from scipy.spatial import KDTree

    sides = [a.left.numbers * (a.scale or 1) for a in attributes], [a.right.numbers for a in attributes]
    nodes = [
        np.flatnonzero(o & ~np.isnan(numbers).any(axis=0)) for numbers, o in zip(sides, open_, strict=True)
    ]
    points = [
        np.column_stack(
            [np.searchsorted(a.right.ordered, x[kept]) for a, x in zip(attributes, side, strict=True)]
        )
        for side, kept in zip(sides, nodes, strict=True)
    ]
    few, many = (0, 1) if len(nodes[0]) <= len(nodes[1]) else (1, 0)
    if not len(nodes[few]):
        return Pairs.none()
    count = min(3, len(nodes[many]))
    found = Pairs(
        np.repeat(nodes[few], count), nodes[many][KDTree(points[many]).query(points[few], count)[1].ravel()]
    )
    return found.flipped() if few else found
