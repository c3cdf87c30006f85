"""Matching other people's records with the entities of a run, and giving them the entities' values."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import polars as pl

from kgweld.api.workbench import View
from kgweld.errors import InputError
from kgweld.graph.model import CLASS, LINK
from kgweld.graph.vocabulary import OWL, local_name
from kgweld.run.browsing.cards import Card, cards
from kgweld.run.browsing.shelf import decoded
from kgweld.run.config.vocabulary import suggest
from kgweld.values import ValueKind

THING = OWL + "Thing"
# A client takes a match without asking its user.
SURE = 0.9
_NUMERIC = (ValueKind.NUMBER, ValueKind.LATITUDE, ValueKind.LONGITUDE)
# Beyond this a client's numbers lose digits.
_EXACT = 2**53
_IRI = re.compile(r"<?[A-Za-z][\w+.-]*:\S+")


@dataclass(frozen=True)
class Wanted:
    """A name, values by property, and classes of which the entity has one, or if `every` all."""

    name: str
    values: dict[str, list[Any]]
    classes: list[str]
    every: bool
    limit: int


@dataclass(frozen=True)
class Candidate:
    card: Card
    probability: float

    @property
    def sure(self) -> bool:
        return self.probability >= SURE


def candidates(view: View, batch: Sequence[Wanted]) -> list[list[Candidate]]:
    """For each of the batch, the likeliest first."""
    chances = _looked_up(view, batch)
    for wanted, found in zip(batch, chances, strict=True):
        if (entity := _by_id(view, wanted.name.strip())) is not None:
            found.clear()
            found[entity] = 1.0
        elif wanted.name.strip() and not found:  # Such as a part of a word, which a person may yet recognise.
            found |= dict.fromkeys(view.search.find(wanted.name, wanted.limit), 0.0)
    known = {card.id: card for card in cards(view.index, {id: None for found in chances for id in found})}
    return [
        [
            Candidate(known[id], chance)
            for id, chance in found.items()
            if id in known and _fits(known[id], wanted)
        ][: wanted.limit]
        for wanted, found in zip(batch, chances, strict=True)
    ]


def _by_id(view: View, text: str) -> str | None:
    """A bare key such as `17` is no id here: it would only say which row of some source has that number."""
    qualified = ":" in text and text.partition(":")[0] in view.sources
    return view.resolve(text) if qualified or _IRI.fullmatch(text) or view.index.names([text]) else None


def _looked_up(view: View, batch: Sequence[Wanted]) -> list[dict[str, float]]:
    groups: dict[tuple[str, ...], dict[int, dict[str, Any]]] = {}
    for place, wanted in enumerate(batch):
        record: dict[str, Any] = {key: values for key, values in wanted.values.items() if values}
        record |= {"known_as": wanted.name} if wanted.name.strip() else {}
        if record:
            groups.setdefault(() if THING in wanted.classes else tuple(wanted.classes), {})[place] = record
    chances: list[dict[str, float]] = [{} for _ in batch]
    for classes, records in groups.items():
        used = [iri for iri in classes if iri in view.index.classes["iri"]]
        if used or not classes:
            places, limit = list(records), max(batch[place].limit for place in records)
            found = view.opened.lookup_many(list(records.values()), limit=limit, classes=used)
            for number, entity, chance in found["record", "entity", "probability"].iter_rows():
                chances[places[number]][entity] = chance
    return chances


def _fits(card: Card, wanted: Wanted) -> bool:
    own = {THING, *(named.id for named in card.classes)}
    return own.issuperset(wanted.classes) or not (wanted.every or own.isdisjoint(wanted.classes))


def property_values(
    view: View, ids: Sequence[str], properties: Sequence[str]
) -> tuple[dict[str, str], dict[tuple[str, str], list[dict[str, object]]]]:
    """The name of each property, which may be given by its IRI; and the graph's values by id and property."""
    index = view.index
    known = {name: name for name in index.properties["name"]} | dict(index.properties["iri", "name"].rows())
    for given in properties:
        if given not in known:
            raise InputError(
                f'there is no property "{given}".', remedy=suggest(given, index.properties["name"])
            )
    present = index.names(ids)
    entities = {id: id if id in present else view.resolve(id) or "" for id in ids}
    facts = index.facts.coded(entities.values(), "entity", "property_name", "value", "kind", "chosen")
    facts = decoded(facts.filter("chosen", pl.col("property_name").is_in([known[key] for key in properties])))
    targets = index.names(facts.filter(kind=LINK)["value"])
    said = facts.drop("chosen").unique(maintain_order=True).rows_by_key(["entity", "property_name"])
    values = {
        (id, key): [_cell(value, kind, targets) for value, kind in said.get((entity, known[key]), [])]
        for id, entity in entities.items()
        for key in properties
    }
    return {key: known[key] for key in properties}, values


def _cell(value: str, kind: str, targets: dict[str, str]) -> dict[str, object]:
    """As the Reconciliation API tags a value with its type."""
    if kind == LINK and value in targets:
        return {"id": value, "name": targets[value]}
    if kind == ValueKind.BOOLEAN and value in ("true", "false"):
        return {"bool": value == "true"}
    if kind in _NUMERIC:
        with suppress(ValueError):
            if math.isfinite(number := float(value)) and abs(number) < _EXACT:
                return {"int": int(number)} if value.lstrip("+-").isdigit() else {"float": number}
    return {"str": local_name(value) if kind == CLASS else value}
