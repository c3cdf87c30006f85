"""The policies that choose a value by rule rather than by evidence."""

from collections.abc import Mapping

import polars as pl

from kgweld.conflicts.claims.tally import Tally
from kgweld.conflicts.policy import Policy
from kgweld.errors import InputError

_NAMES_SHOWN = 20


def check_policies(policies: Mapping[str, Policy], tally: Tally) -> None:
    """Refuse a policy that could do nothing, since it is likely a slip."""
    attributes = set(tally.attributes)
    for attribute, policy in policies.items():
        if attribute not in attributes and policy.rule != "evidence":
            raise InputError(
                f"There is a policy for {attribute!r}, but no such attribute.",
                remedy=_choices(tally.attributes),
            )
        for source in policy.sources:
            if source not in tally.sources:
                raise InputError(
                    f"The policy for {attribute!r} prefers {source!r}, but there is no such source.",
                    remedy=_choices(tally.sources),
                )
        if policy.rule == "newest" and not ("time" in tally.rows.columns and tally.rows["time"].count()):
            raise InputError(
                f"The policy for {attribute!r} is newest, but no claim has a date.",
                remedy="Give the claims a time column, or the sources a date.",
            )


def _choices(names: pl.Series) -> str:
    return f"Use one of {', '.join(names.head(_NAMES_SHOWN))}{', ...' if len(names) > _NAMES_SHOWN else '.'}"


def favoured_values(tally: Tally, values: pl.DataFrame, policies: Mapping[str, Policy]) -> pl.Series:
    """The values that a rule puts ahead of another value of their item."""
    favoured = [values["value"].clear()]
    for attribute, name in enumerate(tally.attributes):
        policy = policies.get(name)
        if policy is None or policy.rule in ("evidence", "union"):
            continue
        rows = tally.votes(
            tally.rows.filter(pl.col("attribute") == attribute).sort("value", "source", _newest_first(tally))
        )
        rows = tally.read(
            rows.with_columns(row=values["row"].gather(rows["value"])), text="value", number="number"
        )
        ranked = (
            rows.with_columns(merit=_merit(policy, tally))
            .group_by("item", "value")
            .agg(pl.col("merit").max())
        )
        best = pl.col("merit").eq_missing(pl.col("merit").max().over("item"))
        favoured.append(ranked.filter(best & ~best.all().over("item"))["value"])
    return pl.concat(favoured)


def _newest_first(tally: Tally) -> pl.Expr:
    return (
        -pl.col("time").rank("dense").cast(pl.Int64).fill_null(0)
        if "time" in tally.rows.columns
        else pl.col("row")
    )


def _merit(policy: Policy, tally: Tally) -> pl.Expr:
    if policy.rule == "prefer":
        ranks = {
            tally.sources.index_of(name): -rank for rank, name in reversed(list(enumerate(policy.sources)))
        }
        return pl.col("source").replace_strict(ranks, default=None)
    if policy.rule == "newest":
        return pl.col("time")
    if policy.rule == "longest":
        return pl.col("text").str.strip_chars().str.len_chars()
    # With an even number of claims, both middle ones are medians, and the evidence picks.
    number = pl.col("number")
    return number.is_between(
        number.quantile(0.5, "lower").over("item"), number.quantile(0.5, "higher").over("item")
    )
