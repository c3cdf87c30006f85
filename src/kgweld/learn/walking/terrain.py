"""The training graph as a place to walk in, for many walkers at once."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset, Ids
from kgweld.learn.layers.lookups import spread
from kgweld.learn.layers.queries import Queries


class Asked(NamedTuple):
    """Queries, with a flat matrix by query and entity for each of these:

    known: the entity is a stated answer, other than the hidden one.
    near: it is the hidden answer, or a step away from it.
    """

    queries: Queries
    known: Tensor
    near: Tensor


class Front(NamedTuple):
    """Walkers that have come equally far. Each has the row of its query, and stands at one of `places`.

    edges: a column for each step so far. left: the steps that may follow the next one.
    codes: stand for the query's relation and those walked since.
    """

    asked: Asked
    rows: Tensor
    places: Tensor
    edges: list[Tensor]
    codes: Tensor
    left: int

    @property
    def relations(self) -> Tensor:
        return self.asked.queries.relations.index_select(0, self.rows)


class Options(NamedTuple):
    """For each walker, each relation that leads on from its place, as a group of edges with one label."""

    walkers: Tensor
    groups: Tensor
    labels: Tensor

    def where(self, kept: Tensor) -> Self:
        places = kept.nonzero()[:, 0]
        return type(self)(*(own.index_select(0, places) for own in self))


class Moves(NamedTuple):
    """The edges that the walkers may take, each with its place among the options."""

    walkers: Tensor
    options: Tensor
    edges: Tensor
    ends: Tensor


class Terrain(nn.Module):
    """No walk comes to an entity twice. So only a first step could take the fact that a query hides.

    Edge number e is the stop at entity e, with the label `stop`. No walk ends on a known answer.

    most: the edges of a group that can be taken, which are those to the best connected ends.
    owners: rows of `data.train`, and for each the agent who may walk it. Without them one agent walks all.
    """

    # By edge. A fact is a row of `data.examples`, and a share the log of 1 / the size of the group.
    facts: Tensor
    labels: Tensor
    ends: Tensor
    shares: Tensor
    agents: Tensor
    # By entity, its first group; by group, its first edge and how many can be taken.
    firsts: Tensor
    starts: Tensor
    counts: Tensor
    # All directed facts, sorted.
    slots: Tensor
    answers: Tensor

    def __init__(self, data: Dataset, most: int, owners: tuple[Ids, Ids] | None = None) -> None:
        super().__init__()
        self.entity_count, self.stop = data.entity_count, 2 * data.relation_count
        rows, agents = owners or (np.arange(len(data.train)), np.zeros(len(data.train), np.int64))
        facts, agents = np.concatenate([rows, rows + len(data.train)]), np.tile(agents, 2)
        origins, labels, ends = data.examples[facts].T
        keys = origins << 32 | agents * self.stop + labels
        order = np.lexsort([ends, -data.degrees[ends], keys])
        order = order[origins[order] != ends[order]]
        keys, starts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
        every = np.arange(data.entity_count)
        by_origin = np.argsort(np.concatenate([every, keys >> 32]), kind="stable")
        slots = data.examples[:, 0] << 32 | data.examples[:, 1]

        def after_stops(own: object, others: np.ndarray) -> np.ndarray:
            return np.concatenate([np.full(len(every), own, others.dtype), others])

        arrays = {
            "facts": after_stops(-1, facts[order]),
            "labels": after_stops(self.stop, labels[order]),
            "ends": after_stops(every, ends[order]),
            "shares": after_stops(0, -np.log(sizes, dtype=np.float32).repeat(sizes)),
            "agents": after_stops(agents.max() + 1, agents[order]),
            "firsts": np.append(np.flatnonzero(by_origin < len(every)), len(by_origin)),
            "starts": after_stops(every, starts + len(every))[by_origin],
            "counts": after_stops(1, np.minimum(sizes, most))[by_origin],
            "slots": np.sort(slots),
            "answers": data.examples[np.argsort(slots, kind="stable"), 2],
        }
        for name, array in arrays.items():
            self.register_buffer(name, torch.tensor(array), persistent=False)

    def ask(self, queries: Queries) -> Asked:
        slots, answers = queries.anchors << 32 | queries.relations, queries.answers
        known, near = self._marks(slots, slots + 1), self._marks(answers << 32, answers + 1 << 32)
        rows = (answers >= 0).nonzero()[:, 0]
        known[rows, answers[rows]], near[rows, answers[rows]] = False, True
        return Asked(queries, known.flatten(), near.flatten())

    def options(self, front: Front) -> Options:
        firsts = self.firsts.index_select(0, front.places)
        # An entity's first group is its stop.
        firsts = firsts + (self._marked(front.asked.known, front.rows, front.places) | (not front.edges))
        walkers, groups = spread(self.firsts.index_select(0, front.places + 1) - firsts, firsts)
        return Options(walkers, groups, self.labels.index_select(0, self.starts.index_select(0, groups)))

    def moves(self, front: Front, options: Options) -> Moves:
        places, edges = spread(*(own.index_select(0, options.groups) for own in (self.counts, self.starts)))
        walkers, ends = options.walkers.index_select(0, places), self.ends.index_select(0, edges)
        rows, queries = front.rows.index_select(0, walkers), front.asked.queries
        barred = ends == queries.anchors.index_select(0, rows)
        for earlier in front.edges[:-1]:
            barred |= ends == self.ends.index_select(0, earlier).index_select(0, walkers)
        if not front.edges:
            own = queries.take(rows)
            barred |= (ends == own.answers) & (own.whole | (self.labels[edges] == own.relations))
        if not front.left:
            barred |= self._marked(front.asked.known, rows, ends)
        kept = (~barred).nonzero()[:, 0]
        return Moves(*(own.index_select(0, kept) for own in (walkers, places, edges, ends)))

    def may_arrive(self, front: Front, moves: Moves) -> Tensor:
        """False for the moves that surely miss the hidden answer, as far as two steps can tell."""
        rows = front.rows.index_select(0, moves.walkers)
        arrives = moves.ends == front.asked.queries.answers.index_select(0, rows)
        if not front.left:
            return arrives
        goes_on = moves.edges >= self.entity_count
        if front.left == 1:
            goes_on &= self._marked(front.asked.near, rows, moves.ends)
        return arrives | goes_on

    def _marks(self, lows: Tensor, highs: Tensor) -> Tensor:
        """For each range of slots, a row that marks their answers."""
        starts = torch.searchsorted(self.slots, lows)
        rows, places = spread(torch.searchsorted(self.slots, highs) - starts, starts)
        marks = lows.new_zeros(len(lows), self.entity_count, dtype=torch.bool)
        marks[rows, self.answers[places]] = True
        return marks

    def _marked(self, marks: Tensor, rows: Tensor, entities: Tensor) -> Tensor:
        return marks.index_select(0, entities.add(rows, alpha=self.entity_count))
