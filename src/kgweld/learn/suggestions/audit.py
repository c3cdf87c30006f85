"""The stated facts that are most suspect.

A model has learned its facts by heart, so a high score clears none. But it learns an error less well than
the facts beside it. That and the graph's shape screen all facts. Rules then judge each suspect, without it.
"""

import numpy as np
import polars as pl
from scipy.special import expit, logit

from kgweld.learn.dataset import TRIPLE, Dataset, Ids, Triples
from kgweld.learn.models.rules import Rules
from kgweld.learn.ranking import batches, query_codes
from kgweld.learn.suggestions.forecast import Forecast
from kgweld.learn.suggestions.names import Wording
from kgweld.learn.suggestions.reasons import Reasons
from kgweld.learn.suggestions.search import DIGITS, Found, frame
from kgweld.learn.suggestions.shortlists import NO_TRIPLES, affordable, bounded, shortlist
from kgweld.learn.suggestions.slots import Slots
from kgweld.learn.suggestions.support import Support
from kgweld.learn.walking.routes import Walker
from kgweld.progress import step
from kgweld.sparse.arrays import Floats, Mask

# The share of a graph's facts that are taken to be wrong before any is looked at.
ERROR_RATE = 0.02
# Rules judge so many facts, or so many for each that is wanted. Without a model's screening they need more.
SUSPECTS, SUSPECTS_PER_WANTED, UNSCREENED_SUSPECTS = 6_000, 4, 50_000
# Rules and shape see much that the model sees, so they count in part.
RULE_WEIGHT, SHAPE_WEIGHT = 0.7, 0.4
# The model scores at most so many validations' queries, and so many entities in all.
MOST_VALIDATIONS, MOST_SCORES = 20, 3e9
# In log-odds, for a score that lags by the model's temperature at one end; and the most that counts.
LAG_WEIGHT, MOST_LAG, MOST_LEAD = 0.6, 6.0, 1.0
# An answer that no other fact has is worth a word if fewer than this share of the relation's are so.
RARE = 0.1


