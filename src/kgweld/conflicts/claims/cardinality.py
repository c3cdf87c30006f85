"""Whether an attribute takes one value or many."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from kgweld.conflicts.claims.tally import Tally, shared, starts
from kgweld.conflicts.policy import Policy
from kgweld.graph.model import LINK, row_number
from kgweld.values import ValueKind

AMOUNTS = [ValueKind.NUMBER.value, ValueKind.DURATION.value]
ANGLES = [ValueKind.LATITUDE.value, ValueKind.LONGITUDE.value]
_PLACES = [*ANGLES, ValueKind.POINT.value]
# A second number or date is mostly a rival; a second link is mostly one more fact.
MEASURED = [*AMOUNTS, *_PLACES, ValueKind.DATE.value, ValueKind.TIME.value, ValueKind.BOOLEAN.value]
# The share of its entities for which a source must give several values to count as listing them.
_LISTING_SHARE = {LINK: 0.03, **dict.fromkeys(MEASURED, 0.5)}
_LISTING_SHARE_OF_TEXT = 0.1


class Habits(NamedTuple):
    """Counts, which add up over any parts that keep the items whole."""

    sources: pl.DataFrame
    kinds: pl.DataFrame


def count_habits(tally: Tally) -> Habits:
    kinds = tally.read(tally.rows.select("attribute", "row"), kind="kind").group_by("attribute", "kind").len()
    return Habits(_habits(tally), kinds.with_columns(pl.col("kind").cast(pl.String)))


def describe_attributes(names: pl.Series, habits: Habits, policies: Mapping[str, Policy]) -> pl.DataFrame:
    """A row for each attribute: `attribute`, `kind`, `many_valued`, `basis` and `rule`."""
    chosen = [policies.get(name, _NO_POLICY) for name in names]
    attributes = pl.DataFrame(
        {"given": [policy.takes_many for policy in chosen], "rule": [policy.rule for policy in chosen]},
        schema={"given": pl.Boolean, "rule": pl.String},
    ).with_columns(attribute=row_number())
    kinds = habits.kinds.sort("len", "kind").unique("attribute", keep="last")
    learned = habits.sources.join(kinds, on="attribute").group_by("attribute", "kind").agg(learned=_is_many())
    return attributes.join(learned, on="attribute", how="left", maintain_order="left").select(
        "attribute",
        "kind",
        "rule",
        many_valued=pl.coalesce("given", "learned", False),
        basis=pl.when(pl.col("given").is_null()).then(pl.lit("learned")).otherwise(pl.lit("given")),
    )


_NO_POLICY = Policy()


def _habits(tally: Tally) -> pl.DataFrame:
    """By source and attribute: its `items`, those with `several` values, those `listed` by one record."""
    votes = tally.votes()
    counts = votes.group_by("attribute", "source").len("votes")
    votes = votes.filter(shared("item"))
    votes = votes.with_columns(voice=pl.col("item").cast(pl.Int64) * len(tally.sources) + pl.col("source"))
    if "time" in votes.columns:
        # Values given at different times are a history, and no list.
        votes = votes.with_columns(voice=pl.struct("voice", "time").rank("dense"))
    votes = votes.sort("voice").filter(shared("voice"))
    together = pl.lit(False)
    if "record" in votes.columns:
        votes = votes.sort("voice", "record")
        together = pl.col("record").eq(pl.col("record").shift(-1)).fill_null(False)
    several = (
        votes.with_columns(first=starts("voice"), together=together)
        .group_by("attribute", "source")
        .agg(
            several=pl.col("first").sum(),
            extra=(~pl.col("first")).sum(),
            listed=(pl.col("first") & pl.col("together")).sum(),
        )
    )
    habits = counts.join(several, on=["attribute", "source"], how="left").fill_null(0)
    return habits.with_columns(items=pl.col("votes") - pl.col("extra"))


def _is_many() -> pl.Expr:
    """Many, if listing is the habit of most sources, or of one whose records list values side by side."""
    items, several, listed = pl.col("items"), pl.col("several"), pl.col("listed")
    kind = pl.col("kind").first()
    least = kind.replace_strict(_LISTING_SHARE, default=_LISTING_SHARE_OF_TEXT)
    listing = several >= least * items
    weight, sources = (items * listing).sum() / items.sum(), listing.sum()
    # Half is enough, unless that is one source which gives a second value only now and then.
    most = (weight > 0.5) | (
        (weight == 0.5) & ~kind.is_in(MEASURED) & ((sources > 1) | (several.sum() * 4 >= items.sum()))
    )
    habit = most & (several.sum() > 1)
    lists = ((listed >= least * items) & ((listed > 1) | (kind == LINK))).any() & ~kind.is_in(MEASURED)
    return habit | lists
