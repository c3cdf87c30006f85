"""The one protocol: filtered, both directions, every entity a candidate, ties at their mean rank."""

from collections.abc import Callable, Iterator

import numpy as np
import numpy.typing as npt

from kgweld.learn.dataset import Dataset, Ids, Scores, Triples, directed
from kgweld.sparse.keys import Index

# A new array with a row for each anchor and directed relation, and a score for each entity.
Scorer = Callable[[Ids, Ids], Scores]
Ranks = npt.NDArray[np.float64]

# The scores held at once. Fewer queries at a time would spend their time reading the entities' vectors.
MOST_SCORES, FEWEST_QUERIES = 1 << 22, 64


class Answers:
    """The answers that directed triples give to each query."""

    def __init__(self, examples: Triples) -> None:
        self._queries, self._answers = Index(query_codes(examples[:, 0], examples[:, 1])), examples[:, 2]

    def of(self, anchors: Ids, relations: Ids) -> tuple[Ids, Ids]:
        """The place of a query and one of its answers, for every answer."""
        places, rows = self._queries.all(query_codes(anchors, relations))
        return places, self._answers[rows]


def query_codes(anchors: Ids, relations: Ids) -> Ids:
    """Sorted by these, the queries of one relation lie together."""
    return relations << 32 | anchors


def batches(count: int, entity_count: int) -> Iterator[slice]:
    """Parts of `count` queries whose scores fit in memory."""
    size = max(FEWEST_QUERIES, MOST_SCORES // entity_count)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def rank(score: Scorer, examples: Triples, known: Answers, entity_count: int) -> Ranks:
    """The rank of each directed triple's answer among the entities that are not `known` answers.

    Each distinct query is scored once. A score that is not a number counts as the lowest.
    """
    codes, query_of = np.unique(query_codes(examples[:, 0], examples[:, 1]), return_inverse=True)
    order = np.argsort(query_of, kind="stable")
    bounds = np.searchsorted(query_of[order], np.arange(len(codes) + 1))
    ranks = np.empty(len(examples))
    for part in batches(len(codes), entity_count):
        anchors, relations = codes[part] & 0xFFFFFFFF, codes[part] >> 32
        scores = score(anchors, relations)
        if np.isnan(scores.max()):
            scores[np.isnan(scores)] = -np.inf
        own = order[bounds[part.start] : bounds[part.stop]]
        rows, answers = query_of[own] - part.start, examples[own, 2]
        bars = scores[rows, answers]
        # Not a number is neither above nor equal to anything, which takes an entity out of the race.
        scores[known.of(anchors, relations)] = np.nan
        ranks[own] = _mean_ranks(scores, rows, answers, bars)
    return ranks


def _mean_ranks(scores: Scores, rows: Ids, answers: Ids, bars: Scores) -> Ranks:
    is_listed = ~np.isnan(scores[rows, answers])
    # Counting a row at a time stays in the cache, and is several times quicker than summing a matrix.
    doubled = [
        np.count_nonzero(scores[row] > bar) + np.count_nonzero(scores[row] >= bar)
        for row, bar in zip(rows.tolist(), bars, strict=True)
    ]
    ranks: Ranks = 1 + (np.array(doubled) - is_listed) / 2
    return ranks


class Validation:
    """A sample of the validation split, in both directions, and the answers known while training."""

    def __init__(self, data: Dataset, triples: int) -> None:
        self._entity_count = data.entity_count
        self.examples = directed(data.valid[:triples], data.relation_count)
        self.known = Answers(directed(np.concatenate([data.train, data.valid]), data.relation_count))

    def mrr(self, score: Scorer) -> float | None:
        """None if the graph has no validation triples."""
        if not len(self.examples):
            return None
        return float(np.mean(1 / rank(score, self.examples, self.known, self._entity_count)))
