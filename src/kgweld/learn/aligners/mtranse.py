"""MTransE (Chen et al. 2017)."""

from dataclasses import dataclass

from kgweld.alignment.methods.method import Need, Task
from kgweld.alignment.methods.similarity import Similarity
from kgweld.errors import check
from kgweld.learn.aligners.embedder import Predicting
from kgweld.learn.aligners.joint import join
from kgweld.learn.aligners.translations import Tied

# How the spaces are tied, and whether relations are tied as well as entities.
VARIANTS = {
    1: ("axis", False),
    2: ("axis", True),
    3: ("translation", True),
    4: ("linear", False),
    5: ("linear", True),
}


@dataclass(frozen=True)
class MTransE(Predicting):
    """TransE for each graph, and an alignment loss between their spaces: S = S_K + α·S_A.

    variant: 1 and 2 calibrate the axes, 3 learns translation vectors, 4 and 5 learn linear maps.
    tie: α.

    Ours: the paper is given aligned triples. Here a seed counts for each of its triples, and two relations
    are aligned when they link the same seeds.
    """

    variant: int = 4
    tie: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "variant", self.variant in VARIANTS, "from 1 to 5")

    def needs(self) -> list[Need]:
        return [Need.SEEDS, Need.EDGES]

    def embed(self, task: Task) -> Similarity:
        kind, relations = VARIANTS[self.variant]
        space = Tied(join(task, entities=False, relations=False), self, kind, self.tie, relations)
        space.teach(task.known)
        return self.learned(space, task)
