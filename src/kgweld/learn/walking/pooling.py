"""From the paths of a query to the scores of the entities that they reach."""

from typing import NamedTuple, Self

from torch import Tensor

from kgweld.learn.layers.lookups import distinct
from kgweld.learn.layers.queries import Queries
from kgweld.learn.layers.segments import log_shares, log_sums, sums
from kgweld.learn.training.negatives import EXCLUDED
from kgweld.learn.walking.search import Trails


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

    def sharpened(self, sharpness: Tensor) -> "Verdict":
        """`sharpness` has a row for each query, with the log of the factor on its scores."""
        return self._replace(scores=sharpness.exp()[self.candidates.rows, 0] * self.scores)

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
