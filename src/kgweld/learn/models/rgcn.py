"""R-GCN (Schlichtkrull et al. 2018)."""

from dataclasses import dataclass, replace

from torch import Tensor

from kgweld.errors import check_positive
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.layers.convolutions import RelationalConvolution
from kgweld.learn.layers.encoder import Encoding, GraphEncoder
from kgweld.learn.models.distmult import DistMult
from kgweld.learn.training.sizing import budgeted, cubic_penalty

EPOCHS = 30


@dataclass(frozen=True)
class Settings(Encoding):
    """bases: the shared matrices that each relation's matrix is mixed from."""

    bases: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self, "bases")


class RGCN(DistMult):
    """Relational graph convolutions with basis decomposition, under a DistMult decoder.

    Ours: each layer is a residual, edges are sampled, and a batch's own edges are hidden.
    """

    is_static = False

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        self.encoder = GraphEncoder(
            data, settings, lambda: [RelationalConvolution(data, settings.dimensions, settings.bases)]
        )

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        settings = Settings(dimensions=64, rate=0.3, network_rate=3e-3, penalty=cubic_penalty(data))
        return replace(budgeted(settings, data, job), epochs=EPOCHS)

    def lookup(self, entities: Tensor) -> Tensor:
        vectors: Tensor = self.encoder(entities, self.entities, self.relations.weight)
        return vectors

    def vectors(self) -> Tensor:
        return self.encoder.everything(self.entities.weight, self.relations.weight)

    def loss(self, batch: Tensor) -> Tensor:
        with self.encoder.neighbours.hiding(batch):
            return super().loss(batch)
