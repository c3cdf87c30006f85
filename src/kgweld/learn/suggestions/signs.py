"""The signs that an answer is right. None depends on the scale of a model's scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit, logsumexp

from kgweld.learn.dataset import Ids
from kgweld.learn.suggestions.shortlists import FLOOR, Shortlists
from kgweld.learn.suggestions.slots import Slots
from kgweld.sparse.arrays import Floats

# More of a sign never speaks against an answer.
Signs = dict[str, Floats]

# In log-odds: a greater gap between two scores says no more.
WIDEST_GAP = 15.0
_LEVELS = np.linspace(0.01, 0.99, 33)
_TEMPERATURES = 2 ** np.arange(-6, 3, 0.25)


@dataclass(frozen=True)
class Scale:
    """temperature: the gap between two scores that makes one answer e times as likely as the other.

    scores, shares: held-out facts score lower than each of `scores` with that share.
    """

    temperature: float = 1.0
    scores: tuple[float, ...] = (0.0,)
    shares: tuple[float, ...] = (0.5,)

    @classmethod
    def fitted(cls, lists: Shortlists, true: Ids) -> Self:
        """From the places of the `true` candidates."""
        knots = np.quantile(lists.scores[true], _LEVELS, method="nearest")
        scores, tie = np.unique(knots, return_inverse=True)
        shares = np.bincount(tie, _LEVELS) / np.bincount(tie)
        temperature = _temperature(lists, true[lists.is_listed[true]])
        return cls(temperature, tuple(scores.tolist()), tuple(shares.round(4).tolist()))

    def gaps(self, scores: Floats, others: Floats) -> Floats:
        return np.clip((scores - others) / self.temperature, -WIDEST_GAP, WIDEST_GAP)

    def of_slots(self, lists: Shortlists) -> Signs:
        """The signs of each slot's best answer."""
        signs = self._of_scores(lists, np.arange(len(lists.anchors)), lists.leaders[:, 0])
        return {f"best {name}": sign for name, sign in signs.items()}

    def of_answers(self, lists: Shortlists, slots: Slots) -> Signs:
        relations = lists.relations[lists.slot]
        demand = np.log(slots.prospects(lists.anchors, lists.relations)[1])[lists.slot]
        return {
            **self._of_scores(lists, lists.slot, lists.scores),
            "rank": -np.log(lists.ranks),
            "demand": demand,
            "many missing": np.maximum(demand, 0),
            "demand of the answer": np.log(slots.prospects(lists.answers, slots.inverse(relations))[1]),
            "first answer": np.isnan(lists.stated)[lists.slot].astype(float),
            "well-known anchor": np.log1p(slots.degrees[lists.anchors])[lists.slot],
            "little-known answer": -np.log1p(slots.degrees[lists.answers]),
        }

    def _of_scores(self, lists: Shortlists, slot: Ids, scores: Floats) -> Signs:
        best = lists.leaders[:, :1]
        totals, own = np.exp(self.gaps(lists.leaders, best)).sum(1), self.gaps(scores, best[slot, 0])
        others = totals[slot] - np.exp(own) * (scores >= lists.leaders[slot, -1])
        lead = own - np.log(np.maximum(others, np.exp(-WIDEST_GAP)))
        beside = np.nan_to_num(self.gaps(scores, lists.stated[slot]))
        return {
            "lead": np.log1p(np.maximum(lead, 0)),
            "lag": np.minimum(lead, 0),
            "level": logit(np.interp(scores, self.scores, self.shares)),
            "beside stated answers": np.arcsinh(beside),
        }


def _temperature(lists: Shortlists, true: Ids) -> float:
    """The one under which a softmax over the leaders fits the true answers best."""
    true = true[lists.scores[true] > FLOOR / 2]
    best = lists.leaders[lists.slot[true], :1]
    gaps, own = lists.leaders[lists.slot[true]] - best, lists.scores[true] - best[:, 0]
    real = -gaps[(gaps < 0) & (gaps > FLOOR / 2)]
    if not len(real):
        return 1.0
    tried = np.median(real) * _TEMPERATURES
    misfits = [np.mean(logsumexp(gaps / each, axis=1) - own / each) for each in tried]
    return float(f"{tried[np.argmin(misfits)]:.3g}")
