"""DeepPath (Xiong et al. 2017)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.layers.lookups import distinct
from kgweld.learn.layers.queries import Queries
from kgweld.learn.layers.segments import TINY, log_shares, sums
from kgweld.learn.models.transe import TransE
from kgweld.learn.models.walking.pra import PathRanking
from kgweld.learn.training.stages import Descent, Stage
from kgweld.learn.training.tables import RelationTable
from kgweld.learn.walking.policy import Chooser
from kgweld.learn.walking.pooling import Candidates, arrival_loss
from kgweld.learn.walking.search import Search, Step, Trails
from kgweld.learn.walking.settings import Following, paced
from kgweld.learn.walking.terrain import Front

PACE = 600
# The share of the queries that each of the agent's two stages gets.
AGENT_SHARE = 0.1
# TransE sees so many triples for each query of the rest, which take as long as a tenth of one.
EMBEDDED, EMBEDDING_SHARE = 8, 0.05
AIM = 3.0


@dataclass(frozen=True)
class Settings(Following):
    """efficiency, diversity: the weights of those rewards, beside 1 for arriving.
    agent: false finds the formulas by random walks.
    counting: false leaves a formula one feature, the chance of a random walk along it.
    """

    rate: float = 0.05
    efficiency: float = 0.5
    diversity: float = 0.5
    agent: bool = True
    counting: bool = True


class DeepPath(PathRanking):
    """An agent that knows the target learns to find paths to it. Their formulas then rank the answers.

    Its state is [e, target − e] in TransE's space. It picks a relation, and chance picks the edge. It first
    imitates paths that a search finds, and then learns by REINFORCE from accuracy, length and diversity.

    Ours: one agent for all relations, which is told the relation. A formula's features are the log of its
    count of paths and its random-walk chance, where the paper asks only if it holds. A softmax weighs them.
    The direct links.
    """

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width = settings.dimensions
        self.space = TransE(data, Descent(width, batch=512, negatives=128, rate=0.3, penalty=0.005), job)
        self.questions, self.chooser = RelationTable(data, width, 1.0), Chooser(data, 3 * width, width)
        if settings.counting:
            self.weights.append(RelationTable(data, settings.formulas, 0))

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return paced(Settings(), data, job, PACE)

    def stages(self) -> Iterator[Stage]:
        if not self.settings.agent:
            yield from super().stages()
            return
        agent = nn.ModuleList([self.questions, self.chooser])
        yield self._embedding_stage()
        yield self.stage("Imitate", self._imitation_loss, AGENT_SHARE, agent)
        yield self.stage("Reinforce", self._reward_loss, AGENT_SHARE, agent)
        yield self.weighing(self._act, 1 - EMBEDDING_SHARE - 2 * AGENT_SHARE)

    def features(self, trails: Trails, found: Candidates, numbers: Tensor) -> list[Tensor]:
        features, most = super().features(trails, found, numbers), self.formulas.most
        if not self.settings.counting:
            return features
        _, alike = distinct(found.of * most + numbers % most, len(found.rows) * most)
        counts = alike.bincount().index_select(0, alike).float()
        return [*features, counts.log1p() / counts]

    def label_vectors(self) -> Tensor:
        return self.space.relations.weight

    def vectors(self) -> Tensor:
        return self.space.vectors() if self.settings.agent else super().vectors()

    def _embedding_stage(self) -> Stage:
        examples, own = self.data.examples, self.settings
        epochs = min(own.epochs * EMBEDDED, math.ceil(EMBEDDED * own.epochs * own.queries / len(examples)))
        settings = replace(self.space.settings, epochs=epochs, every=epochs)
        return Stage("TransE", self.space, self.space.loss, examples, settings, None, EMBEDDING_SHARE)

    def _act(self, front: Front, memory: Tensor | None) -> Step:
        """An episode ends at the target, and nowhere else before its last step."""
        terrain, vectors = self.terrain, self.space.vectors().detach()
        targets = front.asked.queries.answers[front.rows]
        here = vectors[front.places]
        states = torch.cat([self.questions(front.relations), here, vectors[targets] - here], 1)
        options = terrain.options(front)
        options = options.where(
            (options.labels == terrain.stop) == (front.places == targets)[options.walkers]
        )
        moves = terrain.moves(front, options)
        logits = self.chooser(terrain, states, options, moves)
        return Step(moves, [log_shares(logits, moves.walkers, len(states))])

    def _episodes(self, queries: Queries, aim: float) -> Trails:
        return Search(self.terrain, self.settings.hops, self.settings.scouts, True, aim)(self._act, queries)

    def _imitation_loss(self, batch: Tensor) -> Tensor:
        queries = self.hiding(batch)
        return arrival_loss(self._episodes(queries, math.inf), queries, baseline=False)

    def _reward_loss(self, batch: Tensor) -> Tensor:
        """Its gradient is that of each query's expected reward, over the query's chance of arriving."""
        queries = self.hiding(batch)
        trails, count = self._episodes(queries, AIM), len(batch)
        trails = trails.where(trails.arrive(queries))
        shares = log_shares(trails.masses.detach(), trails.rows, count).exp()
        return -(shares * self._rewards(trails, queries, shares) * trails.masses).sum() / count

    @torch.no_grad()
    def _rewards(self, trails: Trails, queries: Queries, shares: Tensor) -> Tensor:
        """1 + efficiency / length − diversity × the mean cosine with the relation's paths in the batch."""
        labels, stop = self.terrain.labels[torch.stack(trails.edges)], self.terrain.stop
        paths = nn.functional.pad(self.space.relations.weight, (0, 0, 0, 1))[labels].sum(0)
        paths, relations = nn.functional.normalize(paths), queries.relations[trails.rows]
        means = sums(shares[:, None] * paths, relations, stop) / (
            sums(shares, relations, stop)[:, None] + TINY
        )
        likeness, lengths = (paths * means[relations]).sum(1), (labels != stop).sum(0)
        rewards: Tensor = 1 + self.settings.efficiency / lengths - self.settings.diversity * likeness
        return rewards
