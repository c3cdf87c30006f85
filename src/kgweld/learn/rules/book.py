"""Applying rules to queries, and the signals from which an entity's score is blended."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from kgweld.learn.blending import Contests, by_relation
from kgweld.learn.dataset import Dataset, Ids, Scores
from kgweld.learn.rules import background
from kgweld.learn.rules.constants import fire_constants
from kgweld.learn.rules.firings import QUERIES_AT_ONCE, SUMMARY, Evidence, Firings, summarise
from kgweld.learn.rules.links import NOTHING, Index, Queries
from kgweld.learn.rules.paths import PathRules, Tree, follow
from kgweld.sparse.threads import in_parallel

Result = TypeVar("Result")

# Each figure of a summary gives log(1 + figure / scale) for a fine scale and a coarse one.
SCALES = 0.002, 0.2
# The signals are those, the background's, and whether the entity is the anchor.
OF_RULES = len(SCALES) * SUMMARY
SIGNALS = OF_RULES + background.SIGNALS + 1
# The rivals of a contest: those drawn from the entities that a rule names, and from the rest.
NAMED_RIVALS, OTHER_RIVALS = 28, 12


def plain_weights() -> Scores:
    """The surest rule decides, and then how common the answer is."""
    weights = np.zeros(SIGNALS, np.float32)
    weights[SUMMARY - 1], weights[OF_RULES + 1] = 1.5, 0.3
    return weights


class Book:
    """The rules of one graph. `weights` has a row for each directed relation."""

    def __init__(self, data: Dataset, breadth: int) -> None:
        self.index, self.breadth = Index(data), breadth
        self.background = background.Background(self.index)
        self.weights = np.tile(plain_weights(), (self.index.directions, 1))
        self._spare: list[Firings] = []
        self.adopt(PathRules.uncounted(np.zeros((0, 2), np.int64)))

    def adopt(self, rules: PathRules) -> None:
        self.rules = rules.with_prefixes()
        self._tree = Tree.of(self.rules, self.index.directions)

    @contextmanager
    def buffers(self) -> Iterator[Firings]:
        """For one thread to use."""
        try:
            firings = self._spare.pop()
        except IndexError:
            firings = Firings.empty(self.index.data.entity_count, len(self.index.sizes))
        yield firings
        self._spare.append(firings)

    def apply(self, queries: Queries, read: Callable[[Ids, Firings], Result]) -> list[Result]:
        """Fire the rules for a few queries of one relation at a time. `read` gets their places."""

        def work(rows: Ids) -> Result:
            with self.buffers() as firings:
                follow(self.index, self._tree, queries[rows], self.breadth, firings)
                fire_constants(self.index.links, queries[rows], firings)
                return read(rows, firings)

        groups = by_relation(queries[:, 1])
        return in_parallel(
            work, (part for own in groups for part in np.array_split(own, -(-len(own) // QUERIES_AT_ONCE)))
        )

    def scores(self, anchors: Ids, relations: Ids) -> Scores:
        scores = np.empty((len(anchors), self.index.data.entity_count), np.float32)

        def read(rows: Ids, firings: Firings) -> None:
            relation = relations[rows[0]]
            weights, evidence = self.weights[relation], summarise(firings, anchors[rows, None], others=True)
            scores[rows] = _weighted(self.background.signals(relation), weights[OF_RULES:-1])
            gains = _weighted(_strengths(evidence.summaries), weights[:OF_RULES])
            gains[evidence.wanted] += weights[-1]
            scores[rows[evidence.queries], evidence.entities] += gains

        nothing = np.full((len(anchors), 2), [-1, NOTHING])
        self.apply(np.ascontiguousarray(np.column_stack([anchors, relations, nothing]), np.int64), read)
        return scores

    def answer_scores(self, queries: Queries, firings: Firings) -> Scores:
        evidence = summarise(firings, queries[:, 2:3], others=False)
        return _weighted(self._signals(queries, evidence, evidence.wanted)[:, 0], self.weights[queries[0, 1]])

    def contests(self, queries: Queries, firings: Firings, random: np.random.Generator) -> Contests:
        index, count = self.index, len(queries)
        strangers, log_chances = self._strangers(queries[0, 1], (count, OTHER_RIVALS), random)
        evidence = summarise(firings, np.column_stack([queries[:, 2], strangers]), others=True)
        groups, best = index.groups(queries[:, 0], queries[:, 1]), evidence.summaries[:, -1]
        is_known = index.holds(groups[evidence.queries], evidence.entities)

        # Evenly spaced points along the confidences of each query's named entities.
        line = np.append(0, np.cumsum(best * ~is_known, dtype=np.float64))
        lows, totals = line[evidence.bounds[:-1], None], np.diff(line[evidence.bounds])[:, None]
        points = lows + totals * (np.arange(NAMED_RIVALS) + random.random((count, 1))) / NAMED_RIVALS
        named = np.minimum(np.searchsorted(line, points, "right"), evidence.bounds[1:, None]) - 1
        others = evidence.wanted[:, 1:]
        with np.errstate(divide="ignore"):
            log_weights = [
                np.zeros((count, 1)),
                np.where(is_known[others] | (best[others] > 0), -np.inf, -log_chances - np.log(OTHER_RIVALS)),
                np.log(totals / NAMED_RIVALS / np.maximum(best[named], 1e-9)),
            ]
        signals = self._signals(queries, evidence, np.hstack([evidence.wanted, named]))
        return Contests(queries[:, 1], signals, np.hstack(log_weights).astype(np.float32))

    def _strangers(
        self, relation: int, shape: tuple[int, int], random: np.random.Generator
    ) -> tuple[Ids, Scores]:
        """Half are any entity, and half are answers to the relation. Gives the log of each one's chance."""
        index, entity_count = self.index, self.index.data.entity_count
        inverse = index.inverse(np.array(relation))
        answers = index.owners[index.members[inverse]]
        drawn = random.integers(entity_count, size=shape)
        drawn[:, ::2] = random.choice(answers, drawn[:, ::2].shape)
        return drawn, np.log((1 / entity_count + (index.groups(drawn, inverse) >= 0) / len(answers)) / 2)

    def _signals(self, queries: Queries, evidence: Evidence, rows: Ids) -> Scores:
        """Of some `rows` of the evidence for each query."""
        entities = evidence.entities[rows]
        hidden = (entities == queries[:, 2:3]) & (queries[:, 3:] != NOTHING)
        common = self.background.signals(queries[0, 1], entities.ravel(), hidden.ravel().astype(np.int64))
        parts = (
            _strengths(evidence.summaries[rows]),
            common.reshape(*rows.shape, -1),
            entities == queries[:, :1],
        )
        return np.dstack(parts)


def _strengths(summaries: Scores) -> Scores:
    return np.log(1 + np.concatenate([summaries / scale for scale in SCALES], axis=-1))


def _weighted(signals: Scores, weights: Scores) -> Scores:
    """Unlike a matrix product, this gives equal rows equal sums, on any number of threads."""
    sums: Scores = np.einsum("ij,j->i", signals, weights)
    return sums
