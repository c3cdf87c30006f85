"""EnAli: LSH blocking, a similarity for each attribute, and a two-class mixture of them fitted by EM.

One mixture is fitted to the candidates of all sources, and a missing value adds nothing to either class.
Ours: attributes are paired by their values; a tuple is scored by its pairs; and the E-step is the shared
assignment, so that the class of matches cannot drift to pairs that are merely related.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kgweld.alignment.matching.comparison import match_price
from kgweld.alignment.matching.hashing import buckets, meetings
from kgweld.alignment.methods.attributes import Attribute, shared_attributes
from kgweld.alignment.methods.method import FEWEST_HELD_OUT, Method, Need, Task
from kgweld.alignment.methods.similarity import Listed, Similarity
from kgweld.alignment.methods.unseeded import standing_out
from kgweld.alignment.scoring.assignment import assign
from kgweld.errors import check, check_choice
from kgweld.sparse.arrays import Floats, Pairs, ranks

DISTRIBUTIONS = "gaussian", "multinomial", "bernoulli"
# Attributes this varied are hashed. Less varied ones than the second are categories: equal or not.
IDENTIFYING, CATEGORICAL = 0.6, 0.3
CANDIDATES = 10
BINS, EQUAL = 10, 0.999
LEAST_SPREAD, LEAST_GAP = 0.1, 0.01
# EM starts from log-odds that rise this steeply with the mean similarity, and are even at one half.
START = 12


@dataclass(frozen=True)
class EnAli(Method):
    """`distribution` is that of the similarities of text. With `bernoulli` all values are equal or not."""

    held_out: int = 0
    bands: int = 40
    rows: int = 2
    distribution: str = "multinomial"
    rounds: int = 12
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice(self, "distribution", DISTRIBUTIONS)
        for name in "bands", "rows", "rounds":
            check(self, name, 1 <= getattr(self, name) <= 500, "from 1 to 500")

    def needs(self) -> Collection[Need]:
        return [Need.LITERALS]

    def compare(self, task: Task) -> Similarity:
        return next(self.compare_all([task]))

    def compare_all(self, tasks: Sequence[Task]) -> Iterator[Similarity]:
        sides = {id(side): side for task in tasks for side in (task.left, task.right)}
        ends = [(list(sides).index(id(task.left)), list(sides).index(id(task.right))) for task in tasks]
        attributes = shared_attributes(list(sides.values())) if tasks else []
        if not attributes:
            return (Listed(Pairs.none(), np.zeros(0), notes=["No attribute is shared."]) for _ in tasks)
        candidates = self._blocked(attributes, ends)
        similarities = np.vstack(
            [
                np.column_stack([self._similarity(attribute, *two, pairs) for attribute in attributes])
                for two, pairs in zip(ends, candidates, strict=True)
            ]
        )
        kinds = list(map(self._distribution, attributes))
        means = _split(np.nansum(similarities, 1) / ((~np.isnan(similarities)).sum(1) + 0.1), candidates)
        parts, priors = self._mixture(similarities, means, kinds, candidates, tasks)
        topics = [f"how alike they are in {attribute.name}" for attribute in attributes]
        return (
            Listed(pairs, values, topics=topics, intercept=prior if _overlap(task, pairs, mean) else None)
            for task, pairs, values, prior, mean in zip(tasks, candidates, parts, priors, means, strict=True)
        )

    def _blocked(self, attributes: list[Attribute], ends: list[tuple[int, int]]) -> list[Pairs]:
        """Each node keeps the partners that it shares most buckets with."""
        hashed = [a for a in attributes if a.variety > IDENTIFYING] or attributes[:1]
        found = [buckets(a.tokens, self.bands, self.rows, self.seed + at) for at, a in enumerate(hashed)]
        candidates = []
        for left, right in ends:
            pairs, count = meetings((sides[left], sides[right]) for sides in found)
            candidates.append(
                pairs[np.minimum(ranks(pairs.left, count), ranks(pairs.right, count)) < CANDIDATES]
            )
        return candidates

    def _distribution(self, attribute: Attribute) -> str:
        if self.distribution == "bernoulli" or attribute.variety < CATEGORICAL:
            return "bernoulli"
        return self.distribution if attribute.numbers is None else "exponential"

    def _similarity(self, attribute: Attribute, left: int, right: int, pairs: Pairs) -> Floats:
        if attribute.numbers is None or self._distribution(attribute) == "bernoulli":
            cosines = attribute.cosines(left, right, pairs)
            return np.floor(cosines / EQUAL) if self._distribution(attribute) == "bernoulli" else cosines
        # The share of all values that lie between the two, so that units and skew do not matter.
        a, b = attribute.numbers[left][pairs.left], attribute.numbers[right][pairs.right]
        values = np.sort(np.concatenate(attribute.numbers))
        values = values[~np.isnan(values)]
        gap = np.abs(np.searchsorted(values, a) - np.searchsorted(values, b)) / len(values)
        return np.where(np.isnan(a + b), np.nan, 1 - gap)

    def _mixture(
        self, x: Floats, means: list[Floats], kinds: list[str], candidates: list[Pairs], tasks: Sequence[Task]
    ) -> tuple[list[Floats], list[float]]:
        """For each task, its candidates' log-likelihood ratios by attribute, and their prior log-odds."""
        seen, parts = ~np.isnan(x), np.zeros(x.shape, np.float32)
        odds = [START * (mean - 0.5) for mean in means]
        for _ in range(self.rounds):
            beliefs = list(map(assign, candidates, odds))
            p = np.concatenate(beliefs)
            for column, (kind, rows) in enumerate(zip(kinds, seen.T, strict=True)):
                own, matched = x[rows, column], p[rows]
                parts[rows, column] = _log_density(kind, own, matched) - _log_density(kind, own, 1 - matched)
            priors = list(map(_prior, beliefs, tasks))
            odds = [
                own.sum(axis=1) + prior for own, prior in zip(_split(parts, candidates), priors, strict=True)
            ]
        return _split(parts, candidates), priors


def _overlap(task: Task, pairs: Pairs, means: Floats) -> bool:
    """EM finds two classes among strangers too, so its odds count only if something shows true pairs."""
    values, unaided = means.round(5), replace(task, known=Pairs.none())
    return len(task.known) >= FEWEST_HELD_OUT or bool(standing_out(unaided, pairs, values, values).any())


def _prior(p: Floats, task: Task) -> float:
    return float(np.log((p.sum() + 1) / ((1 - p).sum() + 1))) - match_price(p.sum(), task.sizes)


def _split(values: Floats, candidates: list[Pairs]) -> list[Floats]:
    return np.split(values, np.cumsum([len(pairs) for pairs in candidates])[:-1])


def _log_density(kind: str, x: Floats, weights: Floats) -> Floats:
    """The M-step: each similarity's density under the distribution that fits them best, so weighted."""
    total = weights.sum() + 1
    if kind == "exponential":
        gap = LEAST_GAP + (weights @ (1 - x) + 0.3) / total
        return np.asarray(-(1 - x) / gap - np.log(gap))
    if kind == "gaussian":
        mean = (weights @ x + 0.5) / total
        spread = max(np.sqrt((weights @ (x - mean) ** 2 + 0.1) / total), LEAST_SPREAD)
        return np.asarray(-(((x - mean) / spread) ** 2) / 2 - np.log(spread))
    size = 2 if kind == "bernoulli" else BINS + 1
    bins = (x / EQUAL * (size - 1)).astype(np.intp)
    return np.asarray(np.log((np.bincount(bins, weights, size) + 1) / (total - 1 + size))[bins])
