"""From the paths of a query to the scores of the entities that they reach."""

from typing import NamedTuple, Self

import torch
from torch import Tensor

from kgweld.learn.layers.segments import sums
from kgweld.learn.propagation.edges import Queries
from kgweld.learn.training.negatives import EXCLUDED
from kgweld.learn.walking.search import Trails

# Counting every possible code is quicker than sorting, up to so many of them for each code that there is.
SPARSEST_COUNTED = 16
TINY = 1e-30


def tops(values: Tensor, owners: Tensor, count: int) -> Tensor:
    return values.new_full((count,), EXCLUDED).scatter_reduce(0, owners, values, "amax", include_self=False)


def log_sums(values: Tensor, owners: Tensor, count: int) -> Tensor:
    """For each owner, the `logsumexp` of its values. With none it is `EXCLUDED`."""
    top = tops(values.detach(), owners, count)
    return top + (sums((values - top.index_select(0, owners)).exp(), owners, count) + TINY).log()


def log_shares(values: Tensor, owners: Tensor, count: int) -> Tensor:
    """The `log_softmax` among the values of one owner."""
    return values - log_sums(values, owners, count).index_select(0, owners)


def distinct(codes: Tensor, bound: int) -> tuple[Tensor, Tensor]:
    """Of codes under `bound`: the different ones, rising, and the place of each code among them."""
    if bound > SPARSEST_COUNTED * len(codes):
        found, places = torch.unique(codes, return_inverse=True)
        return found, places
    occurs = codes.new_zeros(bound, dtype=torch.bool).index_fill_(0, codes, True)
    return occurs.nonzero()[:, 0], occurs.cumsum(0).index_select(0, codes) - 1


class Candidates(NamedTuple):
    """The entities that trails reach, each with the row of its query; and for each trail, its candidate."""

    rows: Tensor
    entities: Tensor
    of: Tensor

    @classmethod
    def reached(cls, trails: Trails, query_count: int, entity_count: int) -> Self:
        codes, of = distinct(trails.ends.add(trails.rows, alpha=entity_count), query_count * entity_count)
        return cls(codes // entity_count, codes % entity_count, of)

    def sums(self, values: Tensor) -> Tensor:
        return sums(values, self.of, len(self.rows))

    def pooled(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """The `logsumexp` of each candidate's values, and each trail's share of it."""
        totals = log_sums(values, self.of, len(self.rows))
        return totals, (values - totals.index_select(0, self.of)).detach().exp()


class Verdict(NamedTuple):
    """A score for each candidate, and for each trail its signed part in the evidence on its candidate."""

    trails: Trails
    candidates: Candidates
    scores: Tensor
    parts: Tensor

    def log_chances(self, query_count: int) -> Tensor:
        return log_shares(self.scores, self.candidates.rows, query_count)

    def loss(self, queries: Queries) -> Tensor:
        """A softmax over each query's candidates. A query whose answer no trail reaches teaches nothing."""
        is_answer = self.candidates.entities == queries.answers[self.candidates.rows]
        return -self.log_chances(len(queries.answers))[is_answer].sum() / len(queries.answers)


def arrival_loss(trails: Trails, queries: Queries, *, baseline: bool) -> Tensor:
    """−log P(arriving), by the trails' masses.

    For rollouts its gradient is REINFORCE's, over the query's mean reward. Dividing by the mass of all
    rollouts makes that mean the `baseline`.
    """
    count, arrived = len(queries.answers), trails.arrive(queries).nonzero()[:, 0]
    masses = log_shares(trails.masses, trails.rows, count) if baseline else trails.masses
    chances = log_sums(masses.index_select(0, arrived), trails.rows[arrived], count)
    return -chances[chances > EXCLUDED / 2].sum() / count
