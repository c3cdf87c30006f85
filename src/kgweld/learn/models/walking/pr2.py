"""One walker for each source, cooperating by probabilistic recursive reasoning (Wen et al. 2019)."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from kgweld.errors import check_choice
from kgweld.learn.dataset import Dataset, Ids, numbers
from kgweld.learn.job import Job
from kgweld.learn.layers.queries import Queries
from kgweld.learn.layers.segments import log_shares
from kgweld.learn.training.negatives import EXCLUDED
from kgweld.learn.training.tables import KeyedTable
from kgweld.learn.walking.model import PathModel
from kgweld.learn.walking.policy import Memory, Thought
from kgweld.learn.walking.pooling import Verdict, arrival_loss
from kgweld.learn.walking.recursion import actor_losses, anticipated
from kgweld.learn.walking.routes import stated_by
from kgweld.learn.walking.search import Step
from kgweld.learn.walking.settings import Walking, paced
from kgweld.learn.walking.terrain import Front, Moves, Terrain
from kgweld.learn.walking.vectors import Labels

PACE = 700
FORMS = "actor-critic", "q"
# The smallest sources share the last walker.
MOST_WALKERS = 8
# Most walks fail, so values start low. They are log-odds.
FIRST_VALUE = -3.0
AIM, ACTOR_WEIGHT = 2.0, 0.05


@dataclass(frozen=True)
class Settings(Walking):
    """form: actor-critic, or q to act on the values alone.
    recursion: false makes the walkers independent learners, with no thought of who responds.
    crossing: false keeps each walk within one source.
    """

    form: str = "actor-critic"
    recursion: bool = True
    crossing: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "form", FORMS)


class Values(nn.Module):
    """For a state and a walker's relation, a number for each response. Each walker has gates of its own."""

    def __init__(self, data: Dataset, width: int, walkers: pl.Series, responses: pl.Series) -> None:
        super().__init__()
        self.network = nn.Sequential(nn.Linear(3 * width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.labels, self.gates = Labels(data, width, 1.0), KeyedTable(walkers, width, 0.1)
        self.shared, self.responses = nn.Linear(width, 1), KeyedTable(responses, width, 0.01)

    def forward(self, terrain: Terrain, states: Tensor, walkers: Tensor, edges: Tensor) -> Tensor:
        actions = self.labels(terrain.labels[edges]) * (1 + self.gates(terrain.agents[edges]))
        features = self.network(states).index_select(0, walkers) * actions
        return torch.addmm(
            self.shared.bias + FIRST_VALUE, features, (self.shared.weight + self.responses.weight).T
        )


class PR2(PathModel):
    """Each walker knows the edges of one source. They take turns on one path, and share its reward.

    A walker learns Q(s, a, b), the log-odds of arriving if it takes relation a and walker b then takes over,
    or the walk stops. It expects the response ρ(b | s, a) ∝ exp Q(s, a, b), among the walkers who know the
    entity that it leads to, and values its move by `anticipated`. The team draws a move by exp of that
    value, or by the actors' policy.

    Ours: this game, as the paper has no graph. Values are fitted to whole rollouts' rewards. The actors learn
    from those rewards as `minerva` does, besides from the critics.
    """

    present: Tensor

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        walkers, rows, agents = _team(data)
        super().__init__(data, settings, job, (rows, agents))
        present = np.zeros((data.entity_count, len(walkers)), bool)
        present[data.train[rows, 0], agents] = present[data.train[rows, 2], agents] = present[:, -1] = True
        self.register_buffer("present", torch.tensor(present), persistent=False)
        width, responses = settings.dimensions, walkers if settings.recursion else walkers.tail(1)
        self.memory = Memory(data, width, 0)
        self.critics, self.actors = (Values(data, width, walkers, responses) for _ in range(2))

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        return paced(Settings(), data, job, PACE)

    def loss(self, batch: Tensor) -> Tensor:
        queries = self.hiding(batch)
        trails = self.search(aim=AIM)(self._act, queries)
        _, values, bounds, regrets = trails.sums
        shares = log_shares(trails.masses.detach(), trails.rows, len(batch)).exp()
        # The cross-entropy of each value on the way with the reward.
        loss = (shares * (bounds - values * trails.arrive(queries))).sum() / len(batch)
        if self.settings.form == "q":
            return loss
        regret = (shares * regrets).sum() / len(batch)
        return loss + ACTOR_WEIGHT * regret + arrival_loss(trails, queries, baseline=True)

    def judge(self, queries: Queries) -> Verdict:
        trails = self.search()(self._act, queries)
        return self.summed(trails, queries, trails.masses)

    def label_vectors(self) -> Tensor:
        return self.memory.labels.matrix

    def _act(self, front: Front, memory: Tensor | None) -> Step:
        terrain, options = self.terrain, self.terrain.options(front)
        edges = terrain.starts[options.groups]
        if front.edges and not self.settings.crossing:
            is_own = terrain.agents[edges] == terrain.agents[front.edges[-1]][options.walkers]
            options = options.where(is_own | (options.labels == terrain.stop))
            edges = terrain.starts[options.groups]
        thought, moves = self.memory(terrain, front, memory), terrain.moves(front, options)
        choice = terrain, thought.state, options.walkers, edges
        joint = (self.critics if self.settings.form == "q" else self.actors)(*choice)
        shares, count = terrain.shares[moves.edges], len(front.rows)
        chances = log_shares(self._anticipated(joint, front, moves) + shares, moves.walkers, count)
        if not self.training:
            return Step(moves, [chances], thought.memory)
        joint = joint if self.settings.form == "q" else self.critics(*choice)
        regrets = actor_losses(chances, self._anticipated(joint, front, moves) + shares, moves.walkers, count)
        terms = chances, *self._settled(joint, front, memory, moves), regrets.index_select(0, moves.walkers)
        return Step(moves, terms, thought.memory)

    def _anticipated(self, joint: Tensor, front: Front, moves: Moves) -> Tensor:
        """The value of each move. After a stop or a last step, stopping is the only response."""
        if not front.left or not self.settings.recursion:
            return joint[:, -1].index_select(0, moves.options)
        possible = self.present[moves.ends] & (moves.edges >= self.data.entity_count)[:, None]
        if not self.settings.crossing:
            possible &= nn.functional.one_hot(self.terrain.agents[moves.edges], possible.shape[1]).bool()
        possible[:, -1] = True
        return anticipated(joint.index_select(0, moves.options) + EXCLUDED * ~possible)

    def _settled(
        self, joint: Tensor, front: Front, memory: Tensor | None, moves: Moves
    ) -> tuple[Tensor, Tensor]:
        """The sum of the values whose response each move settles, and that of their softplus.

        They are that of the step before, which it responds to, and its own if the walk ends with it.
        """
        is_last, own = (moves.edges < self.data.entity_count) | (not front.left), joint[:, -1]
        values, bounds = (each.index_select(0, moves.options) * is_last for each in (own, softplus(own)))
        if memory is None:
            return values, bounds
        walkers = torch.arange(len(memory), device=memory.device)
        before = self.critics(self.terrain, Thought.kept(memory).state, walkers, front.edges[-1])
        places = moves.walkers * before.shape[1] + self.terrain.agents[moves.edges] * self.settings.recursion
        before = before.flatten()
        return values + before.index_select(0, places), bounds + softplus(before).index_select(0, places)


def _team(data: Dataset) -> tuple[pl.Series, Ids, Ids]:
    """The walkers' names, and rows of `data.train` with a walker for each. The last walker only stops.

    The facts of no known source count as one more source.
    """
    every = pl.DataFrame({"row": np.arange(len(data.train))})
    stated = every.join(stated_by(data), on="row", how="left")
    sources = "of " + stated["source"].fill_null("")
    names = (
        sources.alias("name").value_counts().sort("count", "name", descending=True)["name"].head(MOST_WALKERS)
    )
    owners = stated.select("row", agent=numbers(sources, names).fill_null(MOST_WALKERS - 1)).unique()
    rows, agents = owners.sort("row", "agent").to_numpy().T
    return names.extend_constant("stop", 1), rows, agents
