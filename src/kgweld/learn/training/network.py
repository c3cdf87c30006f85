"""A model that learns by gradient descent."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from kgweld.errors import UsageError
from kgweld.learn.dataset import Dataset, Ids, Scores
from kgweld.learn.job import Job, Outcome
from kgweld.learn.predictor import Arrays, Predictor
from kgweld.learn.training.stages import Stage
from kgweld.learn.training.stepping import find_device
from kgweld.learn.training.tables import Table, earlier_rows
from kgweld.learn.training.trainer import Trainer


class Network(Predictor, nn.Module):
    """Gives a loss for a batch of directed triples, and scores for queries. Its settings extend `Descent`.

    Weights that belong to an entity or a relation live in an `EntityTable` or a `RelationTable`. What is
    derived from the graph goes in buffers that are not persistent.
    """

    # See `Stage.is_static`.
    is_static: ClassVar[bool] = False

    @classmethod
    def create(cls, data: Dataset, settings: Any, job: Job) -> "Network":
        job = replace(job, device=find_device(job.device))
        with seeded(job):
            return cls(data, settings, job).to(job.device).eval()

    @abstractmethod
    def loss(self, batch: Tensor) -> Tensor:
        """`batch` has rows of anchor, directed relation and answer."""

    @abstractmethod
    def forward(self, anchors: Tensor, relations: Tensor) -> Tensor:
        """For each query, the score of every entity."""

    @abstractmethod
    def vectors(self) -> Tensor:
        """A vector for each entity."""

    def stages(self) -> Iterator[Stage]:
        """What to train, in order. The code between two stages runs when the first is over."""
        yield Stage(
            "Train", self, self.loss, self.data.examples, self.settings, self.scores, 1, self.is_static
        )

    def fit(self) -> Outcome:
        outcomes: list[Outcome] = []
        left = 1.0
        with seeded(self.job):
            for number, stage in enumerate(self.stages()):
                job = self.job.part(str(number), min(1, stage.share / left))
                # What follows a stage that was cut short would not fit the stage once it is resumed.
                job = replace(job, checkpoints=None) if _any_cut(outcomes) else job
                outcomes.append(Trainer(self, stage, self.data, job).run())
                left -= stage.share
        return replace(outcomes[-1], timed_out=_any_cut(outcomes))

    def tensor(self, array: Any) -> Tensor:
        return torch.as_tensor(array, device=self.job.device)

    @torch.no_grad()
    def scores(self, anchors: Ids, relations: Ids) -> Scores:
        return self.forward(self.tensor(anchors), self.tensor(relations)).float().cpu().numpy()

    @torch.no_grad()
    def embeddings(self) -> Scores:
        return self.vectors().detach().float().cpu().numpy()

    def state(self) -> Arrays:
        return {name: weight.cpu().contiguous().numpy() for name, weight in self.state_dict().items()}

    def restore(self, state: Arrays) -> None:
        self.load_state_dict({name: torch.from_numpy(array) for name, array in state.items()})
        self.eval()

    def inherit(self, earlier: Predictor) -> None:
        assert isinstance(earlier, Network)
        state = earlier.state_dict()
        if self._shapes() != earlier._shapes():
            raise UsageError(
                "With these settings the model has another shape than the one to start from. "
                "Keep its dimensions, layers and the like, or leave out --start."
            )
        for name, table in self._tables().items():
            rows = self.tensor(earlier_rows(table, earlier._tables()[name], self.data, earlier.data))
            old = state[name].to(rows.device)
            state[name] = torch.where(rows[:, None] < 0, table.weight.detach(), old[rows])
        self.load_state_dict(state)

    def _tables(self) -> dict[str, Table]:
        """By the names of their weights."""
        parts = self.named_modules(remove_duplicate=False)
        return {f"{name}.weight": part for name, part in parts if isinstance(part, Table)}

    def _shapes(self) -> dict[str, torch.Size]:
        """Of all weights, less the rows of tables, which go by the graph."""
        tables, state = self._tables(), self.state_dict()
        return {name: own.shape[1:] if name in tables else own.shape for name, own in state.items()}


def _any_cut(outcomes: Sequence[Outcome]) -> bool:
    return any(outcome.timed_out for outcome in outcomes)


@contextmanager
def seeded(job: Job) -> Iterator[None]:
    """Leaves the caller's own random numbers as they were."""
    with torch.random.fork_rng([torch.cuda.current_device()] if job.device == "cuda" else []):
        torch.manual_seed(job.seed)
        yield
