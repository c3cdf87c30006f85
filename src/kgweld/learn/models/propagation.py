"""Messages passed outward from the query, after NBFNet (Zhu et al. 2021) and AdaProp (Zhang et al. 2023)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.errors import check, check_positive
from kgweld.learn.dataset import Dataset
from kgweld.learn.hiding import askable, pair_share
from kgweld.learn.job import Job
from kgweld.learn.layers.queries import Queries
from kgweld.learn.propagation.edges import Graph
from kgweld.learn.propagation.messages import Layer, Reached, arrivals
from kgweld.learn.propagation.profiles import Profiles
from kgweld.learn.training.negatives import EXCLUDED, Negatives
from kgweld.learn.training.network import Network
from kgweld.learn.training.stages import Descent, Stage
from kgweld.learn.training.stepping import find_device
from kgweld.learn.training.tables import RelationTable

# By device: the numbers in messages that a second of a time limit trains on, and the seconds without one.
PACE, USUAL_SECONDS = {"cpu": 18e6, "cuda": 2e9}, {"cpu": 300, "cuda": 7200}
# Where entities have more edges than this on average, steps are fewer and wider.
SPARSE = 8
# The layers, the most edges, the dimensions and the batch, by device and by whether there are more.
SHAPES = {
    ("cpu", False): (5, 200, 32, 32),
    ("cpu", True): (3, 500, 32, 32),
    ("cuda", False): (8, 1000, 64, 256),
    ("cuda", True): (4, 8000, 32, 128),
}
RIVALS = {"cpu": 128, "cuda": 1024}
# A step follows this share of all edges, within bounds.
EDGE_SHARE, FEWEST_EDGES = 0.1, 64
FEWEST_QUERIES, FEWEST_ROUND_QUERIES, ROUNDS, VALIDATION_SHARE = 1_000, 10_000, 3, 0.03
# The numbers in the messages that are ranked at once.
MOST_NUMBERS = {"cpu": 1 << 19, "cuda": 1 << 27}


@dataclass(frozen=True)
class Settings(Descent):
    """layers: the steps that messages go.
    edges: those that one query follows in one step, from its most promising entities.
    widening: ranking follows this many times the edges. It reaches more answers, and trains no longer.
    queries: the directed training facts that make up an epoch; 0 for all.
    pair_share: the share of them that is hidden with all other facts between the same two entities.
    """

    dimensions: int = 32
    epochs: int = 10
    batch: int = 32
    negatives: int = 128
    network_rate: float = 5e-3
    layers: int = 5
    edges: int = 200
    widening: int = 4
    queries: int = 0
    pair_share: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "pair_share", self.pair_share <= 1, "at most 1")
        check_positive(self, "layers", "edges", "widening")


class Propagation(Network):
    """No weight belongs to an entity: it is known by its relations, and by the paths from the anchor to it.

    An entity's chance has a part for fitting the relation, and a part for the messages that reached it.
    """

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width = settings.dimensions
        self.graph, self.profiles = Graph(data), Profiles(data, width)
        self.negatives = Negatives(data, settings.negatives)
        self.queries, self.origins = RelationTable(data, width, 1.0), RelationTable(data, width, 1.0)
        self.fits = RelationTable(data, width, 0.01)
        self.layers = nn.ModuleList(Layer(data, width) for _ in range(settings.layers))
        self.promise = nn.Linear(width, 1)
        self.readout = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        device, examples = find_device(job.device), len(data.examples)
        layers, edges, dimensions, batch = SHAPES[device, examples > SPARSE * data.entity_count]
        own = Settings(
            dimensions=dimensions,
            batch=batch,
            negatives=RIVALS[device],
            layers=layers,
            edges=int(np.clip(EDGE_SHARE * examples, FEWEST_EDGES, edges)),
            pair_share=pair_share(data),
        )
        numbers = own.layers * min(own.edges, examples) * own.dimensions
        affordable = max(FEWEST_QUERIES, (job.seconds or USUAL_SECONDS[device]) * PACE[device] / numbers)
        epochs = min(own.epochs, math.ceil(affordable / examples))
        queries = min(examples, round(affordable / epochs))
        return replace(
            own,
            epochs=epochs,
            queries=0 if queries == examples else queries,
            every=math.ceil(100 * max(epochs / ROUNDS, FEWEST_ROUND_QUERIES / queries)) / 100,
            validation=min(own.validation, round(affordable * VALIDATION_SHARE / 2)),
        )

    def stages(self) -> Iterator[Stage]:
        facts = askable(self.data)
        facts = np.random.default_rng(self.job.seed).permutation(facts if len(facts) else self.data.examples)
        facts = facts[: self.settings.queries or None]
        yield Stage("Propagate", self, self.loss, facts, self.settings, self.scores)

    def loss(self, batch: Tensor) -> Tensor:
        """A softmax over the entities that are reached and a sample of all, less the known answers."""
        anchors, relations, answers, _ = queries = Queries.hiding(batch, self.settings.pair_share)
        rivals = self.negatives(relations)
        starts, goals = self.profiles.of_ends(queries, self.graph)
        rows, entities, states = self._propagate(queries, self.settings.edges, starts, goals)

        fits, scores, is_answer = self.fits(relations), self._read(states), entities == answers[rows]
        true = fits.new_full(anchors.shape, EXCLUDED).index_copy(0, rows[is_answer], scores[is_answer])
        true = torch.logaddexp(true, torch.linalg.vecdot(fits, goals))

        is_known = self.graph.holds(anchors[:, None], relations[:, None], rivals.entities)
        others = fits @ self.profiles(rivals.entities).T + rivals.log_weights + is_known * EXCLUDED
        others = others.logsumexp(1)
        scores = scores + self.graph.holds(anchors[rows], relations[rows], entities) * EXCLUDED
        top = others.detach().scatter_reduce(0, rows, scores.detach(), "amax")
        totals = (others - top).exp().index_add(0, rows, (scores - top[rows]).exp())
        return nn.functional.softplus(top + totals.log() - true).mean()

    def forward(self, anchors: Tensor, relations: Tensor) -> Tensor:
        scores: Tensor = self.fits(relations) @ self.vectors().T
        budget = self.settings.edges * self.settings.widening
        size = max(self.settings.batch, MOST_NUMBERS[self.job.device] // (budget * self.settings.dimensions))
        for part in torch.split(torch.arange(len(anchors), device=anchors.device), size):
            queries = Queries.hiding_nothing(anchors[part], relations[part])
            rows, entities, states = self._propagate(queries, budget, self.profiles(queries.anchors))
            places = part[rows], entities
            scores[places] = torch.logaddexp(scores[places], self._read(states))
        return scores

    def vectors(self) -> Tensor:
        return self.profiles.of_all()

    def _read(self, states: Tensor) -> Tensor:
        scores: Tensor = (self.readout(states) + self.promise(states))[:, 0]
        return scores

    def _propagate(
        self, queries: Queries, budget: int, starts: Tensor, goals: Tensor | None = None
    ) -> Reached:
        """`starts` and `goals` are the profiles of the anchors, and of the answers that are hidden."""
        asked = self.queries(queries.relations)
        senders = torch.arange(len(asked), device=asked.device)
        counts = self.graph.degrees[queries.anchors].clamp(max=budget)
        reached = Reached(senders, queries.anchors, starts + asked + self.origins(queries.relations))
        for number, layer in enumerate(self.layers):
            assert isinstance(layer, Layer)
            rows, entities, states = reached
            if number:
                promises = self.promise(states.detach()).detach()[:, 0]
                senders, counts = self.graph.frontier(rows, entities, promises, budget)
            sent = self.graph.sent(queries, rows[senders], entities[senders], counts)
            # A sender speaks the louder the more it promises, which is how pruning learns.
            voices = states.index_select(0, senders)
            messages = layer.messages(voices * self.promise(voices).sigmoid(), sent, asked)

            new = arrivals(reached, sent, self.data.entity_count)
            profiles = self.profiles(new.entities)
            if goals is not None:
                found = (new.entities == queries.answers.index_select(0, new.rows)).nonzero()[:, 0]
                profiles.index_copy_(0, found, goals.index_select(0, new.rows[found]))
            states = layer(torch.cat([states, profiles + asked.index_select(0, new.rows)]), messages, new)
            reached = Reached(torch.cat([rows, new.rows]), torch.cat([entities, new.entities]), states)
        return reached
