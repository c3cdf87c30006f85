"""What rules say of a few queries at a time, and its summary for each entity that they name."""

from typing import NamedTuple, Self

import numpy as np
import numpy.typing as npt

from kgweld.learn.dataset import Ids, Scores
from kgweld.learn.rules.links import Numbers, kernel

# The kinds of rule: a path of one step; a longer one; one whose constant is the answer, or the anchor.
DIRECT, PATH, FIXED_ANSWER, FIXED_ANCHOR = range(KINDS := 4)
# An entity's summary: for each kind its best confidence and their sum, and then the best of all.
SUMMARY = 2 * KINDS + 1
# A confidence is support / (cases + CAUTION), so that a few lucky cases do not make a rule.
CAUTION = 5
LEAST_CONFIDENCE = 0.0005
QUERIES_AT_ONCE, MOST_FIRINGS, MOST_STEPS = 64, 1 << 16, 8
# The columns of `Firings.reasons`. A source is a path rule's node, or the group that meets a condition.
KIND, SOURCE, SUPPORT, CASES, TRAIL = range(5)


class Firings(NamedTuple):
    """Buffers that are used again and again. A firing is one rule naming one entity for one query.

    bounds: where each query's firings start, for path rules and then for rules with constants.
    cells: the counter of a path rule that the firing belongs to.
    best, reasons: the surest rule that names the query's answer.
    counts, touched, masses: scratch. The first and the last are all zero between queries.
    """

    bounds: Ids
    entities: Numbers
    kinds: npt.NDArray[np.uint8]
    confidences: Scores
    cells: Numbers
    best: Scores
    reasons: Ids
    counts: Numbers
    touched: Numbers
    masses: Scores

    @classmethod
    def empty(cls, entity_count: int, group_count: int) -> Self:
        room = 2 * QUERIES_AT_ONCE * MOST_FIRINGS
        # The scratch is by groups or by entities. With entities that have no link, either may be more.
        places = max(entity_count, group_count)
        return cls(
            np.zeros((2, QUERIES_AT_ONCE + 1), np.int64),
            np.empty(room, np.int32),
            np.empty(room, np.uint8),
            np.empty(room, np.float32),
            np.empty(room, np.int32),
            np.zeros(QUERIES_AT_ONCE, np.float32),
            np.zeros((QUERIES_AT_ONCE, TRAIL + MOST_STEPS), np.int64),
            np.zeros(places, np.int32),
            np.empty(places, np.int32),
            np.zeros(entity_count, np.float32),
        )


class Evidence(NamedTuple):
    """A row for each query and entity, a query's from `bounds` on. `wanted` has the rows asked for."""

    bounds: Ids
    entities: Ids
    summaries: Scores
    wanted: Ids

    @property
    def queries(self) -> Ids:
        return np.repeat(np.arange(len(self.wanted)), np.diff(self.bounds))


def summarise(firings: Firings, wanted: Ids, *, others: bool) -> Evidence:
    """Of the entities `wanted` for each query, and of all `others` that a rule names."""
    count = len(wanted)
    room = wanted.size + others * min(firings.bounds[1, count], count * len(firings.masses))
    summaries = np.empty((room, SUMMARY), np.float32)
    found = Evidence(np.zeros(count + 1, np.int64), np.empty(room, np.int64), summaries, wanted.copy())
    _summarise(firings, others, found)
    used = found.bounds[-1]
    return found._replace(entities=found.entities[:used], summaries=summaries[:used])


@kernel
def _summarise(firings: Firings, others: bool, evidence: Evidence) -> None:
    bounds, entities, summaries, wanted = evidence
    # An entity's row, plus one.
    rows, used = firings.counts, 0
    for query in range(len(wanted)):
        for place in range(wanted.shape[1]):
            entity = wanted[query, place]
            if not rows[entity]:
                entities[used], rows[entity] = entity, used + 1
                for column in range(SUMMARY):
                    summaries[used, column] = 0
                used += 1
            wanted[query, place] = rows[entity] - 1
        for part in range(2):
            for firing in range(firings.bounds[part, query], firings.bounds[part, query + 1]):
                entity = firings.entities[firing]
                if not rows[entity]:
                    if not others:
                        continue
                    entities[used], rows[entity] = entity, used + 1
                    for column in range(SUMMARY):
                        summaries[used, column] = 0
                    used += 1
                row, kind, confidence = rows[entity] - 1, firings.kinds[firing], firings.confidences[firing]
                summaries[row, kind] = max(summaries[row, kind], confidence)
                summaries[row, KINDS + kind] += confidence
                summaries[row, SUMMARY - 1] = max(summaries[row, SUMMARY - 1], confidence)
        bounds[query + 1] = used
        for row in range(bounds[query], used):
            rows[entities[row]] = 0
