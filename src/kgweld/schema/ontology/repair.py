"""Drop the mappings that would leave a class or a property with no possible instance.

Both ontologies are read as one graph of "is a kind of". A property is two nodes in it: the things that have
it, and the things that it leads to. A node is unsatisfiable when it lies under two disjoint ones.
"""

from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from kgweld.schema.elements import PROPERTY
from kgweld.schema.ontology.model import Ontologies
from kgweld.schema.ontology.selection import strongest_first

Edge = tuple[int, int]


def _start(element: int) -> int:
    return 2 * element


def _end(element: int) -> int:
    return 2 * element + 1


class _Hierarchy:
    """For each node, the `marks`: the nodes above it that are disjoint with something."""

    def __init__(self, edges: Iterable[Edge], disjoint: Iterable[Edge]) -> None:
        self.below: dict[int, list[int]] = defaultdict(list)
        self.against: dict[int, set[int]] = defaultdict(set)
        self.marks: dict[int, set[int]] = defaultdict(set)
        for lower, upper in edges:
            self.below[upper].append(lower)
        for one, other in disjoint:
            self.against[one].add(other)
        for mark in self.against:
            waiting = [mark]
            while waiting:
                if mark not in self.marks[node := waiting.pop()]:
                    self.marks[node].add(mark)
                    waiting += self.below[node]
        # What an ontology itself leaves unsatisfiable is no fault of the mappings.
        self.lost = {node for node, marks in self.marks.items() if self._clash(marks, marks)}

    def _clash(self, new: set[int], marks: set[int]) -> bool:
        return any(not self.against[mark].isdisjoint(marks) for mark in new)

    def add(self, edges: list[Edge]) -> int | None:
        """Add these edges, or else give the node that they would make unsatisfiable."""
        for lower, upper in edges:
            self.below[upper].append(lower)
        waiting = [(lower, self.marks[upper]) for lower, upper in edges]
        added: list[tuple[int, set[int]]] = []
        while waiting:
            node, offered = waiting.pop()
            marks = self.marks[node]
            if node in self.lost or not (new := offered - marks):
                continue
            marks |= new
            added.append((node, new))
            if self._clash(new, marks):
                for changed, gained in added:
                    self.marks[changed] -= gained
                for _, upper in edges:
                    self.below[upper].pop()
                return node
            waiting += [(lower, new) for lower in self.below[node]]
        return None


def repair(mappings: pl.DataFrame, ontologies: Ontologies) -> pl.DataFrame:
    """Take the proposals strongest first, and leave out each that would make something unsatisfiable."""
    return diagnose(mappings, ontologies).filter(pl.col("unsatisfiable").is_null()).drop("unsatisfiable")


def diagnose(mappings: pl.DataFrame, ontologies: Ontologies) -> pl.DataFrame:
    """Add `unsatisfiable`: null for what `repair` keeps, and otherwise an element that would become so."""
    ordered = strongest_first(mappings)
    if mappings.is_empty() or ontologies.disjoint.is_empty():
        return ordered.with_columns(unsatisfiable=pl.lit(None, pl.Int32))
    properties = set(ontologies.terms.filter(kind=PROPERTY)["element"])
    disjoint = [(_start(a), _start(b)) for a, b in ontologies.disjoint.rows() if a not in properties]
    needed = ontologies.restrictions.filter(pl.col("least") > 0)["element", "property", "other"].rows()
    hierarchy = _Hierarchy(_stated_edges(ontologies, needed, properties), disjoint)
    nodes = [
        hierarchy.add(_edges(left, right, relation, inverse, left in properties))
        for left, right, relation, inverse in ordered["left", "right", "relation", "inverse"].rows()
    ]
    lost = [None if node is None else node // 2 if node >= 0 else needed[~node][0] for node in nodes]
    return ordered.with_columns(unsatisfiable=pl.Series(lost, dtype=pl.Int32))


def _edges(left: int, right: int, relation: str, inverse: bool, is_property: bool) -> list[Edge]:
    partners = (_end(right), _start(right)) if inverse else (_start(right), _end(right))
    upward = list(zip((_start(left), _end(left)), partners, strict=True))[: 1 + is_property]
    downward = [(upper, lower) for lower, upper in upward]
    return {"=": upward + downward, "<": upward, ">": downward}.get(relation, [])


def _stated_edges(
    ontologies: Ontologies, needed: list[tuple[int, ...]], properties: set[int]
) -> Iterable[Edge]:
    for lower, upper in ontologies.parents.rows():
        yield from _edges(lower, upper, "<", False, lower in properties)
    for one, other in ontologies.inverses.rows():
        yield from _edges(one, other, "<", True, True)
    for node, ends in ((_start, ontologies.domains), (_end, ontologies.ranges)):
        for element, other, _ in ends.filter("certain").rows():
            yield node(element), _start(other)
    for number, (element, property_, filler) in enumerate(needed):
        yield _start(element), _start(property_)
        if filler is not None:  # The value that must exist is a node of its own.
            yield ~number, _start(filler)
            yield ~number, _end(property_)
