"""Pairs of records: how they were weighed, and the two side by side."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from kgweld.errors import InputError
from kgweld.graph.model import CLASS, LINK, NAMED_PAIR, PLACEHOLDER
from kgweld.graph.vocabulary import local_name
from kgweld.run.browsing.index import RunIndex
from kgweld.run.browsing.shelf import decoded
from kgweld.run.explain.explanation import LEAST_WEIGHT
from kgweld.values import ValueKind

MOST_ROWS = 150
MOST_VALUES = 8


@dataclass(frozen=True)
class Side:
    """A record and its own name, with the entity that it is part of, which has `size` records."""

    source: str
    id: str
    name: str
    entity: str
    entity_name: str
    size: int


@dataclass(frozen=True)
class Weight:
    """In log-odds: above 0 it speaks for the pair."""

    evidence: str
    weight: float


@dataclass(frozen=True)
class Pair:
    """`probability` and `basis` are null if the run did not weigh it."""

    left: Side
    right: Side
    joined: bool
    probability: float | None
    basis: str | None
    evidence: list[Weight]


@dataclass(frozen=True)
class Row:
    """What each side gives for one property. `incoming` rows name what points at the records."""

    property: str
    incoming: bool
    left: list[str]
    right: list[str]


@dataclass(frozen=True)
class Comparison:
    """The properties that both records have come first."""

    pair: Pair
    rows: list[Row]


def pairs_near(index: RunIndex, records: pl.DataFrame, most: int) -> list[Pair]:
    """The least sure of the pairs that joined these records, and the likeliest of their rivals."""
    touching = pl.concat(
        shelf.rows(records["id"]).join(
            records, left_on=[f"{side}_source", f"{side}_id"], right_on=["source", "id"], how="semi"
        )
        for side, shelf in zip(("left", "right"), index.pairs, strict=True)
    ).unique(NAMED_PAIR)
    joined = touching.filter("joined").sort("probability", *NAMED_PAIR).head(most)
    apart = touching.filter(~pl.col("joined")).sort(-pl.col("probability"), *NAMED_PAIR).head(most)
    return as_pairs(index, pl.concat([joined, apart]))


def compare(index: RunIndex, left: tuple[str, str], right: tuple[str, str]) -> Comparison:
    """Each record is a source and an id."""
    for source, id in left, right:
        if index.entity_of(source, id) is None:
            raise InputError(f'{source} has no record "{id}".', remedy="Search for it by name.")
    orders = pl.DataFrame([(*left, *right), (*right, *left)], NAMED_PAIR, orient="row")
    weighed = index.pairs[0].rows([left[1], right[1]]).join(orders, on=NAMED_PAIR)
    unweighed = orders.head(1).with_columns(probability=None, basis=None)
    pair = as_pairs(index, weighed if weighed.height else unweighed)[0]
    ours, theirs = _described(index, pair.left), _described(index, pair.right)
    rank = {name: place for place, name in enumerate(index.properties["name"])}
    names = {pair.left.name, pair.right.name}
    rows = [Row(*key, ours.get(key, []), theirs.get(key, [])) for key in ours | theirs]
    # A key that only its own source has says no more than the id above it.
    rows = [row for row in rows if (row.left, row.right) not in (([pair.left.id], []), ([], [pair.right.id]))]
    rows.sort(
        key=lambda row: (
            not (row.left and row.right),
            names.isdisjoint(row.left + row.right),
            row.incoming,
            rank.get(row.property, 0),
        )
    )
    return Comparison(pair, rows[:MOST_ROWS])


def as_pairs(index: RunIndex, pairs: pl.DataFrame) -> list[Pair]:
    """Rows of pairs.parquet."""
    sides = sides_of(index, [*pairs["left_id"], *pairs["right_id"]])
    evidence = index.evidence.rows(pairs["left_id"], *NAMED_PAIR, "evidence", "weight")
    evidence = evidence.filter(pl.col("weight").abs() >= LEAST_WEIGHT).sort(-pl.col("weight"), "evidence")
    weights = evidence.rows_by_key(NAMED_PAIR)
    found = []
    for *key, probability, basis in pairs[*NAMED_PAIR, "probability", "basis"].iter_rows():
        left, right = sides[key[0], key[1]], sides[key[2], key[3]]
        own = [Weight(*row) for row in weights.get(tuple(key), [])]
        found.append(Pair(left, right, left.entity == right.entity, probability, basis, own))
    return found


def sides_of(index: RunIndex, ids: Iterable[str]) -> dict[tuple[str, str], Side]:
    """By source and id. A record's name is its value of the property that its entity is named by."""
    records = index.records.rows(ids, "source", "id", "entity")
    named = index.entities.coded(records["entity"])
    facts = index.facts.coded(records["entity"], "entity", "property", "value", "source", "id")
    naming = facts.join(named.rename({"name": "value"}), on=["entity", "value"], how="semi")
    facts = facts.join(naming, on=["entity", "property"], how="semi").join(named, on="entity")
    facts = facts.sort(pl.col("value") != pl.col("name"), "property", "value")
    own = decoded(facts.unique(["source", "id"], keep="first")["source", "id", "value"])
    sizes = decoded(
        index.members.coded(records["entity"], "entity").group_by("entity").len().join(named, on="entity")
    )
    sides = records.join(own, on=["source", "id"], how="left").join(sizes, on="entity")
    whole = pl.coalesce("name", "entity")
    rows = sides.select("source", "id", pl.coalesce("value", whole), "entity", whole, "len").iter_rows()
    return {row[:2]: Side(*row) for row in rows}


def _described(index: RunIndex, record: Side) -> dict[tuple[str, bool], list[str]]:
    columns = "entity", "property_name", "value", "kind", "source", "id", "source_value"
    # A link is the record's own whichever end of the statement the record was.
    own = (pl.col("source") == record.source) & (
        (pl.col("id") == record.id) | (pl.col("kind") == LINK) & (pl.col("source_value") == record.id)
    )
    telling = ~pl.col("kind").is_in([PLACEHOLDER, ValueKind.COUNTER.value])
    facts = pl.concat(
        shelf.coded([record.entity], *columns)
        .filter(own, telling)
        .select("property_name", incoming=pl.lit(incoming), shown=shown, kind="kind")
        for shelf, incoming, shown in ((index.facts, False, "value"), (index.pointing, True, "entity"))
    )
    few = facts.unique(maintain_order=True).group_by("property_name", "incoming").head(MOST_VALUES)
    names = index.names(decoded(few).filter(kind=LINK)["shown"])
    described: dict[tuple[str, bool], list[str]] = {}
    for name, incoming, value, kind in few.iter_rows():
        text = local_name(value) if kind == CLASS else names.get(value, value)
        described.setdefault((name, incoming), []).append(text)
    return {key: sorted(values) for key, values in described.items()}
