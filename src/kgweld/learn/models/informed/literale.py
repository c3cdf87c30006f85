"""LiteralE (Kristiadi et al. 2019)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kgweld.errors import check_choice
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.layers.dense import identity
from kgweld.learn.models.complex import cubes, product
from kgweld.learn.models.dot_product import DotProduct
from kgweld.learn.models.informed.settings import Informed, frugal
from kgweld.learn.side.statements import NUMBERS
from kgweld.learn.side.views import literals
from kgweld.learn.training.sizing import cubic_penalty
from kgweld.learn.training.tables import EntityTable, KeyedTable, RelationTable

MAPS = "linear", "non-linear", "mlp"
# A usual entity's literals have length 1 up to this many facts an entity. On a denser graph they are shorter,
# since tables all learn at one rate, and their rows are shared by many.
SPARSE_FACTS, SHORTEST = 6, 0.2
# An entity with this many facts goes without its own vector in half of its uses in training.
EVEN_FACTS = 4


@dataclass(frozen=True)
class Settings(Informed):
    """map: how an entity's vector and its literals are joined."""

    map: str = "linear"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "map", MAPS)


class LiteralE(DotProduct):
    """ComplEx over g(e, l), where l has the entity's numbers and dates.

    g is Wᵀ[e, l], or tanh of that, or tanh(W₂ᵀ tanh(W₁ᵀ[e, l])).
    Ours: l has ranks and says which numbers are there, and the matrices start by passing e through.
    N3 weighs on e and not on g, and training often leaves out the e of an entity with few facts. Else e
    would learn those by heart, and the literals would learn nothing.
    """

    reads = frozenset({NUMBERS})
    is_static = False
    values: Tensor
    absences: Tensor

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        if settings.side:
            data.side.require(NUMBERS, by="literale")
        self.entities = EntityTable(data, settings.dimensions, scale=0.05)
        self.relations = RelationTable(data, settings.dimensions, scale=0.5)
        columns, found = literals(data)
        values = torch.from_numpy(found)
        usual = values[values.any(1)].norm(dim=1).mean()
        length = min(1, max(SHORTEST, SPARSE_FACTS / float(data.degrees.mean())))
        self.register_buffer("values", values.mul_(settings.side * length / usual), persistent=False)
        absences = torch.tensor(EVEN_FACTS / (EVEN_FACTS + data.degrees)).float() * values.any(1)
        self.register_buffer("absences", absences, persistent=False)
        self.literals = KeyedTable(columns, settings.dimensions)
        self.layers = nn.ModuleList(
            identity(settings.dimensions, bias=False) for _ in range(1 + (settings.map == "mlp"))
        )

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return frugal(Settings(penalty=cubic_penalty(data), network_rate=3e-4), data, job)

    def joined(self, vectors: Tensor, values: Tensor) -> Tensor:
        found: Tensor = torch.addmm(self.layers[0](vectors), values, self.literals.weight)
        if self.settings.map == "mlp":
            found = self.layers[1](found.tanh())
        return found if self.settings.map == "linear" else found.tanh()

    def lookup(self, entities: Tensor) -> Tensor:
        absences = self.absences[entities, None]
        vectors = self.entities(entities) * (torch.rand_like(absences) >= absences)
        return self.joined(vectors, self.values[entities])

    def vectors(self) -> Tensor:
        return self.joined(self.entities.weight, self.values)

    def query(self, anchors: Tensor, relations: Tensor) -> Tensor:
        return product(anchors, self.relations(relations))

    def regulariser(self, anchors: Tensor, relations: Tensor, answers: Tensor) -> Tensor:
        penalty: float = self.settings.penalty
        return penalty * cubes(self.relations.weight)[relations].mean()

    def loss(self, batch: Tensor) -> Tensor:
        penalty: float = self.settings.penalty
        return super().loss(batch) + penalty * cubes(self.entities(batch[:, ::2].flatten())).sum() / len(
            batch
        )
