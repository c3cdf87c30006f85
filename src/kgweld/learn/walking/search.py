"""Beam search and rollouts. They differ only in how the walks that go on are chosen."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor

from kgweld.learn.layers.queries import Queries
from kgweld.learn.walking.terrain import Front, Moves, Terrain

# Odd and large, so that codes of different sequences differ, though they wrap around.
MIXER = 0x1E3779B97F4A7C15
# Priorities count as equal within one part in so many, so that rounding does not decide between walks.
LEVELS, LOWEST_LEVEL = 1024, 1 << 20


class Step(NamedTuple):
    """What a guide makes of a front.

    terms: columns with a number for each move, which add up along a walk. The first is its log-chance.
    memory: a row for each walker, which comes back to the guide with each of its moves that goes on.
    """

    moves: Moves
    terms: Sequence[Tensor]
    memory: Tensor | None = None


Guide = Callable[[Front, Tensor | None], Step]


class Trails(NamedTuple):
    """Walks, each with the row of its query, its end, and its code as in `Front`.

    weights: the log of how many walks it stands for. edges: a column for each step. sums: of a guide's terms.
    """

    rows: Tensor
    ends: Tensor
    codes: Tensor
    weights: Tensor
    edges: list[Tensor]
    sums: list[Tensor]

    @property
    def masses(self) -> Tensor:
        """The log of the chance that it stands for."""
        return self.sums[0] + self.weights

    def take(self, places: Tensor) -> Self:
        rows, ends, codes, weights = (own.index_select(0, places) for own in self[:4])
        edges, sums = ([own.index_select(0, places) for own in columns] for columns in self[4:])
        return type(self)(rows, ends, codes, weights, edges, sums)

    def where(self, kept: Tensor) -> Self:
        return self.take(kept.nonzero()[:, 0])

    def arrive(self, queries: Queries) -> Tensor:
        return self.ends == queries.answers.index_select(0, self.rows)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = list(zip(*parts, strict=True))
        rows, ends, codes, weights = map(torch.cat, columns[:4])
        edges, sums = ([torch.cat(own) for own in zip(*lists, strict=True)] for lists in columns[4:])
        return cls(rows, ends, codes, weights, edges, sums)


@dataclass(frozen=True)
class Search:
    """width: the walks of a query that go on after each step. Every way to end them is kept.
    drawn: draw them by their chances, without replacement, and do not just take the likeliest.
    aim: how much likelier, as a log, a move is drawn if it may lead to the hidden answer.
      With infinity, no other is followed.
    """

    terrain: Terrain
    hops: int
    width: int
    drawn: bool = False
    aim: float = 0

    def __call__(self, guide: Guide, queries: Queries) -> Trails:
        asked, rows = self.terrain.ask(queries), torch.arange(len(queries[0]), device=queries[0].device)
        trails = Trails(rows, queries.anchors, queries.relations + 1, torch.zeros_like(rows).float(), [], [])
        memory, stopped = None, []
        for left in reversed(range(self.hops)):
            front = Front(asked, trails.rows, trails.ends, trails.edges, trails.codes, left)
            step = guide(front, memory)
            trails, walkers, boosts = self._moved(trails, front, step)
            if left:
                stops = trails.edges[-1] < self.terrain.entity_count
                own = trails.where(stops)
                stopped.append(own._replace(edges=own.edges + own.edges[-1:] * left))
                going = (~stops).nonzero()[:, 0]
                trails, kept = self.thinned(trails.take(going), self.width, boosts[going])
                memory = None if step.memory is None else step.memory.index_select(0, walkers[going[kept]])
        return Trails.joined([*stopped, trails])

    def thinned(self, trails: Trails, most: int, boosts: Tensor | float = 0) -> tuple[Trails, Tensor]:
        """At most so many for each query, and their places.

        Drawing is by priority sampling (Duffield et al. 2007), whose weights keep every sum unbiased.
        """
        places = torch.arange(len(trails.rows), device=trails.rows.device)
        counts = trails.rows.bincount(minlength=1)
        if counts.max() <= most:
            return trails, places
        sizes = trails.masses.detach() + boosts
        priorities = sizes - torch.rand_like(sizes).clamp(min=1e-12).log() if self.drawn else sizes
        levels = (priorities * -LEVELS).round().long().clamp(-LOWEST_LEVEL, LOWEST_LEVEL) + LOWEST_LEVEL
        rows, order = (levels.add(trails.rows, alpha=4 * LOWEST_LEVEL)).sort(stable=True)
        firsts = counts.cumsum(0) - counts
        kept = order[places - firsts.index_select(0, rows // (4 * LOWEST_LEVEL)) < most]
        trails = trails.take(kept)
        if self.drawn:
            bars = priorities[order[(firsts + most).clamp(max=len(order) - 1)]].where(
                counts > most, -math.inf
            )
            trails = trails._replace(weights=trails.weights + (bars[trails.rows] - sizes[kept]).clamp(min=0))
        return trails, kept

    def _moved(self, trails: Trails, front: Front, step: Step) -> tuple[Trails, Tensor, Tensor]:
        """The trails after every move, the place of each one's walker, and its boost."""
        moves, terms = step.moves, list(step.terms)
        boosts = torch.zeros_like(terms[0])
        if self.aim == math.inf:
            kept = self.terrain.may_arrive(front, moves).nonzero()[:, 0]
            moves, boosts = Moves(*(own[kept] for own in moves)), boosts[kept]
            terms = [own.index_select(0, kept) for own in terms]
        elif self.aim and front.left:
            boosts = self.aim * self.terrain.may_arrive(front, moves)
        old = trails.take(moves.walkers)
        codes = extended(old.codes, self.terrain.labels.index_select(0, moves.edges), self.terrain.stop)
        sums = [before + own for before, own in zip(old.sums, terms, strict=True)] if old.sums else terms
        moved = Trails(old.rows, moves.ends, codes, old.weights, [*old.edges, moves.edges], sums)
        return moved, moves.walkers, boosts


def at_random(terrain: Terrain) -> Guide:
    """Any relation, and then any of its edges."""

    def guide(front: Front, memory: Tensor | None) -> Step:
        moves = terrain.moves(front, terrain.options(front))
        return Step(moves, [terrain.shares.index_select(0, moves.edges)])

    return guide


def extended(codes: Tensor, labels: Tensor, stop: int) -> Tensor:
    """The codes after one more step. A stop changes none."""
    return codes.where(labels == stop, codes * MIXER + labels + 1)
