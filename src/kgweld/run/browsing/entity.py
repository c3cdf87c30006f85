"""All that a run holds on one entity."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from kgweld.graph.model import CLASS, LINK
from kgweld.graph.vocabulary import local_name
from kgweld.run.browsing.cards import Named
from kgweld.run.browsing.disputes import Conflict, as_conflicts
from kgweld.run.browsing.index import RunIndex
from kgweld.run.browsing.pairs import Pair, pairs_near
from kgweld.run.browsing.shelf import decoded
from kgweld.run.documents.lookup import extracted_facts

MOST_RECORDS = 200
MOST_PROPERTIES = 300
MOST_VALUES = 20
MOST_ORIGINS = 20
MOST_PAIRS = 8
MOST_EXTRACTED = 50
_VALUE = ["property_name", "value", "language", "status"]


@dataclass(frozen=True)
class Record:
    """`probability` is the chance that it belongs with the rest of its entity."""

    source: str
    id: str
    probability: float | None


@dataclass(frozen=True)
class Origin:
    """Where a value was said: the record, its place, the header or IRI, and the cell or term as written."""

    source: str
    id: str
    file: str | None
    line: int | None
    source_property: str
    source_value: str


@dataclass(frozen=True)
class Value:
    """`name` is that of the entity or class that `value` stands for. `chosen` values are in the graph."""

    value: str
    name: str | None
    kind: str
    language: str | None
    status: str
    probability: float | None
    chosen: bool
    origins: list[Origin]


@dataclass(frozen=True)
class Property:
    """`more` values are left out."""

    name: str
    iri: str
    values: list[Value]
    more: int
    conflict: Conflict | None


@dataclass(frozen=True)
class Incoming:
    """Some of the `count` entities that point here by one property."""

    property: str
    count: int
    entities: list[Named]


@dataclass(frozen=True)
class End:
    """The subject or object of a fact from text. `id` is null unless it is an entity of the run."""

    id: str | None
    name: str


@dataclass(frozen=True)
class Extracted:
    """A fact that a sentence of a document states. It is known, accepted or rejected."""

    subject: End
    predicate: str
    object: End
    status: str
    probability: float
    reason: str | None
    source: str
    document: str
    sentence: str


@dataclass(frozen=True)
class Entity:
    """Each `more_` counts what is left out."""

    id: str
    iri: str
    name: str
    classes: list[Named]
    records: list[Record]
    more_records: int
    properties: list[Property]
    more_properties: int
    incoming: list[Incoming]
    pairs: list[Pair]
    from_text: list[Extracted]
    more_from_text: int


def describe(index: RunIndex, entity: str, only: str | None = None, offset: int = 0) -> Entity:
    """With `only`, just the property of that name, and its values from `offset` on."""
    name = index.names([entity])[entity]
    records = index.members.rows([entity], "source", "id", "probability")
    facts = index.facts.coded([entity])
    classes = facts.filter("chosen", kind=CLASS)["value"].unique(maintain_order=True)
    used = facts.filter(pl.col("property_name") == only if only else pl.lit(True))
    properties = _properties(index, entity, name, used, offset if only else 0)
    extracted = extracted_facts(index.run, [entity]).filter(
        pl.col("predicate_name") == only if only else pl.lit(True)
    )
    return Entity(
        entity,
        index.run.manifest["entity_namespace"] + entity,
        name,
        [Named(iri, local_name(iri)) for iri in classes.head(MOST_VALUES)],
        [Record(*row) for row in records.head(MOST_RECORDS).iter_rows()],
        records[MOST_RECORDS:].height,
        properties,
        used["property_name"].n_unique() - len(properties),
        _incoming(index, entity, only, offset if only else 0),
        pairs_near(index, records.head(MOST_RECORDS), MOST_PAIRS),
        _from_text(index, extracted),
        extracted[MOST_EXTRACTED:].height,
    )


def _properties(index: RunIndex, entity: str, name: str, facts: pl.DataFrame, offset: int) -> list[Property]:
    groups = facts.with_row_index("row").group_by(_VALUE, maintain_order=True)
    values = groups.agg(pl.col("chosen").any(), pl.max("probability"), pl.col("row").head(MOST_ORIGINS))
    values = values.sort("chosen", "probability", descending=True, nulls_last=True, maintain_order=True)
    counts = decoded(
        values.group_by(name="property_name").agg(pl.len(), names=(pl.col("value") == name).any())
    )
    ranked = counts.join(index.properties.with_row_index("rank"), on="name").sort("rank")
    naming = pl.col("names") & pl.col("names").is_first_distinct()
    ranked = ranked.sort(~naming, maintain_order=True).head(MOST_PROPERTIES)
    place = pl.int_range(pl.len()).over("property_name")
    shown = values.filter(
        place.is_between(offset, offset + MOST_VALUES, "left"),
        pl.col("property_name").is_in(ranked["name"].to_list()),
    )
    said = decoded(facts[shown["row"].explode().drop_nulls()])
    targets = index.names(said.filter(kind=LINK)["value"])
    found: dict[str, list[Value]] = {}
    for (property, *_), rows in said.rows_by_key(_VALUE, named=True, include_key=True).items():
        found.setdefault(property, []).append(_value(rows, targets))
    conflicts = {conflict.property: conflict for conflict in as_conflicts(index.conflicts.rows([entity]))}
    return [
        Property(key, iri, found.get(key, []), max(count - offset - MOST_VALUES, 0), conflicts.get(key))
        for key, iri, count in ranked["name", "iri", "len"].iter_rows()
    ]


def _value(rows: list[dict[str, Any]], targets: dict[str, str]) -> Value:
    first = rows[0]
    value, kind = first["value"], first["kind"]
    # A key is repeated in each file of a folder; once for each record is enough.
    origins = {(row["source"], row["id"], row["source_property"], row["source_value"]): row for row in rows}
    return Value(
        value,
        local_name(value) if kind == CLASS else targets.get(value) if kind == LINK else None,
        kind,
        first["language"],
        first["status"],
        first["probability"],
        any(row["chosen"] for row in rows),
        [Origin(*map(row.__getitem__, Origin.__annotations__)) for row in origins.values()],
    )


def _incoming(index: RunIndex, entity: str, only: str | None, offset: int) -> list[Incoming]:
    links = index.pointing.coded([entity], "entity", "property_name", "chosen").filter(
        "chosen", pl.col("property_name") == only if only else pl.lit(True)
    )
    groups = links.group_by("property_name").agg(pl.len(), pl.col("entity").slice(offset, MOST_VALUES))
    rows = groups.sort("len", "property_name", descending=[True, False]).head(MOST_PROPERTIES).rows()
    names = index.names(other for _, _, others in rows for other in others)
    return [
        Incoming(property, count, [Named(other, names[other]) for other in others if other in names])
        for property, count, others in rows
    ]


def _from_text(index: RunIndex, facts: pl.DataFrame) -> list[Extracted]:
    """What is new comes first."""
    ids = pl.col("subject", "object").str.strip_prefix(index.run.manifest["entity_namespace"])
    facts = (
        facts.sort("status", -pl.col("probability"), maintain_order=True)
        .head(MOST_EXTRACTED)
        .with_columns(ids)
    )
    known = index.names([*facts["subject"], *facts["object"]])

    def end(row: dict[str, Any], role: str) -> End:
        return End(row[role] if row[role] in known else None, row[f"{role}_name"] or row[role])

    return [
        Extracted(
            end(row, "subject"),
            row["predicate_name"],
            end(row, "object"),
            *(row[key] for key in ("status", "probability", "reason", "source", "document", "sentence")),
        )
        for row in facts.iter_rows(named=True)
    ]
