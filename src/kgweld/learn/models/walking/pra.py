"""The path ranking algorithm (Lao et al. 2011)."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.layers.queries import Queries
from kgweld.learn.training.stages import Stage
from kgweld.learn.training.tables import RelationTable
from kgweld.learn.walking.direct import DirectLinks
from kgweld.learn.walking.formulas import Formulas
from kgweld.learn.walking.model import PathModel
from kgweld.learn.walking.pooling import Candidates, Verdict
from kgweld.learn.walking.search import Guide, Trails, at_random
from kgweld.learn.walking.settings import Following, paced

PACE = 800


class PathRanking(PathModel):
    """Random walks find each relation's formulas. An entity's score is linear in the chances of reaching it
    by a random walk along each.

    Ours: the loss is a softmax over the entities that are reached. Each chance is scaled by its mean.
    """

    def __init__(self, data: Dataset, settings: Following, job: Job) -> None:
        super().__init__(data, settings, job)
        self.formulas = Formulas(data, settings.formulas, settings.hops)
        self.weights = nn.ModuleList([RelationTable(data, settings.formulas, 0)])
        self.links = DirectLinks(data, settings.dimensions)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Following:
        return paced(Following(rate=0.05, direct=False), data, job, PACE)

    def stages(self) -> Iterator[Stage]:
        yield self.weighing(at_random(self.terrain), 1)

    def weighing(self, finder: Guide, share: float) -> Stage:
        """Adopt the formulas that the `finder` comes by, and give the stage that weighs them."""
        self.formulas.adopt(self.terrain, self.arrivals(finder))
        # Inherited weights were those of other formulas.
        for weight in self.weights.parameters():
            nn.init.zeros_(weight)
        weights = nn.ModuleList([self.weights, self.links])
        return replace(self.stage("Weigh", self.loss, 1, weights), score=self.scores, share=share)

    def judge(self, queries: Queries) -> Verdict:
        trails, numbers = self.formulas.follow(self.search(drawn=False), queries)
        found = self.candidates(trails, queries)
        features = zip(self.weights.parameters(), self.features(trails, found, numbers), strict=True)
        parts = torch.stack(
            [weight.flatten().index_select(0, numbers) * own for weight, own in features]
        ).sum(0)
        verdict = Verdict(trails, found, found.sums(parts), parts)
        return self.links.forward(self.terrain, queries, verdict) if self.settings.direct else verdict

    def features(self, trails: Trails, found: Candidates, numbers: Tensor) -> list[Tensor]:
        """For each table of `weights`, each trail's part in the feature of its formula and its candidate."""
        return [trails.masses.exp() / self.formulas.scales.weight.flatten().index_select(0, numbers)]

    def label_vectors(self) -> Tensor:
        return torch.eye(self.terrain.stop, device=self.job.device)
