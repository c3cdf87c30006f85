"""PTransE (Lin et al. 2015)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.layers import segments
from kgweld.learn.layers.walks import Walks
from kgweld.learn.models.transe import TransE
from kgweld.learn.training.sizing import budgeted
from kgweld.learn.training.stages import Descent

PATHS = 4
# Ranking follows so many edges from an entity, for so many queries at a time.
FOLLOWED, QUERIES = 64, 64


@dataclass(frozen=True)
class Settings(Descent):
    """path_weight: what paths can add to a score. With 0 the model is TransE."""

    path_weight: float = 2.0


class PTransE(TransE):
    """A two-hop path translates by r₁ + r₂, which is drawn toward the relation that it runs beside.

    A triple scores by TransE plus the fit of the paths between its ends, weighted by their reliability.
    Ours: the fit is σ(b − s·‖r₁ + r₂ − r‖²) with b and s learned. Training it against paths that stray takes
    the place of the paper's margin, and of its counted confidence in each path.
    """

    is_static = False

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        self.walks = Walks(data)
        self.bias, self.log_scale = (nn.Parameter(torch.zeros(())) for _ in range(2))

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return budgeted(Settings(dimensions=64, rate=0.3, network_rate=0.03, penalty=0.01), data, job)

    def loss(self, batch: Tensor) -> Tensor:
        loss = super().loss(batch)
        return loss + self._path_loss(batch) if self.settings.path_weight else loss

    def _path_loss(self, batch: Tensor) -> Tensor:
        """A path is to fit the relation that it runs beside, and one that strays from the answer is not."""
        walks, (anchors, relations, answers) = self.walks, batch.unbind(1)
        paths = walks.beside(batch, 2, PATHS)
        totals = segments.sums(paths.reliability, paths.owners, len(batch))
        misfits = nn.functional.softplus(-self._path_logits(paths.relations, relations[paths.owners]))
        first = walks.sample(anchors, 1)[1]
        second = walks.sample(walks.ends[first], 1)[1]
        strays = self._path_logits(walks.relations[torch.stack([first, second], 1)], relations)
        is_stray = (walks.ends[second] != answers) & (walks.ends[second] != anchors)
        loss = misfits @ (paths.reliability / totals[paths.owners]) / len(batch)
        return loss + (nn.functional.softplus(strays) * is_stray).mean()

    def _path_logits(self, paths: Tensor, relations: Tensor) -> Tensor:
        return self._logits((self.relations(paths).sum(1) - self.relations(relations)).square().sum(1))

    def _logits(self, squared_distances: Tensor) -> Tensor:
        return self.bias - self.log_scale.exp() * squared_distances

    def forward(self, anchors: Tensor, relations: Tensor) -> Tensor:
        scores = super().forward(anchors, relations)
        if self.settings.path_weight:
            for own, *queries in zip(
                *(part.split(QUERIES) for part in (scores, anchors, relations)), strict=True
            ):
                own.add_(self._fits(*queries), alpha=self.settings.path_weight)
        return scores

    def _fits(self, anchors: Tensor, relations: Tensor) -> Tensor:
        """For each query and entity, the mean fit of the paths between the two, or 0."""
        walks, moves, count = self.walks, self.relations.weight, self.data.entity_count
        queries, first = walks.sample(anchors, FOLLOWED)
        stems, second = walks.sample(walks.ends[first], FOLLOWED)
        gaps = torch.cdist(moves[relations[queries]] - moves[walks.relations[first]], moves)
        fits = self._logits(gaps[stems, walks.relations[second]].square()).sigmoid()
        rows, ends = queries[stems], walks.ends[second]
        reliability = walks.shares[first][stems] * walks.shares[second] * (ends != anchors[rows])
        fitting, total = (
            segments.sums(own, rows * count + ends, len(anchors) * count)
            for own in (reliability * fits, reliability)
        )
        return (fitting / total.clamp(min=torch.finfo().tiny)).view(-1, count)
