"""What the models share that pass vectors through dense layers before a product."""

from dataclasses import dataclass

from torch import Tensor

from kgweld.errors import check
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.dot_product import DotProduct
from kgweld.learn.training.stages import Descent
from kgweld.learn.training.tables import EntityTable, RelationTable


@dataclass(frozen=True)
class DenseSettings(Descent):
    """dropout: the share of a layer's inputs that training blanks."""

    dimensions: int = 64
    rate: float = 0.3
    network_rate: float = 3e-3
    penalty: float = 0.01
    dropout: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "dropout", self.dropout < 1, "under 1")


class Dense(DotProduct):
    def __init__(self, data: Dataset, settings: DenseSettings, job: Job) -> None:
        super().__init__(data, settings, job)
        self.entities = EntityTable(data, settings.dimensions, scale=0.05)
        self.relations = RelationTable(data, settings.dimensions, scale=0.5)

    def regulariser(self, anchors: Tensor, relations: Tensor, answers: Tensor) -> Tensor:
        penalty: float = self.settings.penalty
        return penalty * (anchors.square().sum() + answers.square().sum()) / len(anchors)
