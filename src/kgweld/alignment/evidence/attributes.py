"""Columns that hold the same attribute: equal or near values count for a pair, others against it."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice, product

import numpy as np
import polars as pl

from kgweld.alignment.evidence.agreement import Agreement, Column
from kgweld.alignment.evidence.base import Evidence, Feature, Matches, columns
from kgweld.alignment.records.sides import Side
from kgweld.sparse.arrays import Floats, Ints, Mask, Pairs, Sparse, column_counts
from kgweld.sparse.products import dots
from kgweld.sparse.searching import Search, nearest

SAMPLE = 2000
MOST_ATTRIBUTES = 16
MOST_NUMERIC_COLUMNS = 20
MOST_ALIKE = 4
# A value that one node has in more columns than this, "true" say, is compared in the fullest of them.
MOST_REPEATS = 24
# Two columns are one attribute when matches agree in them this much more often than strangers.
LEAST_GAIN = 0.3
LEAST_WORTH = 3
SHARED_VOCABULARY = 0.4
# An attribute that typically tells this much is also searched by.
SHARP = 2
# Where attributes tell little even of matches, a pair needs only this much less than a poor match has.
POOR_MATCH, SLACK = 0.2, 6.0
UNSEEN_NODES = 20
CONTRADICTED, UNANSWERED = -1.0, 0.7
CANDIDATES, BUDGET = 3, 10
# The text counts agreement too, so only part of its likelihood ratio is added. The ratios are learned
# already; weights free to move would let false matches that share a key explain their disagreement away.
AGREEMENT, DISAGREEMENT, SPREAD = 0.4, 1.0, 0.08


class _Columns:
    """A side's columns, each made when it is asked for: paths through helper nodes give very many."""

    def __init__(self, side: Side, spelled: bool) -> None:
        self._side, self._spelled, self._made = side, spelled, dict[int, Column]()
        counts = side.facts.group_by("column").agg(pl.len(), numeric=pl.col("number").count() > pl.len() / 2)
        counts = counts.sort("len", "column", descending=[True, False])
        # Both have the fullest first.
        self.fullest: list[int] = counts["column"].to_list()
        self.numeric: list[int] = counts.filter("numeric")["column"].to_list()

    def __getitem__(self, number: int) -> Column:
        if number not in self._made:
            self._made[number] = Column(self._side, self._side.facts.filter(column=number), self._spelled)
        return self._made[number]

    def held(self, nodes: Ints) -> pl.DataFrame:
        """The facts of these nodes, each with its node's place as `pair`."""
        facts = pl.DataFrame({"node": nodes.astype(np.int32)}).with_row_index("pair")
        facts = facts.join(self._side.facts, on="node").select("pair", "column", "key")
        if len(self.fullest) <= MOST_REPEATS:
            return facts
        facts = facts.with_columns(filled=pl.len().over("column"), repeats=pl.len().over("pair", "key"))
        many = facts.filter(pl.col("repeats") > MOST_REPEATS).sort("filled", "column", descending=True)
        many = many.filter(pl.int_range(pl.len()).over("pair", "key") < MOST_REPEATS)
        return pl.concat([facts.filter(pl.col("repeats") <= MOST_REPEATS), many]).drop("filled", "repeats")


