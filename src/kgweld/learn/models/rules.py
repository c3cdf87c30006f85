"""Horn rules with confidences, after AnyBURL (Meilicke et al. 2019). It needs no torch."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from kgweld.errors import check
from kgweld.learn.dataset import Dataset, Ids, Scores, Triples, numbers
from kgweld.learn.hiding import pair_share
from kgweld.learn.job import Job, Outcome
from kgweld.learn.predictor import Arrays, Predictor
from kgweld.learn.ranking import Validation
from kgweld.learn.rules.book import Book
from kgweld.learn.rules.discovery import longest
from kgweld.learn.rules.firings import MOST_FIRINGS, MOST_STEPS, Firings
from kgweld.learn.rules.mining import mine, practise
from kgweld.learn.rules.paths import PathRules
from kgweld.learn.rules.reasons import reasons
from kgweld.learn.settings import with_changes
from kgweld.sparse.arrays import matrix, unit_rows

# Paths may be longer where entities have fewer edges than these on average.
SPARSE, THIN = 8, 16
# About how many samples a second is enough for, times the square root of the mean degree.
PACE = 6_000
RELATION_SAMPLES, MOST_SAMPLES = 300, 80_000
MINING_SHARE, PRACTICE_SHARE = 0.6, 0.7
MOST_VALIDATION_SCORES, FEWEST_VALIDATION_TRIPLES = 200_000_000, 100
DIMENSIONS, MOST_CONDITIONS = 64, 100_000


@dataclass(frozen=True)
class Settings:
    """length, rules: the most steps of a path rule, and the bodies tried for each relation and direction.
    breadth: a path is followed while the product of the choices at its steps is at most this.
    samples: the anchors on which path rules are counted.
    practice: the hidden facts on which the blend of rules is fitted; 0 lets the surest rule decide.
    pair_share: of those, the share that is hidden with all other facts between the same two entities.
    validation: the triples that are ranked at the end.
    """

    length: int = 3
    rules: int = 300
    breadth: int = 1000
    samples: int = 30_000
    practice: int = 12_000
    pair_share: float = 0.1
    validation: int = 2000

    def __post_init__(self) -> None:
        check(self, "length", 1 <= self.length <= MOST_STEPS, f"from 1 to {MOST_STEPS}")
        check(self, "breadth", 1 <= self.breadth <= MOST_FIRINGS, f"from 1 to {MOST_FIRINGS}")
        check(self, "pair_share", self.pair_share <= 1, "at most 1")


class Rules(Predictor):
    """An entity's score blends the surest rule of each kind that names it, and the sum of them all."""

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        most = longest(2 * data.relation_count)
        check(settings, "length", settings.length <= most, f"at most {most} with this many relations")
        self.book = Book(data, settings.breadth)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        usual, degree = Settings(), len(data.examples) / data.entity_count
        samples = min(max(usual.samples, RELATION_SAMPLES * data.relation_count), MOST_SAMPLES)
        effort = min(1, (job.seconds or math.inf) * PACE / math.sqrt(degree) / samples)
        validation = max(FEWEST_VALIDATION_TRIPLES, MOST_VALIDATION_SCORES // (2 * data.entity_count))
        return Settings(
            length=min(3 + (degree < THIN) + (degree < SPARSE), longest(2 * data.relation_count)),
            samples=round(samples * effort),
            practice=round(samples * effort * usual.practice / usual.samples),
            pair_share=pair_share(data),
            validation=round(min(usual.validation, validation) * effort),
        )

    @classmethod
    def mined(
        cls, data: Dataset, job: Job | None = None, relations: Ids | None = None, **changes: object
    ) -> "Rules":
        """A model with the default settings and these changes, fitted for all or some directed relations."""
        job = job or Job()
        model = cls(data, with_changes(cls.defaults(data, job), changes), job)
        model._learn(relations)
        return model

    def fit(self) -> Outcome:
        timed_out = self._learn()
        return Outcome(Validation(self.data, self.settings.validation).mrr(self.scores), None, timed_out)

    def _learn(self, relations: Ids | None = None) -> bool:
        """Whether the deadline cut it short."""
        book, own, job = self.book, self.settings, self.job.part("mining", MINING_SHARE)
        heads = np.arange(book.index.directions) if relations is None else np.unique(relations)
        book.adopt(mine(book, heads, own.samples, own.length, own.rules, job))
        timed_out, job = job.remaining < 0, self.job.part("practice", PRACTICE_SHARE)
        if own.practice:
            book.weights = practise(book, heads, own.practice, own.pair_share, job)
        return timed_out or job.remaining < 0

    def scores(self, anchors: Ids, relations: Ids) -> Scores:
        return self.book.scores(anchors, relations)

    def triple_scores(self, triples: Triples) -> Scores:
        """The scores of directed triples alone. One that the graph has is left out of its own support."""
        queries, scores = self.book.index.asked(triples), np.empty(len(triples), np.float32)

        def read(rows: Ids, firings: Firings) -> None:
            scores[rows] = self.book.answer_scores(queries[rows], firings)

        self.book.apply(queries, read)
        return scores

    def reasons(
        self, triples: Triples, entities: pl.Series | None = None, relations: pl.Series | None = None
    ) -> pl.DataFrame:
        """A row for each directed triple, with its `score` as from `triple_scores`, and its surest `rule`.

        The rule held in `support` of `cases` others, and has a `confidence`; they are 0 where there is none.
        `path` lists the facts that ground its body. It is written with the names given, else with ids.
        """
        entities = self.data.entities if entities is None else entities
        return reasons(self.book, triples, entities, self.data.relations if relations is None else relations)

    def embeddings(self) -> Scores:
        """The main directions among the conditions that entities meet: having a relation, or a given edge."""
        from sklearn.utils.extmath import randomized_svd

        index, links, count = self.book.index, self.book.index.links, self.data.entity_count
        rows = np.concatenate([index.owners, np.repeat(index.owners, index.sizes)])
        columns = np.concatenate([links.labels, links.mirrors + index.directions])
        sizes = np.bincount(columns)
        common = np.argsort(-sizes, kind="stable")[:MOST_CONDITIONS]
        met = matrix(rows, columns, (count, len(sizes)), np.log1p(count / sizes[columns]))[:, common]
        left, strengths, _ = randomized_svd(unit_rows(met), min(DIMENSIONS, *met.shape), random_state=0)
        vectors: Scores = (left * strengths).astype(np.float32)
        return vectors

    def state(self) -> Arrays:
        rules = {name: own.astype(np.int32) for name, own in self.book.rules._asdict().items()}
        return {**rules, "weights": self.book.weights}

    def restore(self, state: Arrays) -> None:
        rules = PathRules(*(state[name].astype(np.int64) for name in PathRules._fields))
        # The compiled code checks no bounds.
        atoms, weights = rules.atoms, state["weights"].astype(np.float32).reshape(self.book.weights.shape)
        is_sound = atoms.shape[1] <= MOST_STEPS + 1 and (atoms[:, :2] >= 0).all()
        if not is_sound or (np.diff((atoms >= 0).astype(int)) > 0).any() or (atoms >= len(weights)).any():
            raise ValueError("These are not rules of this graph.")
        self.book.adopt(rules)
        self.book.weights = weights

    def inherit(self, earlier: Predictor) -> None:
        assert isinstance(earlier, Rules)
        forward = numbers(earlier.data.relations, self.data.relations).fill_null(-1).to_numpy()
        places = np.concatenate([forward, np.where(forward < 0, -1, forward + self.data.relation_count)])
        rules = earlier.book.rules
        atoms = np.where(rules.atoms < 0, -1, places[rules.atoms])
        is_whole = ((atoms < 0) == (rules.atoms < 0)).all(1)
        self.book.adopt(rules._replace(atoms=atoms).take(np.flatnonzero(is_whole)))
        self.book.weights[places[places >= 0]] = earlier.book.weights[places >= 0]
