"""What a graph's shape says with no model. A *slot* is an entity with a directed relation."""

from functools import cached_property

import numpy as np
from scipy import sparse

from kgweld.learn.dataset import Dataset, Ids, Triples, directed
from kgweld.learn.ranking import Answers, query_codes
from kgweld.sparse.arrays import Floats, Mask, Sparse, binary, column_counts, entry_rows, matrix, scaled

# A relation takes one answer if fewer than this share of its holders have more.
SEVERAL = 0.1
# Each of an entity's relations says how likely another is. A mean of this power leans to the surest.
POWER = 4
UNSEEN_CASES, LEAST_SHARE = 2, 1e-4
MOST_CELLS, MOST_LINK_SAMPLES = 10_000_000, 200_000


class Slots:
    """The slots of `triples`, which have the numbers of `data`."""

    def __init__(self, data: Dataset, triples: Triples) -> None:
        self.entity_count, self.relation_count = data.entity_count, data.relation_count
        self.examples = directed(triples, data.relation_count)
        anchors, relations, answers = self.examples.T
        self._counts = matrix(
            anchors, relations, (data.entity_count, 2 * data.relation_count), np.ones(len(anchors))
        )
        self.degrees = np.bincount(anchors, minlength=data.entity_count)
        self.facts = np.bincount(relations, minlength=2 * data.relation_count)
        self.holders = column_counts(self._counts)
        self.loops = np.bincount(relations[anchors == answers], minlength=len(self.facts)) > 0
        self._sizes = np.sort(
            query_codes(self._counts.data.astype(np.int64), self._counts.indices.astype(np.int64))
        )
        every = np.arange(len(self.facts))
        several = self._with_at_least(every, np.full(len(every), 2))
        # The holders that have just one answer.
        self.singles = self.holders - several
        self.takes_one = several < SEVERAL * self.holders
        # A fact is judged from the end that has fewer answers: a person's country, not a country's people.
        is_forward = self.holders[: data.relation_count] >= self.holders[data.relation_count :]
        self.usual = np.concatenate([is_forward, ~is_forward])

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.examples)

    def inverse(self, relations: Ids) -> Ids:
        return (relations + self.relation_count) % (2 * self.relation_count)

    def turned(self, examples: Triples, where: Mask | bool = True) -> Triples:
        """The same facts, from their other end."""
        other = np.column_stack([examples[:, 2], self.inverse(examples[:, 1]), examples[:, 0]])
        return np.where(np.reshape(where, (-1, 1)), other, examples)

    def as_usual(self, examples: Triples) -> Triples:
        return self.turned(examples, ~self.usual[examples[:, 1]])

    def as_stated(self, examples: Triples) -> Triples:
        return self.turned(examples, examples[:, 1] >= self.relation_count)

    def with_drawn_answers(
        self, examples: Triples, random: np.random.Generator, *, evenly: bool = False
    ) -> Triples:
        """Each with some answer of its relation, drawn by how common it is, or `evenly`."""
        table, inverses = self._by_relation, self.inverse(examples[:, 1])
        line = np.append(0, np.cumsum(np.ones(table.nnz) if evenly else table.data, dtype=np.int64))
        points = random.integers(line[table.indptr[inverses]], line[table.indptr[inverses + 1]])
        return np.column_stack([examples[:, :2], table.indices[np.searchsorted(line, points, "right") - 1]])

    def sizes(self, anchors: Ids, relations: Ids) -> Ids:
        """How many answers each slot has."""
        return _entries(self._counts, anchors, relations).astype(np.int64)

    def popularity(self, relation: int) -> Ids:
        """How often each entity is an answer to the relation."""
        column = self._by_relation[:, [self.inverse(np.array(relation))]]
        return np.asarray(column.toarray(), np.int64).ravel()

    def is_full(self, anchors: Ids, relations: Ids) -> Mask:
        return self.takes_one[relations] & (self.sizes(anchors, relations) > 0)

    def lone_share(self, relations: Ids) -> Floats:
        """The share of each directed relation's facts that are the only one of their slot."""
        return np.asarray((self.singles[relations] + 0.5) / (self.facts[relations] + 1))

    def usualness(self, triples: Triples) -> Floats:
        """The log of how often a fact's ends have other answers, or have none, as these do."""
        is_stated, total = self.is_stated(triples), np.zeros(len(triples))
        for own in triples, self.turned(triples):
            lone = self.lone_share(own[:, 1])
            total += np.log(np.where(self.sizes(own[:, 0], own[:, 1]) > is_stated, 1 - lone, lone))
        return total

    def is_stated(self, examples: Triples) -> Mask:
        rows, relations = self._links.of(examples[:, 0], examples[:, 2])
        return np.bincount(rows[relations == examples[rows, 1]], minlength=len(examples)) > 0

    def prospects(self, anchors: Ids, relations: Ids) -> tuple[Floats, Floats]:
        """Each slot's `room` and `demand`.

        room: the share of the entities like this one, with at least as many answers, that have more.
        demand: the answers that it would have lost had facts been dropped at random (Good and Turing).
        """
        codes, place = np.unique(query_codes(anchors, relations), return_inverse=True)
        anchors, relations = codes & 0xFFFFFFFF, codes >> 32
        own = self._shares[anchors]
        rows = entry_rows(own)
        powers = own.data * _entries(self._implied, own.indices, relations[rows])
        room, demand = self._prospects(
            anchors, relations, np.bincount(rows, powers, len(codes)).astype(float)
        )
        return room[place], demand[place]

    def vacancies(self, relations: Ids, preferred: Ids) -> tuple[Ids, Ids, Floats, Floats]:
        """The anchor, relation, room and demand of slots that the relations apply to.

        A large graph has too many, so only the first of the `preferred` entities are looked at.
        """
        entities = preferred[: max(1, MOST_CELLS // len(relations))]
        grid = (self._shares[entities] @ self._implied[:, relations]).tocsr()
        grid.sort_indices()
        anchors, asked = entities[entry_rows(grid)], relations[grid.indices]
        return anchors, asked, *self._prospects(anchors, asked, grid.data)

    def link_confidence(self, examples: Triples) -> Floats:
        """How often the surest other link between the two ends goes with this one. NaN if there is none."""
        rows, others = self._links.of(examples[:, 0], examples[:, 2])
        apart = others != examples[rows, 1]
        rows, others = rows[apart], others[apart]
        best = np.full(len(examples), np.nan)
        shares = _entries(self._parallel, others, examples[rows, 1])
        np.fmax.at(best, rows, np.maximum(shares, 0.5 / (self.facts[others] + UNSEEN_CASES)))
        return best

    def _prospects(self, anchors: Ids, relations: Ids, powers: Floats) -> tuple[Floats, Floats]:
        size, applies = self.sizes(anchors, relations), np.maximum(powers ** (1 / POWER), LEAST_SHARE)
        alike, more, many_more = (self._with_at_least(relations, size + step) for step in range(3))
        room = np.where(size, (more + size / (size + 2)) / (alike + 1), applies)
        single = (self.singles[relations] + 1) / (self.holders[relations] + 1)
        lost = ((size + 1) * (more - many_more) + size) / (alike - more + 1)
        return room, np.where(size, lost, single * applies / (1 - applies))

    def _with_at_least(self, relations: Ids, sizes: Ids) -> Ids:
        ends = np.searchsorted(self._sizes, np.arange(1, len(self.facts) + 1) << 32)
        return ends[relations] - np.searchsorted(self._sizes, query_codes(sizes, relations))

    @cached_property
    def _by_relation(self) -> Sparse:
        return self._counts.tocsc()

    @cached_property
    def _shares(self) -> Sparse:
        """Each entity's relations, with equal weights that sum to 1. A last column is for having none."""
        held = sparse.hstack([binary(self._counts), (self.degrees == 0)[:, None]], "csr")
        return scaled(held, rows=1 / np.diff(held.indptr))

    @cached_property
    def _implied(self) -> Sparse:
        """The share of one relation's holders that hold another, raised to `POWER`.

        The last row, for an entity with no fact, has the shares of all entities that have any.
        """
        held = binary(self._counts)
        together = sparse.vstack([held.T @ held, self.holders[None]], "csr", held.dtype)
        together.sort_indices()
        holders = np.append(self.holders, np.count_nonzero(self.degrees))
        shares = scaled(together, rows=1 / (holders + UNSEEN_CASES))
        shares.data = shares.data.clip(max=1 - LEAST_SHARE) ** POWER
        return shares

    @cached_property
    def _links(self) -> Answers:
        """The directed relations from one entity to another."""
        return Answers(self.examples[:, [0, 2, 1]])

    @cached_property
    def _parallel(self) -> Sparse:
        """The share of one relation's pairs that another links too."""
        sample = self.examples[:: 1 + len(self.examples) // MOST_LINK_SAMPLES]
        rows, others = self._links.of(sample[:, 0], sample[:, 2])
        together = matrix(sample[rows, 1], others, (len(self.facts),) * 2, np.ones(len(rows)))
        return scaled(
            together, rows=1 / (np.bincount(sample[:, 1], minlength=len(self.facts)) + UNSEEN_CASES)
        )


def _entries(table: Sparse, rows: Ids, columns: Ids) -> Floats:
    return np.asarray(table[rows, columns]).ravel() if len(rows) else np.zeros(0)
