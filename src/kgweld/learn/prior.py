"""The graph prior: how plausible facts are, given trusted ones. It needs no torch and no trained model."""

import numpy as np
import polars as pl

from kgweld.learn.dataset import TRIPLE, Dataset, numbers
from kgweld.learn.suggestions.names import Names, Wording
from kgweld.learn.suggestions.slots import Slots
from kgweld.learn.suggestions.support import Support
from kgweld.learn.trained import NO_NAMES

# In log-odds. Rules know nothing of exceptions, so no more than this is claimed either way.
MOST_EVIDENCE = 4.0
# A relation with fewer trusted facts shows no pattern.
FEWEST_FACTS = 10
# Weaker evidence gets no reason.
TELLING = 0.5

UNSUPPORTED = "Little in the graph supports it."
UNSEEN = "No trusted fact has this answer, though the relation's answers mostly recur."


class GraphPrior:
    """`trusted` has `head`, `relation` and `tail` as text. Reasons use the `names` of ids, where given."""

    def __init__(self, trusted: pl.DataFrame, names: pl.DataFrame = NO_NAMES) -> None:
        self._data, self._names = Dataset.of(trusted), names

    def judge(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """`evidence` and `reason` for each row of `head`, `relation` and `tail`.

        The evidence is the log of how much likelier the candidate is as a true fact than as a wrong one.
        It is 0 where the graph cannot say. A candidate that is trusted is judged without itself.
        """
        data = self._data
        terms = data.entities, data.relations, data.entities
        found = [numbers(candidates[end], own).fill_null(-1) for end, own in zip(TRIPLE, terms, strict=True)]
        triples = np.column_stack([column.to_numpy() for column in found])
        facts = np.bincount(data.train[:, 1], minlength=data.relation_count + 1)
        is_judged = (triples[:, 0] >= 0) & (facts[triples[:, 1]] >= FEWEST_FACTS)
        evidence, reasons = np.zeros(len(triples)), pl.repeat(None, len(triples), dtype=pl.String, eager=True)
        if is_judged.any():
            slots = Slots(data, data.train)
            new, seen = (np.flatnonzero(is_judged & own) for own in (triples[:, 2] < 0, triples[:, 2] >= 0))
            evidence[new] = np.log(slots.lone_share(slots.inverse(triples[new, 1])))
            reasons = reasons.scatter(new[evidence[new] < -TELLING], UNSEEN)
            if len(seen):
                support = Support(data, slots, self._wording(), np.unique(triples[seen, 1]))
                evidence[seen] = support.evidence(triples[seen])
                backed, doubted = seen[evidence[seen] > TELLING], seen[evidence[seen] < -TELLING]
                reasons = reasons.scatter(doubted, UNSUPPORTED).scatter(
                    backed, support.reasons.of(triples[backed])
                )
        return pl.DataFrame(
            {"evidence": evidence.clip(-MOST_EVIDENCE, MOST_EVIDENCE).round(3), "reason": reasons}
        )

    def _wording(self) -> Wording:
        return Wording(Names(self._data.entities, self._names, "entities").shown, self._data.relations)
