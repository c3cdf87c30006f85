"""A blend of models for each relation and direction, fitted on the validation split."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from kgweld.errors import UsageError
from kgweld.learn.blending import Contests, blend
from kgweld.learn.catalogue import model_class, restated
from kgweld.learn.dataset import Dataset, Ids, Scores, Triples, directed
from kgweld.learn.job import Job, Outcome
from kgweld.learn.predictor import Arrays, Predictor
from kgweld.learn.ranking import Answers, Validation, batches
from kgweld.learn.settings import topping_up
from kgweld.progress import step

USUAL_SECONDS = 300.0
# The parts of the time that each member gets, and that blending gets. Most of that goes to its contests.
MEMBER_PARTS, BLEND_PARTS, CONTEST_SHARE = 3, 2, 0.7
# About the seconds that all members take over a query, and over each entity for it.
QUERY_SECONDS, ENTITY_SECONDS = 3e-3, 1.5e-8
FEWEST_TRIPLES, REPORTED_TRIPLES = 100, 2000
# The rivals of a contest: those that each member likes best, and a sample of the rest.
BEST_RIVALS, OTHER_RIVALS = 32, 16
SHARED = "dimensions", "epochs"


@dataclass(frozen=True)
class Settings:
    """members: the models to train, with commas between them. Their work is sized to fit in `seconds`.
    dimensions, epochs: for every member that has the setting; 0 leaves each its own.
    validation: the triples that the blend is fitted on.
    shrinkage: a relation leans on the blend of all relations as if on this many more queries.
    """

    members: str = "rules,propagation,complex"
    seconds: float = USUAL_SECONDS
    dimensions: int = 0
    epochs: int = 0
    validation: int = 20_000
    shrinkage: float = 30.0

    def __post_init__(self) -> None:
        for name in self.names:
            model_class(name)

    @property
    def names(self) -> list[str]:
        return [name.strip() for name in self.members.split(",")]


class Ensemble(Predictor):
    """A score is the members' weighted sum. `weights` has a row for each directed relation."""

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        self.members: list[Predictor] = []
        self._earlier: list[Predictor] = []
        self._even = np.full(len(settings.names), 1 / len(settings.names))
        self.weights = np.tile(self._even, (2 * data.relation_count, 1)).astype(np.float32)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        usual = Settings(seconds=job.seconds or USUAL_SECONDS)
        seconds = usual.seconds * CONTEST_SHARE * BLEND_PARTS / _parts(usual.names)
        affordable = seconds / (QUERY_SECONDS + ENTITY_SECONDS * data.entity_count) / 2
        return replace(usual, validation=round(min(max(affordable, FEWEST_TRIPLES), usual.validation)))

    def adopt(self, members: Sequence[Predictor]) -> None:
        """Blend trained models, one for each name in the settings, and train none."""
        for number, member in enumerate(members, 1):
            if member.data.fingerprint != self.data.fingerprint:
                raise UsageError(
                    f"Member {number} was trained on other facts, or had other facts held out, so the blend "
                    "would be fitted on facts that it may have learned. Train every member on this data."
                )
        self.members = list(members)

    def fit(self) -> Outcome:
        outcomes = [] if self.members else list(self._train_members())
        data, job = self.data, self.job.part("blend", CONTEST_SHARE)
        held, known = data.valid[: self.settings.validation], Validation(data, 0).known
        parts, random = list(batches(len(held), 2 * data.entity_count)), np.random.default_rng(job.seed)
        contests: list[Contests] = []
        with step("Blend", len(parts)) as advance:
            for part in parts:
                if not contests or job.remaining > 0:
                    contests.append(self._contests(directed(held[part], data.relation_count), known, random))
                advance()
            self.weights = blend(contests, self._even, len(self.weights), self.settings.shrinkage)
        # Ranking them again must fit in the time that the contests left.
        used = sum(len(own.relations) for own in contests) / 2
        reported = min(REPORTED_TRIPLES, max(FEWEST_TRIPLES, round(used * (1 - CONTEST_SHARE))))
        timed_out = len(contests) < len(parts) or any(outcome.timed_out for outcome in outcomes)
        return Outcome(Validation(data, reported).mrr(self.scores), None, timed_out)

    def _train_members(self) -> Iterator[Outcome]:
        own, names = self.settings, self.settings.names
        for number, name in enumerate(names):
            # A member may use the time that earlier ones left, but its work is sized without a clock.
            job = self.job.part(str(number), MEMBER_PARTS / _parts(names[number:]))
            job = replace(job, seed=job.seed + number, seconds=own.seconds * MEMBER_PARTS / _parts(names))
            kind = model_class(name)
            earlier = next((member for member in self._earlier if type(member) is kind), None)
            settings = asdict(topping_up(earlier.settings) if earlier else kind.defaults(self.data, job))
            shared = {key: getattr(own, key) for key in SHARED if key in settings and getattr(own, key)}
            member = restated(name, self.data, settings | shared, job)
            if earlier:
                member.inherit(earlier)
                self._earlier.remove(earlier)
            self.members.append(member)
            yield member.fit()

    def _contests(self, examples: Triples, known: Answers, random: np.random.Generator) -> Contests:
        anchors, relations, answers = examples.T
        scores, count = [own.scores(anchors, relations) for own in self.members], self.data.entity_count
        rows, is_open = np.arange(len(examples))[:, None], np.ones(scores[0].shape, bool)
        is_open[known.of(anchors, relations)] = False
        places, log_weights, kept = [answers[:, None]], [np.zeros(rows.shape)], min(BEST_RIVALS, count)
        for own in scores:
            places.append(np.argpartition(np.where(is_open, own, -np.inf), -kept)[:, -kept:].copy())
            log_weights.append(np.where(is_open[rows, places[-1]], 0, -np.inf))
            is_open[rows, places[-1]] = False
        places.append(random.integers(count, size=(len(examples), OTHER_RIVALS)))
        log_weights.append(np.where(is_open[rows, places[-1]], np.log(count / OTHER_RIVALS), -np.inf))
        signals = np.dstack([own[rows, np.hstack(places)] for own in scores])
        return Contests(relations, signals, np.hstack(log_weights).astype(np.float32))

    def scores(self, anchors: Ids, relations: Ids) -> Scores:
        scores = np.zeros((len(anchors), self.data.entity_count), np.float32)
        for member, weights in zip(self.members, self.weights[relations].T, strict=True):
            own = member.scores(anchors, relations)
            scores += np.multiply(own, weights[:, None], out=own)
        return scores

    def embeddings(self) -> Scores:
        """The members' side by side, each scaled to a mean length of 1."""
        parts = (member.embeddings() for member in self.members)
        return np.hstack([own / (np.linalg.norm(own, axis=1).mean() or 1) for own in parts])

    def state(self) -> Arrays:
        """The members' settings are in it too, as JSON, since they went by the time limit."""
        recipes = json.dumps([asdict(member.settings) for member in self.members])
        state: Arrays = {"weights": self.weights, "settings": np.frombuffer(recipes.encode(), np.uint8)}
        for number, member in enumerate(self.members):
            state |= {f"{number}/{name}": array for name, array in member.state().items()}
        return state

    def restore(self, state: Arrays) -> None:
        recipes = zip(self.settings.names, json.loads(state["settings"].tobytes()), strict=True)
        self.members = [restated(name, self.data, settings, self.job) for name, settings in recipes]
        for number, member in enumerate(self.members):
            own = f"{number}/"
            member.restore({name.removeprefix(own): state[name] for name in state if name.startswith(own)})
        self.weights = state["weights"].astype(np.float32).reshape(self.weights.shape)

    def inherit(self, earlier: Predictor) -> None:
        """Each member starts from its earlier self when it is trained."""
        assert isinstance(earlier, Ensemble)
        self._earlier = list(earlier.members)


def _parts(names: Sequence[str]) -> int:
    return BLEND_PARTS + MEMBER_PARTS * len(names)
