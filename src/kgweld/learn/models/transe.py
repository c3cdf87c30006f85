"""TransE (Bordes et al. 2013)."""

from torch import Tensor

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.dot_product import Distance
from kgweld.learn.training.sizing import budgeted
from kgweld.learn.training.stages import Descent
from kgweld.learn.training.tables import EntityTable, RelationTable


class TransE(Distance):
    """score = −‖h + r − t‖², with a translation of its own for each inverse relation."""

    def __init__(self, data: Dataset, settings: Descent, job: Job) -> None:
        super().__init__(data, settings, job)
        self.entities = EntityTable(data, settings.dimensions)
        self.relations = RelationTable(data, settings.dimensions)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Descent:
        return budgeted(Descent(dimensions=256, rate=0.3, penalty=0.005), data, job)

    def query(self, anchors: Tensor, relations: Tensor) -> Tensor:
        translations: Tensor = self.relations(relations)
        return anchors + translations
