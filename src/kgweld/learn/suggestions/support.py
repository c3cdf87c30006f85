"""How far the rest of a graph speaks for a fact, by its rules and its shape. It needs no trained model.

The weights come from the graph itself: some of its facts, taken out, against spoiled copies of them.
"""

from dataclasses import replace

import numpy as np

from kgweld.learn.dataset import Dataset, Ids, Triples
from kgweld.learn.models.rules import Rules
from kgweld.learn.suggestions.names import Wording
from kgweld.learn.suggestions.odds import Odds, balanced
from kgweld.learn.suggestions.reasons import SAMPLES, Reasons
from kgweld.learn.suggestions.signs import Signs
from kgweld.learn.suggestions.slots import Slots
from kgweld.sparse.arrays import Floats, ranks

PRACTICE = 4_000
# The facts that the weights are fitted on: about so many in all, and within these bounds for each relation.
EXAMPLES, FEWEST_EXAMPLES, MOST_EXAMPLES, MOST_SHARE = 2_000, 12, 300, 0.15
# A wrong answer is that of another fact, or any that the relation has, or any entity.
SPOILINGS = 0.6, 0.3, 0.1
# Of the log of how usual it is for a slot to have other answers, or to have none.
SHAPE_WEIGHT = 0.5

_GUESS = Odds({"near score": 0.4, "far score": 0.4, "near few others": 0.8, "far few others": 0.8})


class Support:
    """For facts of some `relations` of `data`, whose training triples `slots` has."""

    def __init__(self, data: Dataset, slots: Slots, wording: Wording, relations: Ids) -> None:
        both, most = np.concatenate([relations, slots.inverse(relations)]), len(slots.examples)
        rules = Rules.mined(data, relations=both, samples=min(SAMPLES, most), practice=min(PRACTICE, most))
        self._slots, self._rules, self.reasons = slots, rules, Reasons(data, slots, wording, rules)
        self._odds, self._is_fitted = _GUESS, np.zeros(data.relation_count, bool)
        self._fit(data, relations)

    def evidence(self, triples: Triples) -> Floats:
        """How much likelier each is, in log-odds, to be a true fact than a spoiled one."""
        evidence = SHAPE_WEIGHT * self._slots.usualness(triples)
        if len(rows := np.flatnonzero(self._is_fitted[triples[:, 1]])):
            signs, relations = self._signs(self._rules, self._slots, triples[rows]), triples[rows, 1]
            evidence[rows] += self._odds.of(self._centred(signs, relations), relations)
        return evidence

    def _fit(self, data: Dataset, relations: Ids) -> None:
        """The facts leave the graph, since an error that stands beside the truth is too easy to find."""
        random = np.random.default_rng(0)
        taken = self._sample(data.train, relations, random)
        true = data.train[taken]
        if not len(true) or not len(false := self._spoiled(true, random)):
            return
        rest = replace(data, train=np.delete(data.train, taken, axis=0))
        rules = Rules(rest, self._rules.settings, self._rules.job)
        rules.restore(self._rules.state())
        triples = np.concatenate([true, false])
        signs, relations = self._signs(rules, Slots(rest, rest.train), triples), triples[:, 1]
        labels, counts = np.arange(len(triples)) < len(true), np.bincount(relations)
        self._means = {
            name: np.bincount(relations, own) / np.maximum(counts, 1) for name, own in signs.items()
        }
        self._is_fitted[np.intersect1d(true[:, 1], false[:, 1])] = True
        importance = balanced(labels * 1.0, ~labels * 1.0)
        self._odds = _GUESS.refitted(self._centred(signs, relations), relations, labels, importance)

    def _sample(self, facts: Triples, relations: Ids, random: np.random.Generator) -> Ids:
        """The places of some facts of each relation, without which every entity still has a fact."""
        quota = np.clip(EXAMPLES // len(relations), FEWEST_EXAMPLES, MOST_EXAMPLES)
        quotas = np.minimum(quota, (MOST_SHARE * self._slots.facts).astype(int))
        rows = np.flatnonzero(np.isin(facts[:, 1], relations))
        rows = rows[ranks(facts[rows, 1], random.random(len(rows))) < quotas[facts[rows, 1]]]
        ends = facts[rows][:, [0, 2]]
        left = self._slots.degrees - np.bincount(ends.ravel(), minlength=self._slots.entity_count)
        return np.asarray(rows[(left[ends] > 0).all(1)])

    def _spoiled(self, true: Triples, random: np.random.Generator) -> Triples:
        """Two copies of each with another answer."""
        slots = self._slots
        usual = np.tile(slots.as_usual(true), (2, 1))
        # From the far end, a drawn answer would be one that has its single answer already.
        may_turn = ~slots.takes_one[usual[:, 1]]
        examples = slots.turned(usual, may_turn & (random.random(len(usual)) < 0.5))
        examples = examples[np.argsort(examples[:, 1], kind="stable")]
        answers = [
            examples[np.lexsort([random.random(len(examples)), examples[:, 1]]), 2],
            slots.with_drawn_answers(examples, random, evenly=True)[:, 2],
            random.integers(slots.entity_count, size=len(examples)),
        ]
        examples[:, 2] = np.choose(random.choice(len(SPOILINGS), len(examples), p=SPOILINGS), answers)
        return slots.as_stated(examples[~slots.is_stated(examples)])

    def _signs(self, rules: Rules, slots: Slots, triples: Triples) -> Signs:
        usual, is_stated, signs = self._slots.as_usual(triples), slots.is_stated(triples), {}
        for end, examples in ("near", usual), ("far", slots.turned(usual)):
            signs[f"{end} score"] = rules.triple_scores(examples)
            # An end with many facts scores well, but is also met more often by chance.
            signs[f"{end} few others"] = -np.log(slots.sizes(examples[:, 0], examples[:, 1]) - is_stated + 1)
        return signs

    def _centred(self, signs: Signs, relations: Ids) -> Signs:
        """A sign counts by how it differs from what is usual in its relation."""
        return {name: own - self._means[name][relations] for name, own in signs.items()}