class Audit:
    """`known` has all the stated facts as its training triples."""

    def __init__(self, forecast: Forecast, known: Dataset, wording: Wording) -> None:
        self._forecast, self._slots, self._known, self._wording = forecast, forecast.slots, known, wording

    def suspects(self, facts: Triples, top: int) -> Found:
        """Of `facts`, the `top` that are least likely to be true, with a `reason`."""
        if not len(facts):
            return Found(frame(facts).with_columns(probability=0.0, reason=pl.lit("")))
        slots = self._slots
        usualness = slots.usualness(facts)
        order = np.argsort(usualness, kind="stable")
        facts, usualness = facts[order], usualness[order]
        fit = self._fit_to_model(facts)
        count = max(SUSPECTS if fit.any() else UNSCREENED_SUSPECTS, SUSPECTS_PER_WANTED * top)
        chosen = np.argsort(fit + SHAPE_WEIGHT * usualness, kind="stable")[:count]
        support = Support(self._known, slots, self._wording, np.unique(facts[chosen, 1]))
        evidence = support.evidence(facts[chosen])
        chances = expit(RULE_WEIGHT * evidence + fit[chosen] - logit(ERROR_RATE)).round(DIGITS)
        worst = np.lexsort([chosen, chances])[:top]
        found = facts[chosen[worst]]
        reasons = self._reasons(found, support.reasons, fit[chosen[worst]] < -1)
        table = frame(found).with_columns(probability=chances[worst], reason=reasons)
        return Found(table, len(chosen) / len(facts))

    def _fit_to_model(self, facts: Triples) -> Floats:
        """Log-odds, from how each fact scores beside the learned ones that share an end with it.

        Where not all can be afforded, the first facts are scored and the rest get 0. So does a held-out
        fact, which lags for no fault of its own.
        """
        predictor = self._forecast.predictor
        # Rules would count the fact itself, and have their say without it. No walk ends on a stated answer.
        if isinstance(predictor, Rules | Walker):
            return np.zeros(len(facts))
        learned = Slots(predictor.data, predictor.data.train)
        queries = np.hstack([facts, learned.turned(facts)]).reshape(-1, 3)
        queries = queries[learned.sizes(queries[:, 0], queries[:, 1]) > 1]
        codes = pl.Series(query_codes(queries[:, 0], queries[:, 1])).unique(maintain_order=True)
        codes = codes.head(affordable(predictor, MOST_VALIDATIONS, MOST_SCORES)).sort()
        lags = [frame(facts[:0]).with_columns(lag=0.0)]
        parts = list(batches(len(codes), learned.entity_count))
        with step("Score", len(parts)) as advance:
            for part in parts:
                lags.append(self._lags(learned, codes[part].to_numpy()))
                advance()
        sums = pl.concat(lags).group_by(TRIPLE).agg(pl.col("lag").clip(-MOST_LAG, MOST_LEAD).sum())
        found = frame(facts).join(sums, on=TRIPLE, how="left", maintain_order="left")
        return LAG_WEIGHT * found["lag"].fill_null(0).to_numpy()

    def _lags(self, learned: Slots, codes: Ids) -> pl.DataFrame:
        """The facts of these slots, each with its score less their mean."""
        anchors, relations = codes & 0xFFFFFFFF, codes >> 32
        rows, answers = learned.answers.of(anchors, relations)
        scores = bounded(self._forecast.predictor.scores(anchors, relations)[rows, answers]).astype(float)
        means = np.bincount(rows, scores) / np.bincount(rows)
        facts = learned.as_stated(np.column_stack([anchors[rows], relations[rows], answers]))
        return frame(facts).with_columns(lag=self._forecast.calibration.scale.gaps(scores, means[rows]))

    def _reasons(self, facts: Triples, reasons: Reasons, lags: Mask) -> pl.Series:
        slots, wording = self._slots, self._wording
        usual = slots.as_usual(facts)
        far = slots.turned(usual)
        is_lone = slots.sizes(far[:, 0], far[:, 1]) == 1
        table = wording.columns(facts).with_columns(
            anchor=wording.entities.gather(usual[:, 0]),
            answer=wording.entities.gather(usual[:, 2]),
            second=slots.takes_one[usual[:, 1]] & (slots.sizes(usual[:, 0], usual[:, 1]) > 1),
            odd=is_lone & (slots.lone_share(far[:, 1]) < RARE),
            lags=lags,
            backing=reasons.of(facts),
            rival=self._rivals(usual, reasons),
        )
        doubts = (
            pl.when("second").then(pl.format("Most have one {}, and {} has more.", "relation", "anchor")),
            pl.when("odd").then(pl.format("No other fact of {} has {} there.", "relation", "answer")),
            pl.when("lags").then(pl.lit("It fits the model worse than the facts beside it.")),
            pl.when(pl.col("backing").is_null()).then(pl.lit("No rule supports it.")),
            pl.col("rival"),
        )
        said = pl.concat_str(doubts, separator=" ", ignore_nulls=True).replace("", None)
        return table.select(
            pl.coalesce(said, pl.format("Its best support is this. {}", "backing"))
        ).to_series()

    def _rivals(self, usual: Triples, reasons: Reasons) -> pl.Series:
        """The model's best new answer to each slot, where it beats the stated one and a rule gives it too."""
        predictor, none = self._forecast.predictor, pl.repeat(None, len(usual), dtype=pl.String, eager=True)
        if isinstance(predictor, Walker):
            return none
        asked = usual[: affordable(predictor, 1, MOST_SCORES)]
        lists = shortlist(predictor, self._slots, NO_TRIPLES, 1, asked)
        best = np.zeros(len(lists.anchors), np.int64)
        best[lists.slot[lists.is_listed]] = np.flatnonzero(lists.is_listed)
        own, best = lists.place_of(asked), best[lists.slot_of(asked)]
        beats = (lists.slot[best] == lists.slot[own]) & (lists.scores[best] > lists.scores[own])
        # Where several answers are the rule, another is no rival.
        rows = np.flatnonzero(beats & (2 * self._slots.singles > self._slots.holders)[asked[:, 1]])
        rivals = self._slots.as_stated(lists.examples[best[rows]])
        said = "Likelier is " + self._wording.facts(rivals) + ". " + reasons.of(rivals)
        return none.scatter(rows, said)
