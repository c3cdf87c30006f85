"""Fitting, on the validation split, what turns a model's scores into probabilities.

Held-out facts show three things: how a slot that lacks an answer differs from one that does not, which
answer it then lacks, and how a true fact differs from a plausible false one.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.special import expit, log_expit, logit

from kgweld.errors import InputError
from kgweld.learn.dataset import Triples, directed
from kgweld.learn.predictor import Predictor
from kgweld.learn.ranking import Answers
from kgweld.learn.suggestions.odds import Odds, balanced
from kgweld.learn.suggestions.shortlists import LEADERS, NO_TRIPLES, Shortlists, affordable, shortlist
from kgweld.learn.suggestions.signs import Scale, Signs
from kgweld.learn.suggestions.slots import Slots
from kgweld.sparse.arrays import Floats, Mask

MOST_SCORES, FEWEST_FACTS, ENOUGH_FACTS = 4e7, 5, 100
# Plausible false facts are the model's near misses, and for this share any answer that the relation has.
NEAR_MISSES, DRAWN_SHARE = 10, 0.2
# So many facts that are known to be false count as much as all the made-up ones.
TELLING_FALSE_FACTS = 100
# A split that holds out whole pairs has fewer facts than this between entities that training links.
LINKED_SHARE = 0.01

# Whoever asks for a slot's answer has cause to think that one is missing. This multiplies those odds.
ASKING = 30

_ANSWER_GUESS = Odds({"lead": 0.5, "lag": 0.3, "rank": 0.7}, -0.5)
# Near misses outscore many true facts, which would make scores seem to say nothing. So these are floors.
_CLAIM_GUESS = Odds({"answer": 0.6, "open": 0.6}, 1.5)


@dataclass(frozen=True)
class Calibration:
    """facts: the validation facts behind it. With none, it is a guess.
    open: how far a slot's scores show that it lacks an answer.
    answer: that an answer is right, in a slot that lacks one.
    claim: that a fact is true, at even odds with a plausible false one.
    knows_linked: validation had facts between entities that were already linked.
    """

    facts: int = 0
    scale: Scale = field(default_factory=Scale)
    open: Odds = field(default_factory=Odds)
    answer: Odds = _ANSWER_GUESS
    claim: Odds = _CLAIM_GUESS
    knows_linked: bool = False

    @property
    def is_rough(self) -> bool:
        return self.facts < ENOUGH_FACTS

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> Self:
        try:
            is_open, answer, claim = (Odds(**stored[name]) for name in ("open", "answer", "claim"))
            return cls(
                stored["facts"], Scale(**stored["scale"]), is_open, answer, claim, stored["knows_linked"]
            )
        except (KeyError, TypeError):
            raise InputError(
                "The model's calibration was changed.", remedy="Run `kgweld train` again."
            ) from None

    def weighed(self, lists: Shortlists, slots: Slots, *, asked: bool = True) -> Signs:
        """Each candidate's signs, its log-odds as the `answer`, and the log-chance of an `open` slot."""
        signs = self.scale.of_answers(lists, slots)
        room = logit(slots.prospects(lists.anchors, lists.relations)[0]) + asked * np.log(ASKING)
        is_open = log_expit(room + self.open.of(self.scale.of_slots(lists), 0 * lists.relations))
        return signs | {
            "answer": self.answer.of(signs, lists.relations[lists.slot]),
            "open": is_open[lists.slot],
        }


def calibrate(predictor: Predictor, false: Triples = NO_TRIPLES) -> dict[str, Any]:
    """A `Calibration` as JSON. `false` are facts that are known to be false."""
    is_possible = len(predictor.data.valid) >= FEWEST_FACTS
    return asdict(_Trial(predictor, false).fitted() if is_possible else Calibration())


