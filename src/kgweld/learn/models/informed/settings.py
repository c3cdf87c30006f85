"""What these models share: the switch for their side information, and their size."""

from dataclasses import dataclass, replace
from typing import TypeVar

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.training.sizing import budgeted
from kgweld.learn.training.stages import Descent

USUAL_SECONDS = 24


@dataclass(frozen=True)
class Informed(Descent):
    """side: learn from the side information. Without it, the rest of the model stays as it is."""

    dimensions: int = 128
    rate: float = 0.3
    side: bool = True


Settings = TypeVar("Settings", bound=Informed)


def frugal(settings: Settings, data: Dataset, job: Job, cost: float = 2) -> Settings:
    """Sized for a model whose epoch takes `cost` times that of a plain one."""
    return budgeted(settings, data, replace(job, seconds=(job.seconds or USUAL_SECONDS) / cost))
