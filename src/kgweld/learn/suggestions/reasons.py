"""Why a fact is likely, for any model: the surest rule of the graph that gives it, and its path."""

import numpy as np
import polars as pl

from kgweld.learn.dataset import TRIPLE, Dataset, Ids, Triples
from kgweld.learn.models.rules import Rules
from kgweld.learn.rules.mining import mine
from kgweld.learn.rules.paths import PathRules
from kgweld.learn.suggestions.names import Wording
from kgweld.learn.suggestions.slots import Slots
from kgweld.sparse.arrays import Floats

# The anchors on which the rules of a whole graph are counted: enough for a reason, and quick.
SAMPLES = 10_000
# A rule that holds less often is no reason.
LEAST_CONFIDENCE = 0.02
# Nor is a path, unless the model used it or it multiplies the answer's usual odds by this.
LEAST_LIFT = 1.5


class Reasons:
    """Unless fitted `rules` are given, a relation's are mined from `data` when it is first asked for."""

    def __init__(self, data: Dataset, slots: Slots, wording: Wording, rules: Rules | None = None) -> None:
        self._slots, self._wording, self._lift = slots, wording, 0 if rules else LEAST_LIFT
        self._is_mined = np.full(2 * data.relation_count, rules is not None)
        self._rules = rules or Rules.mined(data, relations=np.zeros(0, np.int64), practice=0, samples=SAMPLES)
        self._parts: list[PathRules] = []

    def of(self, triples: Triples) -> pl.Series:
        """A sentence for each fact, or null. A stated fact is no part of its own reason."""
        usual = self._slots.as_usual(triples)
        turned = self._slots.turned(usual)
        shares = self._slots.sizes(turned[:, 0], turned[:, 1]) / self._slots.holders[usual[:, 1]]
        reasons = self._sentences(usual, shares)
        # A rule through a hub, or with a fixed end, may show from one end only.
        if len(missing := reasons.is_null().arg_true().to_numpy()):
            return reasons.scatter(missing, self._sentences(turned[missing], shares[missing]))
        return reasons

    def _sentences(self, examples: Triples, shares: Floats) -> pl.Series:
        """`shares`: of the relation's holders that give each answer anyway."""
        self._mine(examples[:, 1])
        found = self._rules.reasons(examples, *self._wording).with_columns(usual=shares)
        held, usual = pl.col("support"), pl.col("usual")
        tells = held * (1 - usual) >= self._lift * usual * (pl.col("cases") - held)
        counts = tells | (pl.col("path").list.len().fill_null(0) == 0)
        return worded(found.with_columns(pl.when(counts).then("confidence")), self._wording)

    def _mine(self, relations: Ids) -> None:
        rules, own = self._rules, self._rules.settings
        if len(new := np.unique(relations[~self._is_mined[relations]])):
            self._parts.append(mine(rules.book, new, own.samples, own.length, own.rules, rules.job))
            rules.book.adopt(PathRules(*map(np.concatenate, zip(*self._parts, strict=True))))
            self._is_mined[new] = True


def worded(found: pl.DataFrame, wording: Wording) -> pl.Series:
    """The rows of `Rules.reasons` as sentences."""
    found = found.with_row_index("row")
    steps = found.filter(pl.col("path").list.len() > 0).select("row", "path").explode("path").unnest("path")
    steps = steps.with_columns(fact=wording.facts(steps.select(TRIPLE).to_numpy()))
    paths = steps.group_by("row").agg(because=pl.col("fact").str.join(" and "))
    share = pl.format("{} of {} cases", "support", "cases")
    sentence = pl.coalesce(
        pl.format("Because {}. The rule {} holds in {}.", "because", "rule", share),
        pl.format("A common answer: it holds in {}.", share),
    )
    joined = found.join(paths, on="row", how="left", maintain_order="left")
    return joined.select(reason=pl.when(pl.col("confidence") >= LEAST_CONFIDENCE).then(sentence)).to_series()