class _Trial:
    """The model's answers to held-out queries and to others, knowing the training split alone."""

    def __init__(self, predictor: Predictor, false: Triples) -> None:
        data, random = predictor.data, np.random.default_rng(0)
        self.slots = slots = Slots(data, data.train)
        count = max(FEWEST_FACTS, affordable(predictor, 1, MOST_SCORES) // 3)
        self.true = directed(data.valid[:count], data.relation_count)
        self.false = slots.as_usual(random.permutation(false)[: 2 * count])
        self.drawn = slots.with_drawn_answers(self.true[slots.usual[self.true[:, 1]]], random)
        self.controls = _like_held_out(slots, count, random)
        wanted = np.concatenate([self.true, self.false, self.drawn])
        self.lists = lists = shortlist(predictor, slots, self.controls, LEADERS, wanted)
        self.relations = lists.relations[lists.slot]
        rows, answers = Answers(directed(data.valid, data.relation_count)).of(lists.anchors, lists.relations)
        self.is_open = np.bincount(rows, minlength=len(lists.anchors)) > 0
        self.is_true = np.isin(lists.slot << 32 | lists.answers, rows << 32 | answers)
        self.knows_linked = bool(np.mean(~np.isnan(slots.link_confidence(data.valid))) >= LINKED_SHARE)
        # What could not have been held out is not shown to be false by its absence.
        self.is_fair = np.isnan(slots.link_confidence(lists.examples)) | self.knows_linked

    def fitted(self) -> Calibration:
        lists, guess = self.lists, Calibration()
        scale = Scale.fitted(lists, lists.place_of(self.true))
        signs = scale.of_answers(lists, self.slots)
        cases, controls = (self._count_slots(queries) for queries in (self.true, self.controls))
        slots = balanced(cases, controls * ~self.is_open)
        answers = np.minimum(cases, 1)[lists.slot] * lists.is_listed * self.is_fair
        fitted = Calibration(
            len(self.true) // 2,
            scale,
            # Cases and controls differ in their relations only by chance, so all count as one.
            guess.open.refitted(scale.of_slots(lists), 0 * lists.relations, self.is_open, slots),
            guess.answer.refitted(signs, self.relations, self.is_true, answers),
            knows_linked=self.knows_linked,
        )
        signs = fitted.weighed(lists, self.slots)
        chances = np.exp(signs["open"]) * expit(signs["answer"])
        claim = guess.claim.refitted(signs, self.relations, self.is_true, self._claims(chances), rising=True)
        return replace(fitted, claim=claim)

    def _claims(self, chances: Floats) -> Floats:
        """How much each candidate counts as a true claim or a false one. A near miss may well be true."""
        lists, usual = self.lists, self.slots.usual[self.relations]
        is_false: Mask = usual & ~self.is_true & self.is_fair & ~self.slots.is_stated(lists.examples)
        near = lists.is_listed & (lists.ranks <= NEAR_MISSES)
        told = len(self.false) / (len(self.false) + TELLING_FALSE_FACTS)
        kinds = (
            (near * is_false * (1 - chances), (1 - told) * (1 - DRAWN_SHARE)),
            (self._count(self.drawn) * is_false, (1 - told) * DRAWN_SHARE),
            (self._count(self.false) * ~self.is_true, told),
        )
        false = np.sum([rows * (share / max(rows.sum(), 1)) for rows, share in kinds], axis=0)
        return balanced(self._count(self.true) * usual, false)

    def _count(self, examples: Triples) -> Floats:
        return np.bincount(self.lists.place_of(examples), minlength=len(self.relations)).astype(float)

    def _count_slots(self, queries: Triples) -> Floats:
        return np.bincount(self.lists.slot_of(queries), minlength=len(self.is_open)).astype(float)


def _like_held_out(slots: Slots, count: int, random: np.random.Generator) -> Triples:
    """Queries drawn so that only a model's scores can tell them from held-out ones."""
    every, entities = np.arange(2 * slots.relation_count), random.permutation(slots.entity_count)
    anchors, relations, _, demand = slots.vacancies(every, entities[: 4 * count])
    drawn = random.choice(len(anchors), count, p=demand / demand.sum())
    return np.column_stack([anchors[drawn], relations[drawn]])
