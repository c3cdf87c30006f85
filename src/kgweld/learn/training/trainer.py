"""The one training loop: seeded batches, validation, early stopping, a deadline and checkpoints."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.errors import UsageError
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job, Outcome
from kgweld.learn.ranking import Validation
from kgweld.learn.training.averaging import Average
from kgweld.learn.training.checkpoints import load_checkpoint, save_checkpoint
from kgweld.learn.training.optimiser import Optimiser
from kgweld.learn.training.stages import Stage
from kgweld.learn.training.stepping import stepper
from kgweld.progress import remark, step

# The mean takes in the weights this many times between two validations.
AVERAGES_PER_ROUND = 8
# A smaller rise in MRR is kept, but does not renew patience.
LEAST_GAIN = 2e-4
CHECKPOINT_SECONDS = 30.0
TICKS = 1000


@dataclass
class _Progress:
    steps: int = 0
    best: float | None = None
    idle_rounds: int = 0
    is_done: bool = False


def _link_judge(stage: Stage, data: Dataset | None) -> Callable[[], float | None]:
    if stage.score is None or data is None:
        return lambda: None
    return partial(Validation(data, stage.settings.validation).mrr, stage.score)


class Trainer:
    """Runs one stage of `model`, and leaves it with the weights that validated best.

    `data` has the validation split that `stage.score` ranks. An earlier stage's `optimiser` goes on
    with the small steps that it has come to.
    """

    def __init__(
        self,
        model: nn.Module,
        stage: Stage,
        data: Dataset | None,
        job: Job,
        optimiser: Optimiser | None = None,
    ) -> None:
        self._model, self._stage, self._job = model, stage, job
        settings = stage.settings
        self._batch = min(settings.batch, len(stage.examples))
        self._epoch_steps = math.ceil(len(stage.examples) / self._batch)
        self._total = settings.epochs * self._epoch_steps
        self._round_steps = math.ceil(min(settings.every, settings.epochs) * self._epoch_steps)
        self._averaging_steps = max(1, self._round_steps // AVERAGES_PER_ROUND)
        self._judge = stage.judge or _link_judge(stage, data)
        self._optimiser = optimiser or Optimiser(stage)
        self._average = Average(stage.module, settings.averaging)
        self._best: dict[str, Tensor] = {}
        self._progress = _Progress()
        self._file = job.checkpoints and job.checkpoints / "checkpoint.safetensors"
        # How long the last validation and the last checkpoint took: both are due again at the deadline.
        self._validating = self._saving = 0.0

    def run(self) -> Outcome:
        if self._file and self._file.exists():
            self._load()
        progress = self._progress
        with step(self._stage.name, TICKS) as advance:
            self._descend(advance)
        self._save()
        if not progress.is_done and (progress.steps % self._round_steps or not self._best):
            self._average.update(progress.steps // self._averaging_steps + 1)
            self._validate()
        self._stage.module.load_state_dict(self._best)
        self._model.eval()
        return Outcome(progress.best, round(progress.steps / self._epoch_steps, 2), not progress.is_done)

    def _descend(self, advance: Callable[[], None]) -> None:
        progress, job = self._progress, self._job
        steps = self._total - progress.steps
        take_step = stepper(self._stage, self._optimiser, job.device, steps, job.remaining)
        started = saved = time.monotonic()
        ticks = 0
        self._model.train()
        for batch in () if progress.is_done else self._batches():
            take_step(batch)
            progress.steps += 1
            self._review()
            now = time.monotonic()
            if progress.is_done or job.remaining < self._validating + self._saving:
                return
            if now - saved > max(CHECKPOINT_SECONDS, 20 * self._saving):
                self._save()
                saved = now
            while ticks < TICKS * max(
                progress.steps / self._total, (now - started) / (job.deadline - started)
            ):
                advance()
                ticks += 1

    def _batches(self) -> Iterator[Tensor]:
        """From the step that is due. An epoch's last batch is filled from its first, to keep one shape."""
        examples = torch.from_numpy(self._stage.examples).to(self._job.device)
        first, skipped = divmod(self._progress.steps, self._epoch_steps)
        for epoch in range(first, self._stage.settings.epochs):
            random = np.random.default_rng([self._job.seed, epoch])
            order = random.permutation(len(examples))
            if self._stage.groups is not None:
                order = order[np.argsort(self._stage.groups[order].astype(np.int16), kind="stable")]
            batches = random.permutation(np.resize(order, (self._epoch_steps, self._batch)))
            places = torch.from_numpy(batches).to(examples.device)
            yield from (examples[own] for own in places[skipped:])
            skipped = 0

    def _review(self) -> None:
        progress = self._progress
        is_last = progress.steps == self._total
        if is_last or progress.steps % self._averaging_steps == 0:
            self._average.update(math.ceil(progress.steps / self._averaging_steps))
        if is_last or progress.steps % self._round_steps == 0:
            self._validate()
            progress.is_done = is_last or 0 < self._stage.settings.patience <= progress.idle_rounds

    def _validate(self) -> None:
        progress, started = self._progress, time.monotonic()
        if not all(weight.sum().isfinite() for weight in self._average.weights.values()):
            raise UsageError("Training diverged. Lower the settings `rate` and `network_rate`.")
        with self._average.applied():
            self._model.eval()
            mrr = self._judge()
            self._model.train()
        gain = math.inf if mrr is None or progress.best is None else mrr - progress.best
        progress.idle_rounds = 0 if gain > LEAST_GAIN else progress.idle_rounds + 1
        if gain > 0:
            progress.best = mrr
            self._best = {name: weight.clone() for name, weight in self._average.weights.items()}
        if mrr is not None:
            remark(f"epoch {progress.steps / self._epoch_steps:.3g}, validation MRR {mrr:.4f}")
        self._validating = time.monotonic() - started

    def _save(self) -> None:
        if not self._file:
            return
        started = time.monotonic()
        groups = {"best": self._best, "random": {"cpu": torch.get_rng_state()}}
        if not self._progress.is_done:
            groups |= {
                "live": self._stage.module.state_dict(),
                "average": self._average.weights,
                "optimiser": dict(self._optimiser.state()),
            }
        save_checkpoint(self._file, groups, asdict(self._progress))
        self._saving = time.monotonic() - started

    def _load(self) -> None:
        assert self._file
        groups, progress = load_checkpoint(self._file)
        self._progress, self._best = _Progress(**progress), groups.get("best", {})
        torch.set_rng_state(groups["random"]["cpu"])
        if not self._progress.is_done:
            self._stage.module.load_state_dict(groups["live"])
            self._average.weights = {
                name: mean.to(self._job.device) for name, mean in groups["average"].items()
            }
            self._optimiser.restore(groups["optimiser"])
