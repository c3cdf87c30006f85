"""Asking a model for the best new answers of some slots, and keeping all that a probability needs."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kgweld.learn.dataset import Ids, Scores, Triples
from kgweld.learn.predictor import Predictor
from kgweld.learn.ranking import Answers, batches, query_codes
from kgweld.learn.suggestions.slots import Slots
from kgweld.progress import step
from kgweld.sparse.arrays import Floats, Mask

# An answer is compared with this many of the best.
LEADERS = 32
# Stands for minus infinity, so that differences of scores stay numbers.
FLOOR = -1e30
NO_TRIPLES = np.zeros((0, 3), np.int64)
_USUAL_VALIDATION, _FEWEST_QUERIES = 2000, 256


@dataclass(frozen=True)
class Shortlists:
    """For each slot: `anchors`, `relations`, the scores of its `leaders`, the mean score of `stated` answers.

    For each candidate: its `slot`, `answers`, `scores`, `ranks` among new answers, and if it `is_listed`
    among the best, rather than only wanted.
    """

    anchors: Ids
    relations: Ids
    leaders: Floats
    stated: Floats
    slot: Ids
    answers: Ids
    scores: Floats
    ranks: Floats
    is_listed: Mask

    @property
    def examples(self) -> Triples:
        return np.column_stack([self.anchors[self.slot], self.relations[self.slot], self.answers])

    def slot_of(self, queries: Triples) -> Ids:
        own = query_codes(self.anchors, self.relations)
        return np.searchsorted(own, query_codes(queries[:, 0], queries[:, 1]))

    def place_of(self, wanted: Triples) -> Ids:
        """Which candidate each of the directed triples is."""
        return np.searchsorted(
            query_codes(self.answers, self.slot), query_codes(wanted[:, 2], self.slot_of(wanted))
        )


def affordable(predictor: Predictor, validations: float, scores: float) -> int:
    """A number of queries. The size of a model's validations shows their cost, so no clock is read."""
    validation = 2 * min(getattr(predictor.settings, "validation", _USUAL_VALIDATION), _USUAL_VALIDATION)
    return int(max(_FEWEST_QUERIES, min(validations * validation, scores / predictor.data.entity_count)))


def shortlist(
    predictor: Predictor, slots: Slots, queries: Triples, width: int, wanted: Triples = NO_TRIPLES
) -> Shortlists:
    """The `width` best new answers to `queries` and to the queries of `wanted`, and the wanted answers.

    Of equal scores, the relation's commoner answer is listed first.
    """
    asked = np.concatenate([queries[:, :2], wanted[:, :2]])
    codes = np.unique(query_codes(asked[:, 0], asked[:, 1]))
    anchors, relations = codes & 0xFFFFFFFF, codes >> 32
    rows, extras = Answers(np.unique(wanted, axis=0)).of(anchors, relations)
    bounds = np.searchsorted(rows, np.arange(len(codes) + 1))
    extra_scores = np.zeros(len(rows), np.float32)
    leaders, stated = np.full((len(codes), LEADERS), FLOOR), np.full(len(codes), np.nan)
    ties = lru_cache(1)(lambda relation: np.arange(slots.entity_count) - (slots.popularity(relation) << 32))
    found: list[tuple[Ids, Floats, Floats, Mask]] = [
        (np.zeros(0, np.int64), np.zeros(0), np.zeros(0), np.zeros(0, bool))
    ]
    parts = list(batches(len(codes), slots.entity_count))
    with step("Score", len(parts)) as advance:
        for part in parts:
            scores = _scores(predictor, slots, anchors[part], relations[part])
            own = slice(bounds[part.start], bounds[part.stop])
            extra_scores[own] = scores[rows[own] - part.start, extras[own]]
            stated[part] = _take_out_stated(scores, slots, anchors[part], relations[part])
            for number, row in enumerate(scores, part.start):
                rising = np.sort(row)
                rising = rising[: np.searchsorted(rising, np.float32(np.nan))]
                leaders[number, : min(LEADERS, len(rising))] = rising[: -LEADERS - 1 : -1]
                best, cut = _best(row, rising, width)
                if len(cut) > width - len(best):
                    cut = cut[np.argpartition(ties(relations[number])[cut], width - len(best))]
                own = slice(bounds[number], bounds[number + 1])
                listed = np.concatenate([best, cut[: width - len(best)]])
                found.append(_ranked(row, rising, listed, extras[own], extra_scores[own]))
            advance()
    slot = np.repeat(np.arange(len(codes)), [len(own[0]) for own in found[1:]] or 0)
    columns = (np.concatenate(column) for column in zip(*found, strict=True))
    return Shortlists(anchors, relations, leaders, stated, slot, *columns)


def bounded(scores: Scores) -> Scores:
    """In place. What is not a number counts as the lowest."""
    np.fmax(scores, FLOOR, out=scores)
    np.minimum(scores, -FLOOR, out=scores)
    return scores


def _scores(predictor: Predictor, slots: Slots, anchors: Ids, relations: Ids) -> Scores:
    scores = bounded(predictor.scores(anchors, relations))
    no_loop = np.flatnonzero(~slots.loops[relations])
    scores[no_loop, anchors[no_loop]] = FLOOR
    return scores


def _take_out_stated(scores: Scores, slots: Slots, anchors: Ids, relations: Ids) -> Floats:
    """Turn what is no new answer into NaN. Returns each row's mean score of stated answers, or NaN."""
    rows, answers = slots.answers.of(anchors, relations)
    real = scores[rows, answers] > FLOOR
    counts = np.bincount(rows[real], minlength=len(scores))
    sums = np.bincount(rows[real], scores[rows, answers][real], len(scores))
    no_loop = np.flatnonzero(~slots.loops[relations])
    scores[rows, answers] = scores[no_loop, anchors[no_loop]] = np.nan
    return sums / np.where(counts, counts, np.nan)


def _best(row: Scores, rising: Scores, width: int) -> tuple[Ids, Ids]:
    """The entities above the last of the best `width`, and those that tie with it."""
    cut = rising[-min(width, len(rising))] if width and len(rising) else np.inf
    reached = np.flatnonzero(row >= cut)
    above = row[reached] > cut
    return reached[above], reached[~above]


def _ranked(
    row: Scores, rising: Scores, listed: Ids, extras: Ids, extra_scores: Scores
) -> tuple[Ids, Floats, Floats, Mask]:
    answers, first = np.unique(np.concatenate([listed, extras]), return_index=True)
    scores = np.concatenate([row[listed], extra_scores])[first]
    below, up_to = np.searchsorted(rising, scores), np.searchsorted(rising, scores, "right")
    ranks = len(rising) - up_to + (np.maximum(up_to - below, 1) + 1) / 2
    return answers, scores.astype(np.float64), ranks, first < len(listed)
