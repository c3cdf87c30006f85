"""One alignment under way: duplicates inside each source, then each two, then one clustering of them all."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from kgweld.alignment.aliases.search import Aliases
from kgweld.alignment.constraints.bans import Bans
from kgweld.alignment.constraints.certain import DECIDED_SAME, components
from kgweld.alignment.constraints.respelled import respelled_ids
from kgweld.alignment.constraints.told import Stated, inside
from kgweld.alignment.evidence.meaning import Encoder
from kgweld.alignment.matching import duplicates
from kgweld.alignment.matching.candidates import Forbidden
from kgweld.alignment.matching.loop import match_sides
from kgweld.alignment.records.content import Content
from kgweld.alignment.records.sides import Side, make_side
from kgweld.alignment.scoring.clustering import join_duplicates, join_sides
from kgweld.alignment.scoring.ranking import candidate_ranks
from kgweld.alignment.scoring.scored import Scored, explained
from kgweld.alignment.tutoring import Answers
from kgweld.graph import Graph
from kgweld.progress import step
from kgweld.sparse.arrays import Ints, Mask, Pairs
from kgweld.sparse.threads import in_parallel

# Each two of this many sides are compared. More are joined in batches first, which then count as sides.
BATCH = 6
# Up to this many statements, several comparisons fit in memory at once.
SMALL_JOB = 2_000_000


class Job:
    """`groups` has the lowest record of each record's cluster so far.

    `nodes` is the same but for the decisions, since records are compared as if there were none.
    """

    def __init__(
        self,
        graph: Graph,
        content: Content,
        given: Stated,
        least: float,
        *,
        ranked: bool,
        is_part: bool = False,
    ) -> None:
        self.graph, self.content, self.bans, self.least = graph, content, given.bans, least
        size, small = graph.records.height, len(graph.statements) <= SMALL_JOB
        self.decided = given.links.filter(basis=DECIDED_SAME)
        self.groups = self.nodes = components(size, given.links)
        if len(self.decided):
            self.nodes = components(size, given.links.filter(pl.col("basis") != DECIDED_SAME))
        self.map = in_parallel if small else lambda work, items: list(map(work, items))
        self.scored: list[Scored] = []
        self.aliased_sources: tuple[int, ...] = ()
        self.ranked, self.is_part, self.notes = ranked, is_part, list[str]()

    def align(self, members: Sequence[Ints], encoder: Encoder | None, hide: Collection[int]) -> None:
        """The default method. `members` has the records of each source."""
        aliases = Aliases(self.graph, hide)
        self.aliased_sources = tuple(aliases.sources)
        self.join_inside(respelled_ids(self.graph, but=aliases.sources))
        for found, is_complete in aliases.rounds(lambda: self.nodes):
            self.join_inside(found, duplicates.CANDIDATES if is_complete else 1)
        by_name = len(self.scored) if aliases.sources else 0
        sides = self.without_duplicates(aliases.pooled(members))
        while len(sides) > 1:
            sides = self.joined_in_batches(sides, encoder)
        self.scored[:by_name] = [found.without(self.scored[by_name:]) for found in self.scored[:by_name]]

    def side(self, records: Ints) -> Side:
        return make_side(self.content, records, self.nodes[records])

    def join_inside(self, found: Scored, sought: int = duplicates.CANDIDATES) -> None:
        self.scored.append(found)
        self.groups = join_duplicates(found.pairs, self.groups, self.bans, self.least, sought)
        if self.decided.is_empty():
            self.nodes = self.groups
            return
        joined = found.pairs.filter(inside(self.groups, found.pairs), pl.col("probability") > self.least)
        so_far = pl.DataFrame({"left": self.nodes, "right": np.arange(len(self.nodes), dtype=np.int32)})
        self.nodes = components(len(self.nodes), pl.concat([so_far, joined.select("left", "right")]))

    def without_duplicates(self, members: Sequence[Ints]) -> list[Side]:
        everything = len(np.unique(self.nodes))

        def search(records: Ints) -> tuple[Side, Scored | None]:
            side = self.side(records)
            found = duplicates.find_duplicates(side, alone=side.size == everything)
            advance()
            return side, found

        with step("Looking for duplicates", len(members)) as advance:
            searched = self.map(search, members)
        before = self.nodes
        for _, found in searched:
            if found:
                self.join_inside(found)
        changed = self.nodes != before
        return [self.side(side.records) if changed[side.records].any() else side for side, _ in searched]

    def joined_in_batches(self, sides: Sequence[Side], encoder: Encoder | None) -> list[Side]:
        count = -(-len(sides) // BATCH)
        batches = [sides[start::count] for start in range(count)]
        with step(
            "Aligning records", sum(len(batch) * (len(batch) - 1) // 2 for batch in batches)
        ) as advance:

            def compare(two: tuple[Side, Side]) -> Scored | None:
                found = self._compare(*two, encoder)
                advance()
                return found

            for batch in batches:
                self.join(batch, [found for found in self.map(compare, combinations(batch, 2)) if found])
        if count == 1:
            return []
        self.nodes = self.groups
        return [self.side(np.sort(np.concatenate([side.records for side in batch]))) for batch in batches]

    def _compare(self, left: Side, right: Side, encoder: Encoder | None) -> Scored | None:
        known = self.known(left, right)
        if len(known) == min(left.size, right.size):
            return None
        comparison = match_sides(
            left, right, known, self.answers(left, right), self.forbidden(left, right), encoder, self.is_part
        )
        ranks = candidate_ranks(comparison) if self.ranked else None
        return replace(explained(left, right, comparison.candidates, comparison.model), ranks=ranks)

    def known(self, left: Side, right: Side) -> Pairs:
        _, a, b = np.intersect1d(self.nodes[left.leaders], self.nodes[right.leaders], return_indices=True)
        return Pairs(a, b)

    def forbidden(self, left: Side, right: Side) -> Forbidden | None:
        ruled = Bans(self.bans.pairs.clear(), self.bans.keys)

        def differ(pairs: Pairs) -> Mask:
            ends = left.leaders[pairs.left], right.leaders[pairs.right]
            return ruled.between(self.groups, *(self.groups[end] for end in ends))

        return differ if ruled else None

    def answers(self, left: Side, right: Side) -> Answers:
        """The pairs of nodes that decisions join or part, directly or through other records."""

        def across(links: pl.DataFrame) -> Pairs:
            a, b = (self.groups[links[end].to_numpy()] for end in ("left", "right"))
            wanted = pl.DataFrame({"a": np.append(a, b), "b": np.append(b, a)}).unique()
            for group, side in ("a", left), ("b", right):
                nodes = pl.DataFrame({group: self.groups[side.leaders]}).with_row_index(f"{group}_node")
                wanted = wanted.join(nodes, on=group)
            return Pairs.union(
                Pairs(*(wanted[node].cast(pl.Int32).to_numpy() for node in ("a_node", "b_node")))
            )

        same = across(self.decided)
        is_new = self.nodes[left.leaders[same.left]] != self.nodes[right.leaders[same.right]]
        return Answers(same[is_new], across(self.bans.pairs))

    def join(self, batch: Sequence[Side], found: list[Scored]) -> None:
        if found:
            self.scored += found
            side = np.full(len(self.groups), -1)
            for number, member in enumerate(batch):
                side[member.leaders] = number
            pairs = pl.concat(part.pairs for part in found)
            self.groups = join_sides(pairs, self.groups, side, self.bans, self.least)
            if len(self.decided):
                self._keep_matches(pairs)

    def _keep_matches(self, pairs: pl.DataFrame) -> None:
        """A decision can give an entity two records of one source. Its other matches still hold."""
        decided = pl.Series(np.isin(self.groups, self.groups[self.decided["left"].to_numpy()]))
        touched = decided.gather(pairs["left"]) | decided.gather(pairs["right"])
        held = pairs.filter(touched, pl.col("probability") > self.least)
        self.groups = join_duplicates(held, self.groups, self.bans, self.least, 1)
