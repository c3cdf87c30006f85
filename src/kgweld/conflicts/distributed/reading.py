"""Each part's claims typed alike, and what all of them show of their attributes."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from kgweld.conflicts.claims.cardinality import Habits, count_habits, describe_attributes
from kgweld.conflicts.claims.tally import KNOWN, Tally, starts, tally
from kgweld.conflicts.claims.typed import type_claims, with_times
from kgweld.conflicts.distributed.cutting import Cut
from kgweld.conflicts.policy import Policy
from kgweld.conflicts.rules import check_policies
from kgweld.conflicts.sources.reliability import VOICE
from kgweld.engines import PartEngine, Table
from kgweld.engines.shelves import SHELF, shelved, unshelved
from kgweld.graph.model import row_number
from kgweld.values import ValueOptions

# So many times go to every part, so that all tell days from months alike.
_SHARED_TIMES = 5000
_ITEM = ["entity", "attribute", "language"]
_ITEMS = {**dict.fromkeys(_ITEM, pl.String), "origin": pl.Int32, "own": pl.Int32}


@dataclass(frozen=True)
class Typed:
    """`shelf` has each part's `claims`, and `names` is a tally without rows.

    items: for each part, the `origin`, each of its `own` items, with its number among all as `item`.
    doubts: the `ambiguity` in the values of a `source` and `attribute`.
    attributes: as `describe_attributes` gives them.
    """

    shelf: Table
    items: Table
    names: Tally
    doubts: pl.DataFrame
    attributes: pl.DataFrame
    claims: int


def type_in_parts(
    engine: PartEngine,
    cut: Cut,
    policies: Mapping[str, Policy],
    dates: Mapping[str, str | datetime.date],
    values: Mapping[str, ValueOptions],
    file: str | None,
) -> Typed:
    sources, attributes = (cut.voices[name].unique().sort() for name in VOICE)
    typed, columns = type_claims(with_times(cut.sample, dates, file), values)
    taught = tally(typed, sources, attributes)
    check_policies(policies, taught)
    times = cut.sample.unique(
        [name for name in ("source", "time") if name in cut.sample], maintain_order=True
    )
    times = times.gather_every(1 + times.height // _SHARED_TIMES)

    def read(part: int, claims: pl.DataFrame) -> list[pl.DataFrame]:
        dated = with_times(pl.concat([claims.sort("file", "line"), times]), dates, file).head(claims.height)
        typed, own = type_claims(dated.drop("file", "line"), values, columns)
        counted = tally(typed, sources, attributes)
        firsts = typed[counted.rows.filter(starts("item"))["row"]]
        language = pl.col("language").str.to_lowercase() if "language" in typed else pl.lit(None, pl.String)
        items = firsts.with_columns(language=language.fill_null(""), origin=part, own=row_number())
        sizes = typed.select(claims=(pl.col("source") != KNOWN).sum().cast(pl.Int64))
        doubts = own.drop_nulls("ambiguity").select("source", "attribute", "ambiguity")
        counts = shelved(part, **count_habits(counted)._asdict(), sizes=sizes, doubts=doubts)
        return [shelved(part, claims=typed), items, counts]

    shelf, items, counts = engine.each_part(read, [cut.table], [SHELF, _ITEMS, SHELF])
    found = unshelved(engine.collect(counts))
    habits = Habits(
        found["sources"].group_by(VOICE).sum(), found["kinds"].group_by("attribute", "kind").sum()
    )
    return Typed(
        shelf,
        engine.assign_ids(items, _ITEM, "item").select("origin", "own", "item"),
        Tally(typed.clear(), sources, attributes, taught.rows.clear()),
        found["doubts"].sort("attribute", "source"),
        describe_attributes(attributes, habits, policies),
        int(found["sizes"]["claims"].sum()),
    )
