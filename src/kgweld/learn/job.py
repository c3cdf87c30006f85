"""What a training run may use, and what came of it."""

import math
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from kgweld.errors import UsageError

DEVICES = "auto", "cpu", "cuda"


@dataclass(frozen=True)
class Job:
    """seconds: the time limit as it was asked for. Defaults go by this, so that no clock changes them.
    deadline: when fitting must be over, by `time.monotonic`.
    checkpoints: a folder. Work that is found there is taken up.
    """

    seed: int = 0
    device: str = "cpu"
    seconds: float | None = None
    deadline: float = math.inf
    checkpoints: Path | None = None

    def __post_init__(self) -> None:
        if self.device not in DEVICES:
            raise UsageError(f'The device must be one of {", ".join(DEVICES)}, and is "{self.device}".')

    @property
    def remaining(self) -> float:
        return self.deadline - time.monotonic()

    def part(self, name: str, share: float) -> Self:
        """A job that starts now, has checkpoints of its own, and gets a share of the time that remains."""
        return replace(
            self,
            seconds=self.seconds and self.seconds * share,
            deadline=time.monotonic() + self.remaining * share,
            checkpoints=self.checkpoints and self.checkpoints / name,
        )


@dataclass(frozen=True)
class Outcome:
    """mrr: on a sample of the validation split, if there is one. timed_out: the deadline ended it."""

    mrr: float | None
    epochs: float | None = None
    timed_out: bool = False
