"""What the embedding methods share: their settings, and training a space that holds both sides."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.alignment.methods.method import Method, Task
from kgweld.alignment.methods.similarity import Similarity, Vectors
from kgweld.alignment.methods.weighing import open_nodes
from kgweld.errors import check_positive
from kgweld.learn.dataset import Ids
from kgweld.learn.job import Job
from kgweld.learn.training.network import seeded
from kgweld.learn.training.optimiser import Optimiser
from kgweld.learn.training.stages import Descent, Stage
from kgweld.learn.training.stepping import find_device
from kgweld.learn.training.trainer import Trainer
from kgweld.sparse.arrays import Floats, Pairs

# Few examples get small batches, so that an epoch has this many steps.
EPOCH_STEPS, SMALLEST_BATCH = 32, 128
# A stretch of training is validated this often, and ends after so many validations without a gain.
VALIDATIONS, PATIENCE = 10, 3
# Fewer held-out pairs cannot tell a better model from a luckier one.
FEWEST_JUDGED = 100
MOST_JUDGED_RIVALS = 20_000


class Space(nn.Module):
    """Learns from batches of the rows of `examples`. See `Stage` for their `groups`."""

    examples: Ids
    groups: Ids | None = None

    @abstractmethod
    def loss(self, batch: Tensor) -> Tensor: ...

    @abstractmethod
    def vectors(self) -> list[Tensor]:
        """For each side, a row for each node."""


class Taught(Space):
    @abstractmethod
    def teach(self, pairs: Pairs, weights: Floats | float = 1.0) -> None:
        """Learn from these pairs of nodes from now on. They include all that were given before."""


@dataclass(frozen=True)
class Embedder(Method):
    """A method that learns a vector for each record. See `Descent` for the settings of training.

    hubness: score by CSLS over so many neighbours; 0 for plain similarity, as the papers do.
    device: only on the CPU does the same input always give the same decisions.
    """

    dimensions: int = 128
    epochs: int = 24
    batch: int = 4096
    rate: float = 0.6
    hubness: int = 0
    seed: int = 0
    device: str = "cpu"

    def __post_init__(self) -> None:
        _ = self.descent, self.job

    @property
    def descent(self) -> Descent:
        own = {
            field.name: getattr(self, field.name) for field in fields(Descent) if hasattr(self, field.name)
        }
        return Descent(**own, patience=PATIENCE)

    @property
    def job(self) -> Job:
        return Job(self.seed, find_device(Job(device=self.device).device))

    def compare(self, task: Task) -> Similarity:
        with repeatable(self.job):
            return self.embed(task)

    @abstractmethod
    def embed(self, task: Task) -> Similarity: ...

    def learned(self, space: Space, task: Task) -> Vectors:
        return Learner(self, space, task).learn()

    @torch.no_grad()
    def similarity(self, space: Space) -> Vectors:
        left, right = (side.detach().cpu().numpy() for side in space.vectors())
        return Vectors(left, right, hubness=self.hubness)


@dataclass(frozen=True)
class Predicting(Embedder):
    """Learns by telling each triple's answer from sampled rivals.

    pull: the weight of the squared distance from a query to its answer. A softmax is content once the answer
        wins, wherever it lies, and would leave the two graphs in different shapes.
    """

    negatives: int = 128
    network_rate: float = 0.003
    penalty: float = 0.02
    pull: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self, "negatives")


def mixed(first: list[Tensor], second: list[Tensor], share: float) -> list[Tensor]:
    """Vectors whose cosine is a mean of these two kinds' cosines, in which the second has this `share`."""
    unit = nn.functional.normalize
    return [
        torch.cat([(1 - share) ** 0.5 * unit(one), share**0.5 * unit(other)], 1)
        for one, other in zip(first, second, strict=True)
    ]


@contextmanager
def repeatable(job: Job) -> Iterator[None]:
    """Threads would split sums differently on each machine, and training magnifies the last bit."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with seeded(job):
            yield
    finally:
        torch.set_num_threads(threads)


class Learner:
    """Trains a space, a stretch at a time, and keeps the weights that rank the held-out pairs best."""

    def __init__(self, method: Embedder, space: Space, task: Task) -> None:
        self._method, self._space, self._task = method, space.to(method.job.device), task
        self._optimiser: Optimiser | None = None
        self.stretches = 0

    def learn(self, epochs: int | None = None, smallest_batch: int = SMALLEST_BATCH) -> Vectors:
        method, space = self._method, self._space
        if not len(space.examples):
            return method.similarity(space)
        epochs = epochs or method.epochs
        batch = min(method.batch, max(smallest_batch, len(space.examples) // EPOCH_STEPS))
        settings = replace(method.descent, epochs=epochs, batch=batch, every=max(1, epochs / VALIDATIONS))
        stage = Stage(
            "Learning",
            space,
            space.loss,
            space.examples,
            settings,
            None,
            groups=space.groups,
            judge=self._mrr,
        )
        self._optimiser = self._optimiser or Optimiser(stage)
        job = replace(method.job, seed=method.seed + self.stretches)
        Trainer(space, stage, None, job, self._optimiser).run()
        self.stretches += 1
        return method.similarity(space)

    @torch.no_grad()
    def _mrr(self) -> float | None:
        held, rivals = self._task.held_out, open_nodes(self._task)[1]
        if len(held) < FEWEST_JUDGED:
            return None
        rivals = np.setdiff1d(rivals[:: 1 + len(rivals) // MOST_JUDGED_RIVALS], held.right)
        left, right = map(nn.functional.normalize, self._space.vectors())
        scores = left[held.left] @ right[np.append(held.right, rivals)].T
        return float((1 / (scores >= scores.diagonal()[:, None]).sum(1)).mean())
