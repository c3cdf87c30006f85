"""Methods that learn on from the pairs that they find: one space alone, or several from each other."""

from collections.abc import Callable
from dataclasses import dataclass

from kgweld.alignment.evidence.base import Matches
from kgweld.alignment.methods.cotraining import co_train
from kgweld.alignment.methods.method import Task
from kgweld.alignment.methods.similarity import Similarity
from kgweld.errors import check, check_positive
from kgweld.learn.aligners.embedder import Learner, Predicting, Taught


@dataclass(frozen=True)
class Iterating(Predicting):
    """rounds: of taking the pairs whose probability is above `least`, and learning on for `round_epochs`."""

    rounds: int = 2
    round_epochs: int = 4
    least: float = 0.7

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self, "round_epochs")
        check(self, "least", 0.5 <= self.least < 1, "from 0.5 to under 1")

    def iterated(self, task: Task, *spaces: Taught) -> list[Similarity]:
        def view(space: Taught) -> Callable[[Matches], Similarity]:
            learner = Learner(self, space, task)

            def learn(matches: Matches) -> Similarity:
                space.teach(matches.pairs, matches.probabilities)
                return learner.learn(self.round_epochs if learner.stretches else self.epochs)

            return learn

        return co_train(task, list(map(view, spaces)), self.rounds, self.least)[0]
