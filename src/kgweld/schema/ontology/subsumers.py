"""A growing graph of "is a kind of" that refuses the edges which would put a node under two disjoint ones."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass

Edge = tuple[int, int]


@dataclass(frozen=True)
class Clash:
    """The node that would be unsatisfiable, and the earlier additions that have a part in it."""

    node: int
    causes: frozenset[int]


class Subsumers:
    """Only the `marks` are kept for each node: those above it that are disjoint with something."""

    def __init__(self, edges: Iterable[Edge], disjoint: Iterable[Edge]) -> None:
        self._below: dict[int, list[int]] = defaultdict(list)
        self._above: dict[int, list[tuple[int, int | None]]] = defaultdict(list)
        self._against: dict[int, set[int]] = defaultdict(set)
        self._marks: dict[int, set[int]] = defaultdict(set)
        self._link(edges, None)
        for one, other in disjoint:
            self._against[one].add(other)
            self._against[other].add(one)
        for mark in self._against:
            waiting = [mark]
            while waiting:
                if mark not in self._marks[node := waiting.pop()]:
                    self._marks[node].add(mark)
                    waiting += self._below[node]
        # What the first edges leave unsatisfiable is no fault of those that are added.
        self._lost = {node for node, marks in self._marks.items() if self._opposed(marks, marks)}

    def add(self, edges: list[Edge], cause: int) -> Clash | None:
        """Add these edges, or else say what they would make unsatisfiable."""
        self._link(edges, cause)
        waiting = [(lower, self._marks[upper]) for lower, upper in edges]
        gains: list[tuple[int, set[int]]] = []
        while waiting:
            node, offered = waiting.pop()
            marks = self._marks[node]
            if node in self._lost or not (new := offered - marks):
                continue
            marks |= new
            gains.append((node, new))
            if opposed := self._opposed(new, marks):
                causes = frozenset().union(*(self._causes(node, mark) for mark in opposed))
                for changed, gained in gains:
                    self._marks[changed] -= gained
                for lower, upper in edges:
                    self._below[upper].pop()
                    self._above[lower].pop()
                return Clash(node, causes - {cause})
            waiting += [(lower, new) for lower in self._below[node]]
        return None

    def disjoint(self, one: int, other: int) -> bool:
        return self._opposed(self._marks[one], self._marks[other]) is not None

    def _link(self, edges: Iterable[Edge], cause: int | None) -> None:
        for lower, upper in edges:
            self._below[upper].append(lower)
            self._above[lower].append((upper, cause))

    def _opposed(self, ours: set[int], theirs: set[int]) -> Edge | None:
        mark = min((mark for mark in ours if not self._against[mark].isdisjoint(theirs)), default=None)
        return None if mark is None else (mark, min(self._against[mark] & theirs))

    def _causes(self, start: int, mark: int) -> frozenset[int]:
        """The additions along the way up to a mark that needs the fewest of them."""
        waiting, seen = deque([(start, frozenset[int]())]), set()
        while True:
            node, causes = waiting.popleft()
            if node == mark:
                return causes
            if node in seen or mark not in self._marks[node]:
                continue
            seen.add(node)
            for upper, cause in self._above[node]:
                if cause is None:
                    waiting.appendleft((upper, causes))
                else:
                    waiting.append((upper, causes | {cause}))