class Attributes(Evidence):
    """The mapping of columns is read off the matches, so a shared key counts only if the rest agrees."""

    def __init__(self, left: Side, right: Side, *, linked: bool) -> None:
        """Between `linked` graphs, unequal texts may be translations, and edges single out the pairs."""
        self._sides, self._linked = (left, right), linked
        self._columns = _Columns(left, spelled=not linked), _Columns(right, spelled=not linked)
        # Preparing two columns for comparison is costly, and the same ones come up in each round.
        self._agreement = cache(Agreement)
        self._namesakes = list(self._same_names())

    def learn(self, matches: Matches) -> None:
        sample = matches.sample(SAMPLE)
        found = [*self._numeric(sample), *self._equal(sample), *self._namesakes]
        found += self._alike(sample, {column for a in found for column in (a.left, a.right)})
        chances = {attribute: attribute.chance(sample) for attribute in found}
        self._fit(chances.items())
        self._attributes: list[Agreement] = []
        taken: set[Column] = set()
        for attribute in sorted(chances, key=lambda attribute: -round(attribute.worth, 3)):
            if attribute.worth > LEAST_WORTH and taken.isdisjoint(ends := (attribute.left, attribute.right)):
                self._attributes.append(attribute)
                taken.update(ends)
        del self._attributes[MOST_ATTRIBUTES:]
        # The evidence that singles out a pair from all the others, which even tiny tables are a sample of.
        left, right = (side.size + UNSEEN_NODES for side in self._sides)
        singling = -SLACK if self._linked else np.log(left * right / (len(matches.confident) + 1))
        # Pairs that share a value or two by accident would make disagreement in the others look usual.
        for _ in range(2):
            ratios = _stacked([a.log_ratio(chances[a]) for a in self._attributes], len(sample))
            usual = np.quantile(ratios.sum(axis=0), POOR_MATCH) if len(sample) else np.inf
            self._needed = min(singling, usual - SLACK)
            sound = self._unanswered(ratios) > CONTRADICTED
            self._fit((a, chances[a][sound]) for a in self._attributes)
        self.features = [
            Feature(f"values of {attribute.name}", part, prior, SPREAD)
            for attribute in self._attributes
            for part, prior in (("agree", AGREEMENT), ("differ", DISAGREEMENT))
        ] + [Feature("too few equal values to outweigh those that differ", "log ratio", UNANSWERED, SPREAD)]

    def _unanswered(self, ratios: Floats) -> Floats:
        """The disagreement that leaves a pair short of the evidence needed. Missing values alone do not."""
        return np.asarray(np.clip(ratios.sum(axis=0) - self._needed, np.minimum(ratios, 0).sum(axis=0), 0))

    def _fit(self, chances: Iterable[tuple[Agreement, Floats]]) -> None:
        namesakes = {(a.left, a.right) for a in self._namesakes}
        for attribute, chance in chances:
            attribute.fit(chance, namesakes=(attribute.left, attribute.right) in namesakes)

    def _same_names(self) -> Iterator[Agreement]:
        """Columns of one name that draw on the same vocabulary: an attribute until matches say otherwise."""
        content = self._sides[0].content
        named = {content.names[number].lower(): number for number in sorted(self._columns[1].fullest)}
        for number in self._columns[0].fullest[: 4 * MOST_ATTRIBUTES]:
            if number not in content.keys and (name := content.names[number].lower()) in named:
                left, right = self._columns[0][number], self._columns[1][named[name]]
                if left.spelling and right.spelling:
                    a, b = left.spelling.counts, right.spelling.counts
                else:
                    a, b = column_counts(left.values), column_counts(right.values)
                if a[b > 0].sum() > SHARED_VOCABULARY * a.sum():
                    yield self._agreement(left, right)

    def _equal(self, sample: Pairs) -> Iterator[Agreement]:
        def agreeing(pair: pl.Expr) -> pl.DataFrame:
            shared = left.join(right.with_columns(pair), on=["pair", "key"])
            return shared.group_by(on).agg(count=pl.col("pair").n_unique().cast(pl.Int32))

        left, right = self._columns[0].held(sample.left), self._columns[1].held(sample.right)
        on, stranger = ["column", "column_right"], (pl.col("pair") + len(sample) // 2) % len(sample)
        counts = agreeing(pl.col("pair")).join(agreeing(stranger), on=on, how="left")
        gains = counts.select(*on, gain=pl.col("count") - pl.col("count_right").fill_null(0))
        gains = gains.filter(pl.col("gain") > 1).sort("gain", *on, descending=True)
        gains = gains.filter(pl.col("column").is_first_distinct()).head(2 * MOST_ATTRIBUTES)
        for a, b, gain in gains.iter_rows():
            attribute = self._agreement(self._columns[0][a], self._columns[1][b])
            if gain >= LEAST_GAIN * np.count_nonzero(~np.isnan(attribute.chance(sample))):
                yield attribute

    def _alike(self, sample: Pairs, taken: set[Column]) -> Iterator[Agreement]:
        """Columns whose values are seldom equal but mostly spelled alike: "Acme Corp", "Acme Corporation"."""

        def spelled(found: _Columns, nodes: Ints) -> list[tuple[Column, Sparse]]:
            free = (found[number] for number in found.fullest if found[number] not in taken)
            texts = ((c, c.spelling.vectors(nodes)) for c in islice(free, MOST_ATTRIBUTES) if c.spelling)
            return list(islice(texts, MOST_ALIKE))

        rows = Pairs(np.arange(len(sample)), np.arange(len(sample)))
        for (left, x), (right, y) in product(*map(spelled, self._columns, (sample.left, sample.right))):
            if (dots(x, y, rows) - dots(x, y, rows.shuffled())).sum() > LEAST_GAIN * (len(sample) + 1):
                yield self._agreement(left, right)

    def _numeric(self, sample: Pairs) -> Iterator[Agreement]:
        def numeric(found: _Columns) -> list[Column]:
            return [found[number] for number in found.numeric[:MOST_NUMERIC_COLUMNS]]

        for left, right in product(*map(numeric, self._columns)):
            x, y = left.numbers[sample.left], right.numbers[sample.right]
            usable = (x != 0) & ~np.isnan(x) & ~np.isnan(y)
            if usable.sum() < 3:
                continue
            # A ratio far from one is another unit.
            ratio = float(np.median(y[usable] / x[usable]))
            attribute = self._agreement(left, right, ratio if ratio > 0 and not 0.7 < ratio < 1.4 else 1.0)
            if np.nanmedian(attribute.chance(sample)) < 0.5 - LEAST_GAIN:
                yield attribute

    def propose(self, search: Search) -> Pairs:
        """Nodes that share a rare value, and those that lie closest in the two sharpest numbers."""
        sharp = [attribute for attribute in self._attributes if attribute.typical > SHARP]
        found = [
            nearest(a.left.values, a.right.values, search, CANDIDATES, BUDGET) for a in sharp if not a.scale
        ]
        if len(numeric := [attribute for attribute in sharp if attribute.scale][:2]) == 2:
            found.append(_closest(numeric, search.offered))
        return Pairs.union(Pairs.none(), *found)

    def measure(self, pairs: Pairs) -> Floats:
        ratios = [attribute.log_ratio(attribute.chance(pairs)) for attribute in self._attributes]
        parts = [part(ratio, 0) for ratio in ratios for part in (np.maximum, np.minimum)]
        return columns(pairs, *parts, self._unanswered(_stacked(ratios, len(pairs))))


def _stacked(ratios: list[Floats], count: int) -> Floats:
    return np.array(ratios).reshape(len(ratios), count)


def _closest(attributes: list[Agreement], offered: tuple[Mask, Mask]) -> Pairs:
    """Nearest neighbours by rank in each attribute: on the map, when they are coordinates."""
    from scipy.spatial import KDTree

    nodes, points = [], []
    for side, open_ in enumerate(offered):
        numbers = [a.right.numbers if side else a.left.numbers * (a.scale or 1) for a in attributes]
        nodes.append(np.flatnonzero(open_ & ~np.isnan(numbers).any(axis=0)))
        places = [
            np.searchsorted(a.right.ordered, x[nodes[-1]]) for a, x in zip(attributes, numbers, strict=True)
        ]
        points.append(np.column_stack(places))
    few, many = (0, 1) if len(nodes[0]) <= len(nodes[1]) else (1, 0)
    if not len(nodes[few]):
        return Pairs.none()
    count = min(CANDIDATES, len(nodes[many]))
    closest = KDTree(points[many]).query(points[few], count)[1].ravel()
    found = Pairs(np.repeat(nodes[few], count), nodes[many][closest])
    return found.flipped() if few else found
