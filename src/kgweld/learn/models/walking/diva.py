"""DIVA: variational path reasoning (Chen et al. 2018)."""

import math
from dataclasses import dataclass
from functools import partial, reduce

import torch
from torch import Tensor, nn

from kgweld.errors import check_positive
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.layers.queries import Queries
from kgweld.learn.layers.segments import log_shares
from kgweld.learn.training.negatives import EXCLUDED
from kgweld.learn.training.tables import RelationTable
from kgweld.learn.walking.direct import DirectLinks
from kgweld.learn.walking.model import PathModel
from kgweld.learn.walking.policy import Chooser, Policy
from kgweld.learn.walking.pooling import Verdict
from kgweld.learn.walking.search import Step, Trails
from kgweld.learn.walking.settings import Walking, is_dense, paced
from kgweld.learn.walking.terrain import Front, Terrain
from kgweld.learn.walking.vectors import Labels, Landmarks

PACE = 700
WINDOWS, FILTERS = 3, 16


@dataclass(frozen=True)
class Settings(Walking):
    """paths: those of a query that the reasoner reads in training. Ranking has `widening` times as many.
    landmarks: an entity with so many facts has a vector of its own; 0 for none.
    posterior, reasoner, direct: false takes that part out.
    """

    paths: int = 64
    landmarks: int = 32
    posterior: bool = True
    reasoner: bool = True
    direct: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self, "paths")


class Reasoner(nn.Module):
    """log p(r | path): filters over one, two and three steps, max-pooled, under a feed-forward network."""

    def __init__(self, data: Dataset, settings: Settings) -> None:
        super().__init__()
        width, windows = settings.dimensions, range(1, min(WINDOWS, settings.hops) + 1)
        self.labels, self.entities = Labels(data, width, 1.0), Landmarks(data, width, 0.1, settings.landmarks)
        self.filters = nn.ModuleList(nn.Linear(size * width, FILTERS) for size in windows)
        self.network = nn.Sequential(nn.ReLU(), nn.Linear(len(windows) * FILTERS, width), nn.ReLU())
        self.relations = RelationTable(data, width, 0.1)

    def forward(self, terrain: Terrain, trails: Trails, relations: Tensor) -> Tensor:
        edges = torch.stack(trails.edges).flatten()
        steps = self.labels(terrain.labels[edges]) + self.entities(terrain.ends[edges])
        columns = steps.unflatten(0, (len(trails.edges), len(trails.rows))).unbind(0)
        features = []
        for size, filters in enumerate(self.filters, 1):
            windows = (torch.cat(columns[at : at + size], 1) for at in range(len(columns) - size + 1))
            features.append(reduce(torch.maximum, map(filters, windows)))
        vectors = self.network(torch.cat(features, 1))
        return nn.functional.logsigmoid((vectors * self.relations(relations[trails.rows])).sum(1))


class Diva(PathModel):
    """The path L is latent: p(t | h, r) ∝ Σ p(L | h, r) p(r | L), over the paths from h to t.

    The prior p(L | h, r) is a path finder, and the likelihood a CNN path reasoner. A posterior
    q(L | h, r, t), which knows both the relation and the answer, proposes the paths to train on.

    Ours: the paper's prior knows t and not r, which would take a search for every entity to rank them all.
    The reasoner tells r from "no such relation". The bound is importance-weighted, with paths drawn from
    prior and posterior alike, and the posterior is fitted to those weights. It shares the prior's LSTM, and
    looks two steps ahead for the answer. A learned sharpness, and the direct links.
    """

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width = settings.dimensions
        self.prior, self.reasoner = Policy(data, width, settings.landmarks), Reasoner(data, settings)
        self.posterior = Chooser(data, 3 * width, width)
        self.sharpness, self.links = RelationTable(data, 1, 0), DirectLinks(data, width)

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        # In a dense graph, a query's paths are spread over more candidates.
        return paced(
            Settings(paths=128, walks=16, widening=8) if is_dense(data) else Settings(), data, job, PACE
        )

    def loss(self, batch: Tensor) -> Tensor:
        if not self.settings.posterior:
            return super().loss(batch)
        queries, search = self.hiding(batch), self.search()
        trails, _ = search.thinned(search(self._propose, queries), self.settings.paths)
        _, prior, posterior = trails.sums
        verdict = self._reasoned(trails, queries, prior + trails.weights)
        # Both finders are drawn to the paths that explain the answer.
        shares = verdict.parts[: len(prior)] * trails.arrive(queries)
        misfit = -(shares * (prior + posterior)).sum() / len(batch)
        return verdict.loss(queries) + misfit

    def judge(self, queries: Queries) -> Verdict:
        own, search = self.settings, self.search()
        trails = search(partial(self.prior, self.terrain), queries)
        trails, _ = search.thinned(trails, own.paths * (1 if self.training else own.widening))
        return self._reasoned(trails, queries, trails.masses)

    def label_vectors(self) -> Tensor:
        return self.prior.memory.labels.matrix

    def _reasoned(self, trails: Trails, queries: Queries, priors: Tensor) -> Verdict:
        if self.settings.reasoner:
            priors = priors + self.reasoner(self.terrain, trails, queries.relations)
        verdict = self.summed(trails, queries, priors).sharpened(self.sharpness(queries.relations))
        return self.links.forward(self.terrain, queries, verdict) if self.settings.direct else verdict

    def _propose(self, front: Front, memory: Tensor | None) -> Step:
        """The terms are the log-chances under the even mix, the prior and the posterior."""
        terrain, answers = self.terrain, front.asked.queries.answers[front.rows]
        thought, options = self.prior.memory(terrain, front, memory), terrain.options(front)
        moves = terrain.moves(front, options)
        prior = self.prior.chances(terrain, thought, options, moves)
        states = torch.cat([thought.question, thought.history, self.prior.memory.entities(answers)], 1)
        astray = EXCLUDED * ~terrain.may_arrive(front, moves)
        logits = self.posterior(terrain, states.detach(), options, moves) + astray
        posterior = log_shares(logits, moves.walkers, len(states)) + astray
        mixed = torch.logaddexp(prior, posterior).detach() - math.log(2)
        return Step(moves, [mixed, prior, posterior], thought.memory)
