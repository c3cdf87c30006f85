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
from kgweld.progress import step

USUAL_SECONDS = 300.0
# Of the time, blending gets one part, and each member this many.
PARTS, USUAL_PARTS = {"rules": 2.0}, 4.0
# The scores of one member that a second of blending is enough for.
SCORES_A_SECOND, FEWEST_TRIPLES, REPORTED_TRIPLES = 30_000_000, 100, 2000
# The rivals of a contest: those that any member likes best, and a sample of the rest.
BEST_RIVALS, OTHER_RIVALS = 48, 16
# A member gives two signals: the logs of its probability plus each of these.
FLOORS = 1e-9, 0.01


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
    shrinkage: float = 100.0

    def __post_init__(self) -> None:
        for name in self.names:
            model_class(name)

    @property
    def names(self) -> list[str]:
        return [name.strip() for name in self.members.split(",")]


class Ensemble(Predictor):
    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        self.members: list[Predictor] = []
        self._earlier: list[Predictor] = []
        self._taught, count = Answers(data.examples), len(settings.names)
        self._even = np.tile([1 / count, 0], count)
        self.weights = np.tile(self._even, (2 * data.relation_count, 1)).astype(np.float32)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        usual = Settings(seconds=job.seconds or USUAL_SECONDS)
        affordable = usual.seconds / _parts(usual.names) * SCORES_A_SECOND / (2 * data.entity_count)
        return replace(
            usual, validation=round(np.clip(affordable / len(usual.names), FEWEST_TRIPLES, usual.validation))
        )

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
        examples = directed(self.data.valid[: self.settings.validation], self.data.relation_count)
        # Both directions of a triple lie together, so any start is a fair sample.
        examples = examples.reshape(2, -1, 3).swapaxes(0, 1).reshape(-1, 3)
        known, random = Validation(self.data, 0).known, np.random.default_rng(self.job.seed)
        parts, job = list(batches(len(examples), self.data.entity_count)), self.job.part("blend", 0.6)
        contests: list[Contests] = []
        with step("Blend", len(parts)) as advance:
            for part in parts:
                if not contests or job.remaining > 0:
                    contests.append(self._contests(examples[part], known, random))
                advance()
            self.weights = blend(contests, self._even, len(self.weights), self.settings.shrinkage)
        reported = min(REPORTED_TRIPLES, 1 + sum(len(own.relations) for own in contests) // 4)
        timed_out = len(contests) < len(parts) or any(outcome.timed_out for outcome in outcomes)
        return Outcome(Validation(self.data, reported).mrr(self.scores), None, timed_out)

    def _train_members(self) -> Iterator[Outcome]:
        own, names = self.settings, self.settings.names
        for number, name in enumerate(names):
            parts = PARTS.get(name, USUAL_PARTS)
            # A member may use the time that earlier ones left, but its work is sized without a clock.
            job = self.job.part(str(number), parts / _parts(names[number:]))
            job = replace(job, seed=job.seed + number, seconds=own.seconds * parts / _parts(names))
            kind = model_class(name)
            earlier = next((member for member in self._earlier if type(member) is kind), None)
            settings = asdict(earlier.settings if earlier else kind.defaults(self.data, job))
            shared = {
                key: value
                for key in ("dimensions", "epochs")
                if key in settings and (value := getattr(own, key))
            }
            member = restated(name, self.data, settings | shared, job)
            if earlier:
                member.inherit(earlier)
                self._earlier.remove(earlier)
            self.members.append(member)
            yield member.fit()

    def _chances(self, anchors: Ids, relations: Ids) -> Iterator[Scores]:
        """Each member's softmax over the entities that training does not give as answers."""
        taught = self._taught.of(anchors, relations)
        for member in self.members:
            scores = member.scores(anchors, relations)
            held = scores[taught]
            scores[taught] = scores.min(1)[taught[0]]
            top = scores.max(1)
            np.exp(np.subtract(scores, top[:, None], out=scores), out=scores)
            totals = scores.sum(1)
            scores[taught] = np.exp(np.minimum(held - top[taught[0]], 20))
            yield np.divide(scores, totals[:, None], out=scores)

    def _contests(self, examples: Triples, known: Answers, random: np.random.Generator) -> Contests:
        anchors, relations, answers = examples.T
        chances, count = list(self._chances(anchors, relations)), self.data.entity_count
        liking = np.sum(chances, axis=0)
        liking[known.of(anchors, relations)] = -1
        rows, kept = np.arange(len(examples))[:, None], min(BEST_RIVALS, count)
        best = np.argpartition(liking, -kept)[:, -kept:]
        is_best_open = liking[rows, best] >= 0
        liking[rows, best] = -1
        others = random.integers(count, size=(len(examples), OTHER_RIVALS))
        log_weights = [
            np.zeros(rows.shape),
            np.where(is_best_open, 0, -np.inf),
            np.where(liking[rows, others] >= 0, np.log(count / OTHER_RIVALS), -np.inf),
        ]
        places = np.column_stack([answers, best, others])
        signals = [np.log(own[rows, places] + floor) for own in chances for floor in FLOORS]
        return Contests(relations, np.dstack(signals), np.hstack(log_weights).astype(np.float32))

    def scores(self, anchors: Ids, relations: Ids) -> Scores:
        scores = np.zeros((len(anchors), self.data.entity_count), np.float32)
        weights, signal = iter(self.weights[relations].T), np.empty_like(scores)
        for chances in self._chances(anchors, relations):
            for floor in FLOORS:
                np.log(np.add(chances, floor, out=signal), out=signal)
                scores += np.multiply(signal, next(weights)[:, None], out=signal)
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


def _parts(names: Sequence[str]) -> float:
    return 1 + sum(PARTS.get(name, USUAL_PARTS) for name in names)
