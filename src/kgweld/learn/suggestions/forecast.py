"""The probabilities of facts that a graph does not state."""

import numpy as np
from scipy.special import expit, logit

from kgweld.learn.dataset import Triples
from kgweld.learn.predictor import Predictor
from kgweld.learn.suggestions.calibration import Calibration, claim_signs
from kgweld.learn.suggestions.shortlists import NO_TRIPLES, shortlist
from kgweld.learn.suggestions.slots import Slots
from kgweld.sparse.arrays import Floats

# Whoever asks for a slot's answer has cause to think that one is missing. This multiplies those odds.
ASKING = 30
# No fact that the graph does not state is certain, and none is impossible.
LEAST, MOST = 1e-6, 0.999
# Every list has at least this many answers, so that a probability does not depend on the length of its list.
RIVALS = 8


class Forecast:
    """`slots` has all the known facts, and the model may have learned only some."""

    def __init__(self, predictor: Predictor, slots: Slots, calibration: Calibration) -> None:
        self.predictor, self.slots, self.calibration = predictor, slots, calibration

    def answers(
        self, queries: Triples, width: int, *, asked: bool = False, wanted: Triples = NO_TRIPLES
    ) -> tuple[Triples, Floats]:
        """The `width` best new answers to each query and any `wanted` ones, directed, and their probabilities."""
        fitted, lists = (
            self.calibration,
            shortlist(self.predictor, self.slots, queries, max(width, RIVALS), wanted),
        )
        room = logit(self.slots.prospects(lists.anchors, lists.relations)[0]) + asked * np.log(ASKING)
        is_open = expit(room + fitted.open.of(fitted.scale.of_slots(lists), 0 * lists.relations))
        signs, examples = fitted.scale.of_answers(lists, self.slots), lists.examples
        chances = self._checked(
            examples, is_open[lists.slot] * expit(fitted.answer.of(signs, examples[:, 1]))
        )
        # The answers of a slot that takes only one exclude each other.
        totals = np.bincount(lists.slot, chances * (lists.ranks <= RIVALS), len(is_open))
        excess = np.where(self.slots.takes_one[lists.relations], np.maximum(totals, 1), 1)
        return examples, chances / excess[lists.slot]

    def claims(self, triples: Triples) -> tuple[Floats, Floats]:
        """The probability of facts that somebody states, and the model's rank of each."""
        fitted, wanted = self.calibration, self.slots.as_usual(triples)
        lists = shortlist(self.predictor, self.slots, NO_TRIPLES, 0, wanted)
        signs = claim_signs(fitted.scale, lists, fitted.scale.of_answers(lists, self.slots))
        places = lists.place_of(wanted)
        chances = expit(fitted.claim.of(signs, lists.relations[lists.slot]))[places]
        return self._checked(wanted, chances), lists.ranks[places]

    def _checked(self, examples: Triples, chances: Floats) -> Floats:
        """Where validation says nothing of linked entities, how the graph's links go together counts for half."""
        chances = chances.clip(LEAST, MOST)
        if self.calibration.knows_linked:
            return chances
        usual = self.slots.link_confidence(examples).clip(LEAST, MOST)
        return np.where(np.isnan(usual), chances, expit((logit(chances) + logit(usual)) / 2))
