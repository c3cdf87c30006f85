"""Align any number of sources: duplicates inside each, then each two, then one clustering of them all."""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from kgweld.alignment import duplicates
from kgweld.alignment.certain import banned_links, certain_links, components, refuse_contradictions
from kgweld.alignment.clustering import join_duplicates, join_sides
from kgweld.alignment.confidence import belonging, estimates
from kgweld.alignment.content import Content, gather_content
from kgweld.alignment.evidence.meaning import Encoder
from kgweld.alignment.loop import match_sides
from kgweld.alignment.respelled import respelled_ids
from kgweld.alignment.result import Alignment
from kgweld.alignment.scored import Scored, explained
from kgweld.alignment.sides import Side, make_side
from kgweld.graph import Graph
from kgweld.progress import step
from kgweld.sparse.arrays import Ints, Pairs
from kgweld.sparse.threads import in_parallel
from kgweld.values import Values

# Each two of this many sides are compared. More are joined in batches first, which then count as sides.
BATCH = 6
# Up to this many statements, several comparisons fit in memory at once.
SMALL_JOB = 2_000_000


def align_records(
    graph: Graph,
    values: Values,
    *,
    seeds: pl.DataFrame | None = None,
    hide: Collection[int] = (),
    min_probability: float = 0.5,
    encoder: Encoder | None = None,
) -> Alignment:
    """Find which records are one thing. `seeds` has known pairs of records; `hide` properties not to use."""
    certain, bans = certain_links(graph, seeds), banned_links(graph)
    groups = components(len(graph.records), certain)
    refuse_contradictions(graph, groups, bans)
    with step("Preparing records"):
        content = gather_content(graph, values, hide)
    source = graph.records["source"].to_numpy()
    members = [np.flatnonzero(source == number) for number in np.unique(source)]
    job = _Job(content, groups, bans, min_probability, encoder, len(graph.statements) <= SMALL_JOB)
    # The work is spread over threads already, and sums must not depend on how many there are.
    with threadpool_limits(1, "blas"):
        job.join_inside(respelled_ids(graph))
        sides = job.without_duplicates(members)
        while len(sides) > 1:
            sides = job.joined_in_batches(sides)

    stated = pl.concat([bans.with_columns(probability=0.0), certain.with_columns(probability=1.0)])
    stated = stated.unique(["left", "right"], keep="first", maintain_order=True)
    scored = pl.concat([stated, *(part.pairs for part in job.scored)], how="diagonal")
    pairs = scored.unique(["left", "right"], keep="first", maintain_order=True)
    evidence = pl.concat(part.evidence for part in job.scored)
    evidence = evidence.join(stated, on=["left", "right"], how="anti", maintain_order="left")
    clusters = belonging(pairs, job.groups, groups)
    return Alignment(clusters, pairs, evidence, *estimates(clusters, pairs))


class _Job:
    """`groups` has the lowest record of each record's cluster so far."""

    def __init__(
        self,
        content: Content,
        groups: Ints,
        bans: pl.DataFrame,
        least: float,
        encoder: Encoder | None,
        small: bool,
    ) -> None:
        self.content, self.groups, self.bans, self.least, self.encoder = content, groups, bans, least, encoder
        self.map = in_parallel if small else lambda work, items: list(map(work, items))
        self.scored: list[Scored] = []

    def side(self, records: Ints) -> Side:
        return make_side(self.content, records, self.groups[records])

    def join_inside(self, found: Scored) -> None:
        self.scored.append(found)
        self.groups = join_duplicates(found.pairs, self.groups, self.bans, self.least, duplicates.CANDIDATES)

    def without_duplicates(self, members: Sequence[Ints]) -> list[Side]:
        everything = len(np.unique(self.groups))

        def search(records: Ints) -> tuple[Side, Scored | None]:
            side = self.side(records)
            found = duplicates.find_duplicates(side, alone=side.size == everything)
            advance()
            return side, found

        with step("Looking for duplicates", len(members)) as advance:
            searched = self.map(search, members)
        before = self.groups
        for _, found in searched:
            if found:
                self.join_inside(found)
        changed = self.groups != before
        return [self.side(side.records) if changed[side.records].any() else side for side, _ in searched]

    def joined_in_batches(self, sides: Sequence[Side]) -> list[Side]:
        count = -(-len(sides) // BATCH)
        batches = [sides[start::count] for start in range(count)]
        with step(
            "Aligning records", sum(len(batch) * (len(batch) - 1) // 2 for batch in batches)
        ) as advance:

            def compare(two: tuple[Side, Side]) -> Scored | None:
                found = self._compare(*two)
                advance()
                return found

            for batch in batches:
                self._join(batch, [found for found in self.map(compare, combinations(batch, 2)) if found])
        if count == 1:
            return []
        return [self.side(np.sort(np.concatenate([side.records for side in batch]))) for batch in batches]

    def _compare(self, left: Side, right: Side) -> Scored | None:
        _, a, b = np.intersect1d(self.groups[left.leaders], self.groups[right.leaders], return_indices=True)
        if len(a) == min(left.size, right.size):
            return None
        comparison = match_sides(left, right, Pairs(a, b), self.encoder)
        return explained(left, right, comparison.candidates, comparison.model)

    def _join(self, batch: Sequence[Side], found: list[Scored]) -> None:
        if found:
            self.scored += found
            side = np.full(len(self.groups), -1)
            for number, member in enumerate(batch):
                side[member.leaders] = number
            self.groups = join_sides(
                pl.concat(part.pairs for part in found), self.groups, side, self.bans, self.least
            )
