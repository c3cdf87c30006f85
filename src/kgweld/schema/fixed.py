"""Mappings, bans and whole groups that the user gives."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from kgweld.errors import InputError, likely_meant
from kgweld.graph import Graph
from kgweld.graph.vocabulary import local_name


@dataclass(frozen=True)
class FixedMapping:
    """Two terms that are the same or, with `same=False`, never are.

    A term is a column's header, an IRI, or the end of an IRI. `right`'s numbers times `scale` are `left`'s;
    without one, the scale that the values show is used.
    """

    left_source: str
    left: str
    right_source: str
    right: str
    same: bool = True
    inverse: bool = False
    scale: float | None = None


@dataclass(frozen=True)
class Member:
    """A term of a group: whether it points the other way, and what takes its numbers to the group's unit."""

    source: str
    term: str
    inverse: bool = False
    scale: float = 1.0


@dataclass(frozen=True)
class FixedGroup:
    """One fused property or class. Nothing else joins a `closed` group: one member alone is kept apart."""

    members: Sequence[Member]
    name: str | None = None
    closed: bool = True


Fixed = Sequence[FixedMapping | FixedGroup]


@dataclass(frozen=True)
class Given:
    """What was fixed, by element.

    pairs: `left` < `right`, `same`, `inverse`, `scale` (null where it was not given).
    members: `element`, `given_name`, `given_inverse`, `given_scale`, `closed`.
    """

    pairs: pl.DataFrame
    members: pl.DataFrame


_PAIRS = pl.Schema(
    {"left": pl.Int32, "right": pl.Int32, "same": pl.Boolean, "inverse": pl.Boolean, "scale": pl.Float64}
)
_MEMBERS = pl.Schema(
    {
        "element": pl.Int32,
        "given_name": pl.String,
        "given_inverse": pl.Boolean,
        "given_scale": pl.Float64,
        "closed": pl.Boolean,
    }
)


def locate_fixed(fixed: Fixed, graph: Graph, elements: pl.DataFrame) -> Given:
    """Find the elements that the user named, and refuse what cannot be obeyed."""
    finder = _Finder(graph, elements if fixed else elements.clear())
    pairs, members = [], {}
    for item in fixed:
        if isinstance(item, FixedMapping):
            pairs.append(finder.pair(item))
            continue
        for member in item.members:
            element = finder.find(member.source, member.term)
            if element in members:
                raise InputError(
                    f'"{member.term}" of {member.source} is listed twice.', remedy="Keep it in one group."
                )
            _check_scale(member.term, member.scale)
            members[element] = element, item.name, member.inverse, member.scale, item.closed
            first = item.members[0]
            if member != first:
                relative = member.inverse != first.inverse, member.scale / first.scale
                terms = first.source, first.term, member.source, member.term
                pairs.append(finder.pair(FixedMapping(*terms, True, *relative)))
    return Given(
        pl.DataFrame(pairs, _PAIRS, orient="row").unique().sort(pl.all()),
        pl.DataFrame(list(members.values()), _MEMBERS, orient="row"),
    )


def given_pairs(pairs: pl.DataFrame) -> Given:
    """From pairs whose elements are known already."""
    return Given(pairs[_PAIRS.names()].cast(_PAIRS).unique().sort(pl.all()), pl.DataFrame(schema=_MEMBERS))


def _check_scale(term: str, scale: float | None) -> None:
    if scale is not None and (scale == 0 or not math.isfinite(scale)):
        raise InputError(f'"{term}" is given the scale {scale}.', remedy="Give a finite number other than 0.")


class _Finder:
    def __init__(self, graph: Graph, elements: pl.DataFrame) -> None:
        self.kinds = elements["kind"]
        self.index: dict[str, dict[str, set[int]]] = {s.name: defaultdict(set) for s in graph.sources}
        for element, source, iri in elements["element", "source", "iri"].rows():
            for name in (iri, local_name(iri)):
                self.index[graph.sources[source].name][name].add(element)

    def pair(self, mapping: FixedMapping) -> tuple[int, int, bool, bool, float | None]:
        left = self.find(mapping.left_source, mapping.left)
        right = self.find(mapping.right_source, mapping.right)
        _check_scale(mapping.right, mapping.scale)
        if self.kinds[left] != self.kinds[right]:
            raise InputError(
                f'"{mapping.left}" and "{mapping.right}" cannot be mapped: one is a class, one a property.',
                remedy="Remove that mapping.",
            )
        if left > right:
            return right, left, mapping.same, mapping.inverse, mapping.scale and 1 / mapping.scale
        return left, right, mapping.same, mapping.inverse, mapping.scale

    def find(self, source: str, name: str) -> int:
        if source not in self.index:
            raise InputError(
                f'a mapping names the source "{source}", which is not in this job.',
                remedy=f"The sources are: {', '.join(self.index)}.",
            )
        found = self.index[source].get(name, set())
        if not found:
            raise InputError(
                f'a mapping names "{name}", but {source} has no such column, property or class.',
                remedy=likely_meant(name, self.index[source]) or "Correct or remove that mapping.",
            )
        if len(found) > 1:
            raise InputError(
                f'a mapping names "{name}", which could be {len(found)} terms of {source}.',
                remedy="Give the whole IRI.",
            )
        return min(found)
