"""What differs between two runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from kgweld.graph.model import LINK
from kgweld.report.wording import counted
from kgweld.run.results.golden import SEPARATOR
from kgweld.values import ValueKind

KINDS = ADDED, REMOVED, MERGED, SPLIT, CHANGED = "added", "removed", "merged", "split", "changed"
SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("entity", "name", "change", "was"), pl.String),
        **dict.fromkeys(("records_added", "records_removed"), pl.UInt32),
        "properties": pl.String,
    }
)


@dataclass(frozen=True)
class Changes:
    """entities: as in changes.csv, less `name`. values: `entity`, `property`, `value` and `change`."""

    entities: pl.DataFrame
    values: pl.DataFrame


def compare(
    records: pl.DataFrame, shared: pl.DataFrame, old_facts: pl.LazyFrame, new_facts: pl.LazyFrame
) -> Changes:
    """records: the `old` and `new` entity of each record of either run. shared: their `overlaps`.

    The facts are those `said`, and may leave out entities that are known to be the same in both.
    """
    heirs = shared.filter("heir").select("old", "new")
    values = _changed_values(old_facts.collect(), new_facts.collect(), heirs)
    gained = records.filter(pl.col("old").is_null()).group_by(entity="new").len("records_added")
    lost = records.filter(pl.col("new").is_null()).join(heirs, on="old", how="left", suffix="_heir")
    lost = lost.group_by(entity=pl.coalesce("new_heir", "old"), gone=pl.col("new_heir").is_null()).len(
        "records_removed"
    )
    properties = values.group_by("entity").agg(properties=_listed("property"))
    regrouped = shared.select("old", entity="new", parted=pl.col("old").is_duplicated())
    regrouped = regrouped.filter(pl.col("parted") | pl.col("entity").is_duplicated())
    regrouped = regrouped.group_by("entity").agg(was=_listed("old"), merged=pl.len() > 1)
    living = lost.filter(~pl.col("gone")).drop("gone")
    for table in gained, properties, regrouped:
        living = living.join(table, on="entity", how="full", coalesce=True)
    change = (
        pl.when("merged")
        .then(pl.lit(MERGED))
        .when(pl.col("was").is_not_null())
        .then(pl.lit(SPLIT))
        .when(pl.col("entity").is_in(shared["new"].implode()))
        .then(pl.lit(CHANGED))
        .otherwise(pl.lit(ADDED))
    )
    entities = pl.concat(
        [living.with_columns(change=change), lost.filter("gone").with_columns(change=pl.lit(REMOVED))],
        how="diagonal",
    )
    entities = entities.with_columns(pl.col("records_added", "records_removed").fill_null(0))
    return Changes(entities.sort(pl.col("change").cast(pl.Enum(KINDS)), "entity"), values)


def with_names(entities: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """The columns of changes.csv. `names` has `entity` and `name`."""
    return entities.join(names, on="entity", how="left", maintain_order="left").select(SCHEMA.names())


def tell(entities: pl.DataFrame) -> str:
    """Such as `3 entities added, 1 merged`."""
    return tell_counts(count_kinds(entities))


def count_kinds(entities: pl.DataFrame) -> dict[str, int]:
    return dict(entities["change"].value_counts().iter_rows())


def tell_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(_counts(counts)) or "no entity changed"


def _counts(counts: Mapping[str, int]) -> Iterator[str]:
    for place, kind in enumerate(kind for kind in KINDS if kind in counts):
        yield f"{counts[kind]:,} {kind}" if place else f"{counted(counts[kind], 'entity', 'entities')} {kind}"


def _listed(column: str) -> pl.Expr:
    return pl.col(column).unique().sort().str.join(SEPARATOR)


def said(facts: pl.LazyFrame) -> pl.LazyFrame:
    """What the fused graph says, of all the facts. Row numbers only name records."""
    facts = facts.filter(pl.col("graph_line").is_not_null(), pl.col("kind") != ValueKind.COUNTER.value)
    return facts.select("entity", "value", "language", link=pl.col("kind") == LINK, property="property_name")


def _changed_values(old: pl.DataFrame, new: pl.DataFrame, heirs: pl.DataFrame) -> pl.DataFrame:
    """Of the entities that both runs have. A link has not changed just because its target's id has."""
    renamed = heirs.filter(pl.col("old") != pl.col("new"))
    value, entity = pl.col("value"), pl.col("entity")
    old = old.filter(entity.is_in(heirs["old"].implode())).with_columns(
        entity.replace(renamed["old"], renamed["new"]),
        value=pl.when("link").then(value.replace(renamed["old"], renamed["new"])).otherwise(value),
    )
    new = new.filter(entity.is_in(heirs["new"].implode()))
    before, after = old.hash_rows(), new.hash_rows()
    removed, added = old.filter(~before.is_in(after.implode())), new.filter(~after.is_in(before.implode()))
    values = pl.concat(
        [removed.with_columns(change=pl.lit(REMOVED)), added.with_columns(change=pl.lit(ADDED))]
    )
    return values.unique().sort(
        "entity", "property", "change", "value", descending=[False, False, True, False]
    )
