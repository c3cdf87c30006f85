"""The probabilities of facts that a graph does not state."""

import numpy as np
from scipy.special import expit, logit

from kgweld.learn.dataset import Triples, directed
from kgweld.learn.predictor import Predictor
from kgweld.learn.ranking import Answers
from kgweld.learn.suggestions.calibration import Calibration
from kgweld.learn.suggestions.shortlists import NO_TRIPLES, shortlist
from kgweld.learn.suggestions.slots import Slots
from kgweld.sparse.arrays import Floats, Mask

# No fact that the graph does not state is certain, and none is impossible.
LEAST, MOST = 1e-6, 0.999
# Every list has at least this many answers, so that a probability does not depend on the length of its list.
RIVALS = 8


class Forecast:
    """`slots` has all known facts, of which the model may have learned only some. `false` are no answers."""

    def __init__(
        self, predictor: Predictor, slots: Slots, calibration: Calibration, false: Triples = NO_TRIPLES
    ) -> None:
        self.predictor, self.slots, self.calibration = predictor, slots, calibration
        self._false = Answers(directed(false, slots.relation_count))

    def is_false(self, examples: Triples) -> Mask:
        rows, answers = self._false.of(examples[:, 0], examples[:, 1])
        return np.bincount(rows[answers == examples[rows, 2]], minlength=len(examples)) > 0

    def answers(
        self, queries: Triples, width: int, *, asked: bool = False, wanted: Triples = NO_TRIPLES
    ) -> tuple[Triples, Floats]:
        """The `width` best new answers to each query and any `wanted`, directed, and their probabilities."""
        if not len(queries):
            return NO_TRIPLES, np.zeros(0)
        spare = np.bincount(self._false.of(queries[:, 0], queries[:, 1])[0]).max(initial=0)
        lists = shortlist(self.predictor, self.slots, queries, max(width + spare, RIVALS), wanted)
        examples, weighed = lists.examples, self.calibration.weighed(lists, self.slots, asked=asked)
        chances = self._checked(examples, np.exp(weighed["open"]) * expit(weighed["answer"]))
        # The answers of a slot that takes only one exclude each other.
        totals = np.bincount(lists.slot, chances * (lists.ranks <= RIVALS), len(lists.anchors))
        excess = np.where(self.slots.takes_one[lists.relations], np.maximum(totals, 1), 1)
        kept = ~self.is_false(examples)
        return examples[kept], self._settled(examples, chances / excess[lists.slot])[kept]

    def claims(self, triples: Triples) -> Floats:
        """The probability of new facts that somebody states."""
        fitted, wanted = self.calibration, self.slots.as_usual(triples)
        lists = shortlist(self.predictor, self.slots, NO_TRIPLES, 0, wanted)
        signs = fitted.weighed(lists, self.slots)
        chances = expit(fitted.claim.of(signs, lists.relations[lists.slot]))
        return self._settled(wanted, self._checked(wanted, chances[lists.place_of(wanted)]))

    def _settled(self, examples: Triples, chances: Floats) -> Floats:
        """Graphs seldom state what follows anyway, so validation takes it for false."""
        return np.where(self.predictor.follows(self.slots.as_stated(examples)), MOST, chances)

    def _checked(self, examples: Triples, chances: Floats) -> Floats:
        """If validation had no linked entities, how the graph's links go together counts for half there."""
        chances = chances.clip(LEAST, MOST)
        if self.calibration.knows_linked:
            return chances
        usual = self.slots.link_confidence(examples).clip(LEAST, MOST)
        return np.where(np.isnan(usual), chances, expit((logit(chances) + logit(usual)) / 2))
