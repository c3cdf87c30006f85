"""Learn from people's answers, and obey them.

Two sides are first matched blind to the answers. What the model then believes of an answered pair is what
it would believe of one that nobody looked at, so the difference shows how its weights are off.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from kgweld.alignment.evidence.base import CONFIDENT
from kgweld.alignment.matching.candidates import SURE, Candidates
from kgweld.alignment.matching.comparison import Comparison
from kgweld.alignment.scoring.clustering import LEAST_PROBABILITY
from kgweld.sparse.arrays import Floats, Ints, Mask, Pairs, matrix

# What the model's own belief about a pair counts for, beside an answer. It holds the rest in place.
OWN_BELIEF = 0.02
# Where the model has less doubt than this, an answer that differs is an exception, not a rule to learn.
LEAST_DOUBT = 0.001
# Answers that seldom bear the model out were picked as its mistakes, and say little of the other pairs.
# They begin to count at the first of these shares, and count in full from the second.
CONFIRMED = 0.1, 0.3
# Unless new weights explain the answers better by this many nats, the difference may be chance.
LEAST_GAIN = 2.0
MOST_ROWS = 5000


@dataclass(frozen=True)
class Answers:
    """Pairs of nodes that were decided, each sorted."""

    same: Pairs
    different: Pairs

    def __bool__(self) -> bool:
        return bool(len(self.same) or len(self.different))


def learn_from(comparison: Comparison, answers: Answers) -> None:
    """Fit the weights to the answers."""
    candidates = comparison.candidates
    same, different = (part.find(candidates.pairs) >= 0 for part in (answers.same, answers.different))
    p = candidates.probabilities
    doubtful = (p > LEAST_DOUBT) & (p < 1 - LEAST_DOUBT)
    answered = (same | different) & doubtful
    if not answered.any():
        return
    worth = np.interp(((p > CONFIDENT) == same)[answered].mean(), CONFIRMED, (0, 1))
    if not worth:
        return
    others = np.flatnonzero(doubtful & ~answered)
    others = others[:: 1 + len(others) // MOST_ROWS]
    rows = np.concatenate([np.flatnonzero(answered), others])
    before, labels = logit(p[rows]), np.where(answered, same, p)[rows]
    importance = np.where(answered, worth, OWN_BELIEF)[rows]
    model, after = comparison.model.corrected(
        candidates, _leverage(candidates, rows), before, labels, importance
    )
    gains = np.logaddexp(0, before) - np.logaddexp(0, after) + labels * (after - before)
    if gains @ importance > LEAST_GAIN:
        comparison.model = model
        comparison.settle()


def _leverage(candidates: Candidates, rows: Ints) -> Floats:
    """How each weight, and last the intercept, moves these pairs' log-odds: what rivals share cancels out."""
    pairs, p = candidates.pairs, candidates.probabilities
    likely = np.flatnonzero(p > LEAST_DOUBT)

    def features(chosen: Ints) -> Floats:
        return np.hstack(
            [*(values[chosen] for values in candidates.measured.values()), np.ones((len(chosen), 1))]
        )

    own, believed, chance = features(rows), features(likely), p[rows, None]
    leverage = own.copy()
    for nodes, size in zip((pairs.left, pairs.right), candidates.sizes, strict=True):
        shares = matrix(nodes[likely], np.arange(len(likely)), (size, len(likely)), p[likely])
        leverage -= (shares[nodes[rows]] @ believed - chance * own) / (1 - chance)
    return leverage


def obey(comparison: Comparison, answers: Answers) -> None:
    """Make the answers hold. A record that is given a partner loses only a doubtful one that it rivalled."""
    candidates = comparison.candidates
    candidates.add(answers.same, [])
    candidates.bar(answers.different)
    p, decided = candidates.probabilities, answers.same.find(candidates.pairs) >= 0

    def touching(chosen: Mask) -> Mask:
        left, right = candidates.outside(candidates.pairs[chosen])
        return ~(left[candidates.pairs.left] & right[candidates.pairs.right])

    rivalled = touching(decided & (p > LEAST_PROBABILITY))
    held = touching(decided) & ~candidates.barred & (p > np.where(rivalled, SURE, CONFIDENT))
    candidates.fix(candidates.pairs[held | decided], np.where(decided, 1, p)[held | decided])
    candidates.settle(candidates.scores)
