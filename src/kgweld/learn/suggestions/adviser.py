"""Questions to a trained model, by name, and their answers with probabilities and reasons."""

import logging
from functools import cached_property

import numpy as np
import polars as pl

from kgweld.learn.dataset import NO_FACTS, TRIPLE, Dataset, Ids, Triples, numbered
from kgweld.learn.models.rules import Rules
from kgweld.learn.suggestions import search
from kgweld.learn.suggestions.audit import Audit
from kgweld.learn.suggestions.calibration import Calibration, calibrate
from kgweld.learn.suggestions.forecast import Forecast
from kgweld.learn.suggestions.names import IDS, Names, Wording
from kgweld.learn.suggestions.paths import USUAL_PATHS, Paths
from kgweld.learn.suggestions.reasons import Reasons
from kgweld.learn.suggestions.search import DIGITS, Found
from kgweld.learn.suggestions.shortlists import NO_TRIPLES
from kgweld.learn.suggestions.slots import Slots
from kgweld.learn.trained import Trained
from kgweld.learn.walking.routes import Walker

STATED, DENIED = "Stated in the graph.", "Given as false."
NO_LOOP = "Nothing in the graph has this relation to itself."
NO_RULE = "No rule or path supports it; it rests on the model's scores alone."
FOLLOWS = "It follows from the stated types and subclasses."
NO_FACT = "One of the two has no link, so it rests on how that one is described."
NO_PATH = "No path that the model walked speaks for it."

_PATHS = pl.selectors.by_name("paths", require_all=False)

_log = logging.getLogger("kgweld")


