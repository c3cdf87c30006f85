"""Drop the mappings that would leave a class or a property with no possible instance.

Both ontologies are read as one graph of "is a kind of". A property is two nodes in it: the things that have
it, and the things that it leads to. A node is unsatisfiable when it lies under two disjoint ones.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import polars as pl

from kgweld.schema.elements import PROPERTY
from kgweld.schema.ontology.model import LINK, Ontologies, ancestors
from kgweld.schema.ontology.selection import strongest_first
from kgweld.schema.ontology.subsumers import Clash, Edge, Subsumers

# A mapping gives way to those that it keeps out, if their confidences add up to this many times its own.
_OUTWEIGHED = 1.25
_LEVELS = 30


def _start(element: int) -> int:
    return 2 * element


def _end(element: int) -> int:
    return 2 * element + 1


def repair(mappings: pl.DataFrame, ontologies: Ontologies) -> pl.DataFrame:
    """The proposals, less those that would make something unsatisfiable."""
    return diagnose(mappings, ontologies).filter(pl.col("unsatisfiable").is_null())[mappings.columns]


def diagnose(mappings: pl.DataFrame, ontologies: Ontologies) -> pl.DataFrame:
    """Take the proposals strongest first, unless one would keep out several that together are stronger.

    Adds `unsatisfiable`: null for what is kept, and otherwise an element that would become so. Also
    `disjoint`: whether, by what is kept, the two terms of a proposal that is not kept can share nothing.
    """
    ordered = strongest_first(mappings)
    if mappings.is_empty() or ontologies.disjoint.is_empty():
        return ordered.with_columns(unsatisfiable=pl.lit(None, pl.Int32), disjoint=False)
    properties = set(ontologies.terms.filter(kind=PROPERTY)["element"])
    disjoint = [(_start(a), _start(b)) for a, b in ontologies.disjoint.rows() if a not in properties]
    needed = ontologies.restrictions.filter(pl.col("least") > 0)["element", "property", "other"].rows()
    stated = list(_stated_edges(ontologies, needed, properties))
    for node, ends in ((_start, ontologies.domains), (_end, ontologies.ranges)):
        kinds, excluded = _of_every_member(ends, ontologies)
        stated += [(node(element), _start(other)) for element, other in kinds.rows()]
        disjoint += [(node(element), _start(other)) for element, other in excluded.rows()]
    rows = ordered["left", "right", "relation", "inverse"].rows()
    edges = [
        _edges(left, right, relation, inverse, left in properties) for left, right, relation, inverse in rows
    ]

    def attempt(order: Iterable[int]) -> tuple[Subsumers, dict[int, Clash]]:
        graph = Subsumers(stated, disjoint)
        return graph, {index: clash for index in order if (clash := graph.add(edges[index], index))}

    weights = ordered["confidence"].to_list()
    attempts = [attempt(range(len(rows)))]
    if blocking := _blocking(attempts[0][1], weights, ordered["strength"].is_finite().to_list()):
        attempts.append(attempt(sorted(range(len(rows)), key=lambda index: index in blocking)))
    graph, clashes = min(attempts, key=lambda found: sum(weights[index] for index in found[1]))
    lost, apart = (
        pl.repeat(None, len(rows), dtype=pl.Int32, eager=True),
        pl.repeat(False, len(rows), eager=True),
    )
    for index, clash in clashes.items():
        lost[index] = clash.node // 2 if clash.node >= 0 else needed[~clash.node][0]
        apart[index] = graph.disjoint(_start(rows[index][0]), _start(rows[index][1]))
    return ordered.with_columns(unsatisfiable=lost, disjoint=apart)


def _of_every_member(ends: pl.DataFrame, ontologies: Ontologies) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What a property's end is a kind of, and is disjoint with: for a union, what all its members are."""
    unions = ends.filter(~pl.col("certain").all().over("element"))
    members = unions.select("element", "other", member="other", size=pl.len().over("element"))

    def step(reached: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
        further = reached.join(links[LINK], left_on="other", right_on="element")
        return further.with_columns(other="other_right")[members.columns]

    def common(reached: pl.DataFrame) -> pl.DataFrame:
        return (
            reached.unique()
            .group_by(*LINK, "size")
            .len()
            .filter(pl.col("len") == pl.col("size"))[LINK]
            .sort(LINK)
        )

    above = pl.concat([members, step(members, ancestors(ontologies.parents, _LEVELS, members["other"]))])
    return pl.concat([ends.filter("certain")[LINK], common(above)]), common(step(above, ontologies.disjoint))


def _blocking(clashes: dict[int, Clash], weights: Sequence[float], movable: Sequence[bool]) -> set[int]:
    """Each clash is blamed on the weakest of the earlier mappings in it."""
    blame: dict[int, float] = defaultdict(float)
    for index, clash in clashes.items():
        if clash.causes:
            blame[max(clash.causes)] += weights[index]
    return {
        index for index, total in blame.items() if movable[index] and total > _OUTWEIGHED * weights[index]
    }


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
    for number, (element, property_, filler) in enumerate(needed):
        yield _start(element), _start(property_)
        if filler is not None:  # The value that must exist is a node of its own.
            yield ~number, _start(filler)
            yield ~number, _end(property_)
