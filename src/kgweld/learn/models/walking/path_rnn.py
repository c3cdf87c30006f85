"""Compositional reasoning (Neelakantan et al. 2015) and chains of reasoning (Das et al. 2017)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor, nn

from kgweld.errors import check_choice
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.layers.lookups import distinct
from kgweld.learn.layers.queries import Queries
from kgweld.learn.layers.segments import tops
from kgweld.learn.training.stages import Stage
from kgweld.learn.training.tables import RelationTable
from kgweld.learn.walking.direct import DirectLinks
from kgweld.learn.walking.formulas import Formulas
from kgweld.learn.walking.model import PathModel
from kgweld.learn.walking.pooling import Verdict
from kgweld.learn.walking.search import MIXER, Trails, at_random
from kgweld.learn.walking.settings import Following, is_dense, paced
from kgweld.learn.walking.vectors import Labels, Landmarks

PACE = 600
POOLINGS = "logsumexp", "max"


@dataclass(frozen=True)
class Settings(Following):
    """landmarks: an entity with so many facts has a vector of its own; 0 for none.
    pooling: logsumexp, or max for the best path alone.
    """

    landmarks: int = 32
    pooling: str = "logsumexp"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "pooling", POOLINGS)


class PathRNN(PathModel):
    """One RNN for all relations reads each path: h ← ReLU(W h + relation + entity).

    A path's score is its last state times the query relation's vector, and the scores of an entity's paths
    are pooled. The paths follow the formulas that random walks find.

    Ours: entities have vectors of their own, in place of their types'. A path's score gains a learned
    multiple of its log random-walk chance. The loss is a softmax over the entities that are reached, with
    a learned sharpness. The direct links.
    """

    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {
        "compositional": {"landmarks": 0, "pooling": "max"}
    }

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width = settings.dimensions
        self.formulas = Formulas(data, settings.formulas, settings.hops)
        self.labels, self.entities = Labels(data, width, 0.5), Landmarks(data, width, 0.1, settings.landmarks)
        self.anchors = Landmarks(data, width, 0.1, settings.landmarks)
        self.starts, self.recurrence = RelationTable(data, width, 0.5), nn.Linear(width, width)
        self.questions, self.heads = RelationTable(data, width, 1.0), nn.Linear(width, 2, bias=False)
        self.sharpness, self.links = RelationTable(data, 1, 0), DirectLinks(data, width)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        # In a dense graph every entity would be a landmark, and no two paths could share a reading.
        return paced(Settings(landmarks=0) if is_dense(data) else Settings(), data, job, PACE)

    def stages(self) -> Iterator[Stage]:
        self.formulas.adopt(self.terrain, self.arrivals(at_random(self.terrain)))
        # A checkpoint must not bring back the formulas of a search that the time limit cut short.
        reader = nn.ModuleList(part for part in self.children() if part is not self.formulas)
        yield replace(self.stage("Walk", self.loss, 1, reader), score=self.scores)

    def judge(self, queries: Queries) -> Verdict:
        trails, numbers = self.formulas.follow(self.search(drawn=False), queries)
        read, kinds = self._kinds(trails, numbers, queries)
        fits, powers = (own.index_select(0, kinds) for own in self._read(read, queries).unbind(1))
        merits, found = fits + (0.5 + powers) * trails.masses, self.candidates(trails, queries)
        if self.settings.pooling == "max":
            scores = tops(merits, found.of, len(found.rows))
            parts = (merits == scores[found.of]).float()
        else:
            scores, parts = found.pooled(merits)
        verdict = Verdict(trails, found, scores, parts).sharpened(self.sharpness(queries.relations))
        return self.links.forward(self.terrain, queries, verdict) if self.settings.direct else verdict

    def label_vectors(self) -> Tensor:
        return self.labels.matrix

    def _kinds(self, trails: Trails, numbers: Tensor, queries: Queries) -> tuple[Trails, Tensor]:
        """One of each kind of trail that the RNN can tell apart, and the kind of each."""
        if len(self.entities.chosen):
            for entities in queries.anchors[trails.rows], *(self.terrain.ends[own] for own in trails.edges):
                numbers = numbers * MIXER + self.entities.places.index_select(0, entities)
            codes, kinds = numbers.unique(return_inverse=True)
        else:
            codes, kinds = distinct(numbers, self.terrain.stop * self.formulas.most)
        places = torch.arange(len(kinds), device=kinds.device)
        return trails.take(torch.zeros_like(codes).scatter_reduce_(0, kinds, places, "amax")), kinds

    def _read(self, trails: Trails, queries: Queries) -> Tensor:
        states = (self.starts(queries.relations) + self.anchors(queries.anchors)).index_select(0, trails.rows)
        for hop, edges in enumerate(trails.edges):
            steps = self.labels(self.terrain.labels[edges]) + self.entities(self.terrain.ends[edges])
            states = torch.relu_(steps + (self.recurrence(states) if hop else states))
        scores: Tensor = self.heads(states * self.questions(queries.relations).index_select(0, trails.rows))
        return scores
