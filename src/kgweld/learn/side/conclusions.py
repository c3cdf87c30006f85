"""What mined rules conclude that the training facts do not state."""

import numpy as np

from kgweld.learn.dataset import Dataset, Ids, Scores, Triples, directed
from kgweld.learn.job import Job
from kgweld.learn.models.rules import Rules
from kgweld.learn.rules.firings import Firings, summarise
from kgweld.learn.rules.links import NOTHING
from kgweld.learn.suggestions.slots import Slots

# A rule that names more answers to one query is sure of none of them.
MOST_ANSWERS = 10


def conclusions(data: Dataset, job: Job, count: int, confidence: float) -> tuple[Triples, Scores]:
    """Directed triples, and the confidence of each one's surest rule.

    The rules are applied to the `count` queries that most likely lack an answer.
    """
    book, slots = Rules.mined(data, job, practice=0).book, Slots(data, data.train)
    preferred = np.argsort(-data.degrees, kind="stable")
    anchors, relations, _, demand = slots.vacancies(np.flatnonzero(slots.usual), preferred)
    chosen = np.argsort(-demand, kind="stable")[:count]
    queries = np.column_stack([anchors[chosen], relations[chosen], np.full((len(chosen), 2), [-1, NOTHING])])

    def read(rows: Ids, firings: Firings) -> tuple[Triples, Scores]:
        evidence = summarise(firings, queries[rows, :1], others=True)
        best, asked = evidence.summaries[:, -1], evidence.queries
        triples = np.column_stack([queries[rows[asked], :2], evidence.entities])
        sure = np.flatnonzero(best >= confidence)
        sure = sure[~slots.is_stated(triples[sure])]
        sure = sure[np.bincount(asked[sure])[asked[sure]] <= MOST_ANSWERS]
        return triples[sure], best[sure]

    found = [
        (data.train[:0], np.zeros(0, np.float32)),
        *book.apply(np.ascontiguousarray(queries, np.int64), read),
    ]
    triples, confidences = (np.concatenate(part) for part in zip(*found, strict=True))
    triples = directed(slots.as_stated(triples), data.relation_count)
    return triples, np.tile(confidences, 2)
