"""An entity in a line or two, to tell it from others in a list."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from kgweld.graph.model import AS_IS, CLASS, LINK
from kgweld.graph.vocabulary import local_name
from kgweld.report.wording import shortened
from kgweld.run.browsing.index import RunIndex
from kgweld.run.browsing.shelf import decoded
from kgweld.values import ValueKind

MOST_DETAILS = 4
LONGEST_DETAIL = 60
_UNTELLING = [AS_IS, ValueKind.COUNTER.value]


@dataclass(frozen=True)
class Named:
    """An entity by its id, or a class or a property by its IRI."""

    id: str
    name: str


@dataclass(frozen=True)
class Detail:
    """A value of a property, with a link as the name of what it points at."""

    property: str
    value: str


@dataclass(frozen=True)
class Card:
    """`matched` is the value that a search found, unless it found the name."""

    id: str
    name: str
    classes: list[Named]
    sources: list[str]
    details: list[Detail]
    matched: str | None


def cards(index: RunIndex, found: Mapping[str, str | None]) -> list[Card]:
    """For those keys of `found` that are entities."""
    names = index.names(found)
    facts = index.facts.coded(names, "entity", "property_name", "value", "kind", "chosen")
    facts = facts.filter("chosen", ~pl.col("kind").is_in(_UNTELLING))
    classes = decoded(facts.filter(kind=CLASS)["entity", "value"]).rows_by_key("entity")
    details = _details(index, facts.filter(pl.col("kind") != CLASS), names)
    sources = index.members.rows(names, "entity", "source").unique(maintain_order=True).rows_by_key("entity")
    return [
        Card(
            entity,
            name,
            [Named(iri, local_name(iri)) for (iri,) in classes.get(entity, [])],
            [source for (source,) in sources.get(entity, [])],
            details.get(entity, []),
            found[entity],
        )
        for entity, name in names.items()
    ]


def _details(index: RunIndex, facts: pl.DataFrame, names: Mapping[str, str]) -> dict[str, list[Detail]]:
    """A value each of the commonest properties, other than the name."""
    first = decoded(facts.unique(["entity", "property_name"], keep="first"))
    ranks = index.properties.select(property_name="name").with_row_index("rank")
    own_name = pl.col("entity").replace_strict(names, return_dtype=pl.String)
    shown = (
        first.filter(pl.col("value") != own_name)
        .join(ranks, on="property_name")
        .sort("rank")
        .group_by("entity")
        .head(MOST_DETAILS)
    )
    targets = index.names(shown.filter(kind=LINK)["value"])
    details: dict[str, list[Detail]] = {}
    for entity, name, value in shown["entity", "property_name", "value"].iter_rows():
        details.setdefault(entity, []).append(
            Detail(name, shortened(targets.get(value, value), LONGEST_DETAIL))
        )
    return details
