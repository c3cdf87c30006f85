"""The likeliest missing facts of an entity, of a relation, or of a whole graph, at a bounded cost."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kgweld.learn.dataset import TRIPLE, Ids, Triples
from kgweld.learn.suggestions.forecast import Forecast
from kgweld.learn.suggestions.shortlists import LEADERS, affordable
from kgweld.learn.suggestions.slots import Slots
from kgweld.sparse.arrays import Floats, Mask, ranks

# A search costs at most so many validations and scores, unless more facts are wanted than that has queries.
MOST_VALIDATIONS, MOST_SCORES, MOST_CANDIDATES = 3, 1.5e8, 50_000
# This share of the queries goes evenly to all relations, to find where the model is sure.
PILOT_SHARE = 0.25
# An entity with this many facts is half as well understood as any.
HALF_KNOWN = 3
# An entity is of the right kind if this share of those like it are answers to the relation.
RIGHT_KIND = 0.25
DIGITS = 6


@dataclass(frozen=True)
class Found:
    """`facts` has `head`, `relation` and `tail` as numbers, and `probability`, the likeliest first.

    A search also says if it `asked_back`: from the tail, for the head.
    searched: the share of the slots in question that the model was asked about.
    """

    facts: pl.DataFrame
    searched: float = 1.0


def frame(triples: Triples) -> pl.DataFrame:
    return pl.DataFrame({end: triples[:, place] for place, end in enumerate(TRIPLE)})


def of_slot(forecast: Forecast, anchor: int, relation: int, top: int) -> Found:
    found = forecast.answers(np.array([[anchor, relation]]), max(top, LEADERS), asked=True)
    return Found(_sorted(forecast.slots, *found))


def between(forecast: Forecast, head: int, tail: int) -> Found:
    slots = forecast.slots
    relations = np.arange(slots.relation_count)
    triples = np.column_stack(np.broadcast_arrays(head, relations, tail))
    room = (
        slots.prospects(triples[:, 0], relations)[0]
        * slots.prospects(triples[:, 2], slots.inverse(relations))[0]
    )
    is_new = ~slots.is_stated(triples) & (slots.loops[relations] | (head != tail))
    new = triples[is_new][np.argsort(-room[is_new], kind="stable")]
    tried = slots.as_usual(new[: _budget(forecast, 0)])
    examples, chances = forecast.answers(tried, 0, wanted=tried)
    return Found(
        _sorted(slots, examples, chances).filter(head=head, tail=tail), len(tried) / max(len(new), 1)
    )


def of_slots(forecast: Forecast, entities: Ids | None, relations: Ids, top: int) -> Found:
    """Of the directed `relations`, for some entities or all. A slot that takes one answer gets no more."""
    slots = forecast.slots
    entities = np.argsort(-slots.degrees, kind="stable") if entities is None else entities
    anchors, asked, room, _ = slots.vacancies(relations, entities)
    free = ~slots.is_full(anchors, asked)
    queries = np.column_stack([anchors, asked])[free]
    promise = (room * slots.degrees[anchors] / (slots.degrees[anchors] + HALF_KNOWN))[free]
    budget = _budget(forecast, top)
    width = min(max(top, LEADERS), max(MOST_CANDIDATES, 4 * top) // max(1, min(budget, len(queries))))
    examples, chances = _search(forecast, queries, promise, budget, width)
    fits = _may_answer(forecast, examples[:, 2], slots.inverse(examples[:, 1]))
    facts = _without_seconds(slots, _sorted(slots, examples[fits], chances[fits]))
    return Found(facts, min(1, budget / max(len(queries), 1)))


def _may_answer(forecast: Forecast, answers: Ids, inverses: Ids) -> Mask:
    """A rough calibration has not learned to doubt an answer of the wrong kind, so such are left out."""
    slots = forecast.slots
    fits = ~slots.is_full(answers, inverses)
    if forecast.calibration.is_rough and len(answers):
        fits &= (slots.sizes(answers, inverses) > 0) | (slots.prospects(answers, inverses)[0] >= RIGHT_KIND)
    return fits


def _budget(forecast: Forecast, top: int) -> int:
    return max(top, affordable(forecast.predictor, MOST_VALIDATIONS, MOST_SCORES))


def _search(
    forecast: Forecast, queries: Triples, promise: Floats, budget: int, width: int
) -> tuple[Triples, Floats]:
    if len(queries) <= budget:
        return forecast.answers(queries, width)
    relations = queries[:, 1]
    pilot = np.lexsort([-promise, ranks(relations, promise)])[: round(PILOT_SHARE * budget)]
    examples, chances = forecast.answers(queries[pilot], width)
    # Squares let one sure answer outweigh many doubtful ones.
    count = 2 * forecast.slots.relation_count
    gained = np.bincount(examples[:, 1], chances**2, count)
    promised = np.bincount(relations[pilot], promise[pilot] ** 2, count)
    worth = (gained + gained.sum() / promised.sum()) / (promised + 1)
    hope = promise**2 * worth[relations]
    hope[pilot] = -1
    rest = forecast.answers(queries[np.argsort(-hope, kind="stable")[: budget - len(pilot)]], width)
    return np.concatenate([examples, rest[0]]), np.concatenate([chances, rest[1]])


def _sorted(slots: Slots, examples: Triples, chances: Floats) -> pl.DataFrame:
    facts = frame(slots.as_stated(examples)).with_columns(
        probability=chances.round(DIGITS), asked_back=examples[:, 1] >= slots.relation_count
    )
    facts = facts.sort(-pl.col("probability"), *TRIPLE, "asked_back")
    return facts.unique(TRIPLE, keep="first", maintain_order=True)


def _without_seconds(slots: Slots, facts: pl.DataFrame) -> pl.DataFrame:
    for end, shift in ("head", 0), ("tail", slots.relation_count):
        takes_many = ~slots.takes_one[facts["relation"].to_numpy() + shift]
        facts = facts.filter(pl.struct(end, "relation").is_first_distinct() | pl.Series(takes_many))
    return facts