class Adviser:
    """`false` has facts that are known to be false. They are never suggested, and improve the calibration.

    A model that walks gives each suggested or checked fact at most so many `paths`, in a column of that name.
    """

    def __init__(self, trained: Trained, false: pl.DataFrame = NO_FACTS, paths: int = USUAL_PATHS) -> None:
        data, model = trained.data, trained.predictor
        self._trained = trained
        self.entities = Names(data.entities, trained.names, "entities")
        self.relations = Names(data.relations, trained.names, "relations")
        self._wording = Wording(self.entities.shown, self.relations.shown)
        self._paths = Paths(model, data, self._wording, paths) if isinstance(model, Walker) else None
        self.has_names = not trained.names.is_empty()
        facts = numbered(trained.known, data.entities, data.relations)
        self._known, self._slots = (
            Dataset(data.entities, data.relations, facts, NO_TRIPLES),
            Slots(data, facts),
        )
        self._false = self._denied(false)
        stored = trained.calibration and not len(self._false)
        self.calibration = Calibration.read(
            trained.calibration if stored else calibrate(trained.predictor, self._false)
        )
        self._forecast = Forecast(trained.predictor, self._slots, self.calibration, self._false)

    def suggest(self, head: str | None, relation: str | None, tail: str | None, top: int) -> Found:
        """The likeliest missing facts that have what is given. With all three, that fact."""
        match self._find(head, relation, tail):
            case int(anchor), int(own), int(answer):
                return Found(self._checked(np.array([[anchor, own, answer]])))
            case int(anchor), int(own), None:
                found = search.of_slot(self._forecast, anchor, own, top)
            case None, int(own), int(anchor):
                found = search.of_slot(self._forecast, anchor, own + self._slots.relation_count, top)
            case int(anchor), None, int(answer):
                found = search.between(self._forecast, anchor, answer)
            case (int(anchor), None, None) | (None, None, int(anchor)):
                relations = (
                    np.arange(self._slots.relation_count) + (head is None) * self._slots.relation_count
                )
                found = search.of_slots(self._forecast, np.array([anchor]), relations, top)
            case _, own, _:
                usual = np.flatnonzero(self._slots.usual)
                relations = usual if own is None else usual[usual % self._slots.relation_count == own]
                found = search.of_slots(self._forecast, None, relations, top)
        return self._explained(found, top)

    def about(self, entity: str, top: int) -> Found:
        """The likeliest missing facts with the entity at either end. None if the text names no one entity."""
        terms = self.entities.matches(pl.Series([entity]))[0].to_numpy()
        every = np.arange(2 * self._slots.relation_count)
        return self._explained(
            search.of_slots(self._forecast, terms[: int(len(terms) == 1)], every, top), top
        )

    def check(self, facts: pl.DataFrame) -> Found:
        """Each row's probability as a claim. A row that the model cannot place has none."""
        triples, problems = self._placed(facts)
        is_placed = problems.is_null()
        rows = facts.with_row_index("row").with_columns(reason=problems)
        checked = self._checked(triples[is_placed.to_numpy()]).with_columns(rows.filter(is_placed)["row"])
        return Found(pl.concat([checked, rows.filter(~is_placed)], how="diagonal").sort("row").drop("row"))

    def audit(self, head: str | None, relation: str | None, tail: str | None, top: int) -> Found:
        """The stated facts that have what is given, the most suspect first."""
        facts = self._known.train
        for place, term in enumerate(self._find(head, relation, tail)):
            facts = facts if term is None else facts[facts[:, place] == term]
        found = Audit(self._forecast, self._known, self._wording).suspects(facts, top)
        return Found(self._shown(found.facts), found.searched)

    @cached_property
    def _reasons(self) -> Reasons:
        predictor = self._trained.predictor
        return Reasons(
            self._known, self._slots, self._wording, predictor if isinstance(predictor, Rules) else None
        )

    def _find(
        self, head: str | None, relation: str | None, tail: str | None
    ) -> tuple[int | None, int | None, int | None]:
        def find(names: Names, text: str | None) -> int | None:
            return None if text is None else names.find(text)

        return find(self.entities, head), find(self.relations, relation), find(self.entities, tail)

    def _placed(self, facts: pl.DataFrame) -> tuple[Triples, pl.Series]:
        """The facts as numbers, and for each a sentence if one of its names fits no term or several."""
        kinds = self.entities, self.relations, self.entities
        terms = [names.matches(facts[end]) for end, names in zip(TRIPLE, kinds, strict=True)]
        problems = (
            pl.when(own.list.len() == 0)
            .then(pl.format('The model has not learned "{}".', end))
            .when(own.list.len() > 1)
            .then(pl.format('The name "{}" stands for several things: give an id.', end))
            for end, own in zip(TRIPLE, terms, strict=True)
        )
        triples: Ids = np.column_stack([own.list.first().fill_null(-1).to_numpy() for own in terms])
        return triples, facts.select(pl.coalesce(problems)).to_series()

    def _denied(self, false: pl.DataFrame) -> Triples:
        if false.is_empty():
            return NO_TRIPLES
        triples, problems = self._placed(false)
        if problems.count():
            _log.warning(
                "%d of the false facts are left aside. %s", problems.count(), problems.drop_nulls()[0]
            )
        return np.unique(triples[problems.is_null().to_numpy()], axis=0)

    def _checked(self, triples: Triples) -> pl.DataFrame:
        is_stated, is_denied = self._slots.is_stated(triples), self._forecast.is_false(triples)
        rows = np.flatnonzero(~is_stated & ~is_denied)
        chances = (is_stated & ~is_denied) * 1.0
        if len(rows):
            chances[rows] = self._forecast.claims(triples[rows]).round(DIGITS)
        said = self._why(self._slots.as_usual(triples[rows])).with_columns(row=rows)
        facts = search.frame(triples).with_columns(probability=chances, row=np.arange(len(triples)))
        facts = facts.join(said, on="row", how="left", maintain_order="left")
        plain = pl.Series(np.where(is_denied, DENIED, STATED), dtype=pl.String)
        return self._shown(facts.with_columns(pl.col("reason").fill_null(plain)))

    def _explained(self, found: Found, top: int) -> Found:
        facts = found.facts.head(top)
        examples = self._slots.turned(facts[TRIPLE].to_numpy(), facts["asked_back"].to_numpy())
        return Found(self._shown(facts.hstack(self._why(examples))), found.searched)

    def _why(self, examples: Triples) -> pl.DataFrame:
        """The `reason` for each directed triple, and its `paths` if the model walks."""
        triples = self._slots.as_stated(examples)
        if self._paths:
            backing = self._paths.of(examples).with_columns(pl.col("why").fill_null(NO_PATH))
        else:
            rules = self._reasons.of(triples) if len(triples) else pl.Series(dtype=pl.String)
            backing = rules.fill_null(NO_RULE).to_frame("why")
        usual = self._slots.as_usual(triples)
        table = (
            self._wording.columns(triples)
            .hstack(backing)
            .with_columns(
                anchor=self._wording.entities.gather(usual[:, 0]),
                is_full=self._slots.is_full(usual[:, 0], usual[:, 1]),
            )
        )
        but = pl.format("{} But most have one {}, and {} has one already.", "why", "relation", "anchor")
        is_loop = pl.Series((triples[:, 0] == triples[:, 2]) & ~self._slots.loops[triples[:, 1]])
        follows = pl.Series(self._trained.predictor.follows(triples))
        is_bare = pl.Series((self._slots.degrees[triples[:, ::2]] == 0).any(1))
        reason = pl.when(is_loop).then(pl.lit(NO_LOOP)).when(follows).then(pl.lit(FOLLOWS))
        reason = reason.when("is_full").then(but).when(is_bare).then(pl.lit(NO_FACT))
        return table.select(reason.otherwise("why").alias("reason"), _PATHS)

    def _shown(self, facts: pl.DataFrame) -> pl.DataFrame:
        triples = facts[TRIPLE].to_numpy()
        ids = self._known.named(triples).rename(dict(zip(TRIPLE, IDS, strict=True)))
        named = self._wording.columns(triples).hstack(facts["probability", "reason"])
        return named.hstack(ids).hstack(facts.select(_PATHS))
