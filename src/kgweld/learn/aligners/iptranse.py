"""IPTransE (Zhu et al. 2017)."""

from dataclasses import asdict, dataclass

import torch
from torch import Tensor

from kgweld.alignment.methods.method import Need, Task
from kgweld.alignment.methods.similarity import Similarity
from kgweld.errors import check_choice
from kgweld.learn.aligners.iterating import Iterating
from kgweld.learn.aligners.joint import join
from kgweld.learn.aligners.translations import Pulled, Tied
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.ptranse import PTransE, Settings
from kgweld.learn.training.stages import Descent

JOININGS = "translation", "linear", "shared"
# Paths cost more than all the rest, and only teach relations. One triple in so many looks for them.
PATHS_FOR_ONE_IN = 16


@dataclass(frozen=True)
class IPTransE(Iterating):
    """L = K + J + I: PTransE for each graph, a joining of their spaces, and iterative soft alignment.

    joining: `translation`, `linear`, or `shared` parameters. The first two have the weight `tie`.
    paths: without them the model is ITransE.

    Ours: a new pair's reliability is its calibrated probability. Under `shared`, an entity stands in for its
    partner in that share of half their triples; under the other joinings, it weighs the pair's tie.
    """

    epochs: int = 12
    joining: str = "shared"
    tie: float = 1.0
    paths: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "joining", JOININGS)

    def needs(self) -> list[Need]:
        return [Need.SEEDS, Need.EDGES]

    def embed(self, task: Task) -> Similarity:
        return self.iterated(task, _Soft(task, self))[0]


def _with_paths(triples: Tensor) -> int:
    return 1 + len(triples) // PATHS_FOR_ONE_IN


class _FewPaths(Pulled, PTransE):
    def _path_loss(self, batch: Tensor) -> Tensor:
        return super()._path_loss(batch[: _with_paths(batch)])


class _Soft(Tied):
    def __init__(self, task: Task, method: IPTransE) -> None:
        self.shares, self.paths = method.joining == "shared", method.paths
        kind = "axis" if self.shares else method.joining
        super().__init__(join(task, entities=self.shares), method, kind, 0 if self.shares else method.tie)

    def model(self, data: Dataset, settings: Descent, job: Job) -> Pulled:
        return (
            _FewPaths(data, Settings(**asdict(settings)), job) if self.paths else Pulled(data, settings, job)
        )

    def shown(self, triples: Tensor) -> Tensor:
        if self.shares:
            # A stand-in has no paths on this side.
            anchors, partners = triples[_with_paths(triples) :, 0], self.tie.partners
            stands_in = torch.rand(len(anchors), device=anchors.device) < partners.weights[anchors] / 2
            anchors.copy_(partners.rows[anchors].where(stands_in, anchors))
        return triples
