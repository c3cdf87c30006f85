"""Choices of what to draw and what to mark, which the templates ask for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from kgweld.graph.model import LINK
from kgweld.report.wording import percent, shortened
from kgweld.run.browsing.entity import Entity

MOST_NODES = 9
MOST_RIVALS, MOST_VALUES = 2, 5
LEAST_RIVAL = 0.05
LONGEST_CELL = 1000


@dataclass(frozen=True)
class Node:
    """Something next to an entity in its picture: a link, a value, one of its records, or a rival."""

    kind: str
    label: str
    name: str
    id: str | None = None


def neighbours(entity: Entity) -> tuple[list[Node], list[Node]]:
    """What points at it, and its records; what it points at or else some values, and its rivals."""
    incoming = [
        [Node(LINK, f"{group.property} →", other.name, other.id) for other in group.entities]
        for group in entity.incoming
    ]
    outgoing = [
        [
            Node(LINK, f"→ {property.name}", value.name, value.value)
            for value in property.values
            if value.kind == LINK and value.chosen and value.name and value.value != entity.id
        ]
        for property in entity.properties
    ]
    records = [Node("record", f"{record.source} record", record.id) for record in entity.records]
    rivals: dict[str, Node] = {}
    for pair in entity.pairs:
        other = pair.right if pair.left.entity == entity.id else pair.left
        if not pair.joined and (chance := pair.probability or 0) >= LEAST_RIVAL:
            label = f"{percent(chance)} the same"
            rivals.setdefault(other.entity, Node("rival", label, other.entity_name, other.entity))
    close = list(rivals.values())[:MOST_RIVALS]
    after = _in_turn(outgoing, MOST_NODES - len(close)) or list(islice(_values(entity), MOST_VALUES))
    return [*_in_turn(incoming, MOST_NODES), *records][:MOST_NODES], [*after, *close]


def _values(entity: Entity) -> Iterator[Node]:
    for property in entity.properties:
        for value in property.values[:1]:
            if value.chosen and value.value != entity.name:
                yield Node("value", property.name, value.name or value.value)


def _in_turn(groups: list[list[Node]], most: int) -> list[Node]:
    """Each property gets a place before any gets a second."""
    turns = filter(None, chain.from_iterable(zip_longest(*groups)))
    return sorted(islice(turns, most), key=lambda node: node.label)


def contrasted(value: str, others: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """The pieces of `value`, and for each whether it is a word that `others` lack.

    In long texts that share little, nearly every word would be marked, so none is.
    """
    theirs = set(re.findall(r"\w+", " ".join(others).casefold()))
    pieces = re.split(r"(\w+)", shortened(value, LONGEST_CELL))
    lacking = [place % 2 == 1 and piece.casefold() not in theirs for place, piece in enumerate(pieces)]
    words = len(pieces) // 2
    telling = bool(theirs) and (words <= 15 or 2 * sum(lacking) < words)
    return ((piece, telling and mark) for piece, mark in zip(pieces, lacking, strict=True))


def prefixed(cell: object, prefixes: Mapping[str, str]) -> str:
    text = str(cell)
    return next(
        (f"{name}:{text[len(iri) :]}" for name, iri in prefixes.items() if text.startswith(iri)), text
    )
