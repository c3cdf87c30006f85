"""The figures on which records were joined: overlap, the spread of probabilities, and the close calls."""

import math
from collections.abc import Sequence
from typing import Any

import polars as pl

from kgweld.graph import Source
from kgweld.graph.model import NAMED_PAIR
from kgweld.report.subject import Subject
from kgweld.report.tallies import Tallies, tally

BINS = 10
MOST_COMBINATIONS = 14
MOST_PAIRS = 10
MOST_ROWS = 12
MOST_UNSHARED = 3
# A pair is doubtful when the other answer is at least this likely.
DOUBT = 0.1

_WEIGHED = pl.col("basis") == "evidence"
_NEARLY_JOINED = ~pl.col("joined") & (pl.col("probability") >= DOUBT)


def tally_clusters(clusters: pl.DataFrame, sources: Sequence[Source]) -> Tallies:
    """Each source's records, and the sets of sources that entities have."""
    names = pl.Enum([source.name for source in sources])
    members = clusters.select(pl.col("entity").rle_id(), pl.col("source").cast(names))
    held = members.group_by("entity", "source", maintain_order=True).len("records")
    held = held.with_columns(shared=pl.len().over("entity") > 1)
    sets = held.group_by("entity").agg(sources=pl.col("source").to_physical())
    return {
        "members": tally(
            held,
            "source",
            records=pl.sum("records"),
            shared=(pl.col("records") * pl.col("shared")).sum(),
            duplicates=pl.sum("records") - pl.len(),
        ),
        "sets": tally(sets, "sources", entities=pl.len()),
    }


def tally_pairs(pairs: pl.DataFrame, least: float) -> Tallies:
    """The pairs by probability and by what made them certain. `least` is the probability that joins."""
    probability = pl.col("probability")
    bins = tally(
        pairs.filter(_WEIGHED),
        (probability * BINS).cast(pl.Int32).clip(0, BINS - 1),
        "joined",
        count=pl.len(),
        joined_count=_barely_joined(least).sum(),
        apart_count=_NEARLY_JOINED.sum(),
        likely_count=(_NEARLY_JOINED & (probability > least)).sum(),
    )
    return {"bins": bins, "certain": tally(pairs.filter("joined", ~_WEIGHED), "basis", count=pl.len())}


def overlap(tallies: Tallies) -> dict[str, Any]:
    """How many records of each source found a partner, and which sets of sources the entities have."""
    sets = tallies["sets"].sort("entities", "sources", descending=[True, False])
    return {
        "sources": tallies["members"].sort("source").to_dicts(),
        "sets": sets.head(MOST_COMBINATIONS).to_dicts(),
        "other_entities": sets["entities"][MOST_COMBINATIONS:].sum(),
    }


def spread(tallies: Tallies) -> list[dict[str, Any]]:
    """A histogram of the pairs weighed on evidence. Heights are logarithmic, as the ends dwarf the middle."""
    bins = sorted(tallies["bins"].select("probability", "joined", "count").rows())
    top = math.log1p(max((count for *_, count in bins), default=0))
    return [
        {"bin": number, "joined": joined, "count": count, "height": math.log1p(count) / top}
        for number, joined, count in bins
    ]


def doubtful(run: Subject, tallies: Tallies) -> dict[str, Any]:
    """The close calls, counted and shown."""
    joined, apart = close_calls(run.pairs, run.min_probability)
    return {
        **{name: tallies["bins"][name].sum() for name in ("joined_count", "apart_count", "likely_count")},
        "joined": _compared(run, joined),
        "apart": _compared(run, apart),
        "certain": tallies["certain"].sort("basis").rows(),
    }


def close_calls(pairs: pl.DataFrame, least: float) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The least sure of the joined pairs, and the likeliest of those left apart."""
    return (
        pairs.filter(_WEIGHED, _barely_joined(least)).sort("probability", *NAMED_PAIR).head(MOST_PAIRS),
        pairs.filter(_WEIGHED, _NEARLY_JOINED).sort(-pl.col("probability"), *NAMED_PAIR).head(MOST_PAIRS),
    )


def records_in(pairs: pl.DataFrame) -> pl.DataFrame:
    """`source` and `id`."""
    ends = (pairs.select(source=f"{side}_source", id=f"{side}_id") for side in ("left", "right"))
    return pl.concat(ends).unique()


def _barely_joined(least: float) -> pl.Expr:
    return pl.col("joined") & pl.col("probability").is_between(least, 1 - DOUBT)


def _compared(run: Subject, pairs: pl.DataFrame) -> list[dict[str, Any]]:
    if pairs.is_empty():
        return []
    values = run.describe(records_in(pairs)).rows_by_key(["source", "id"])
    evidence = run.evidence.filter(
        pl.col("left_id").is_in(pairs["left_id"].implode()), pl.col("weight").abs() >= 0.05
    )
    weights = evidence.sort(-pl.col("weight").abs(), "evidence").rows_by_key(NAMED_PAIR, named=True)
    compared = []
    for pair in pairs.iter_rows(named=True):
        left, right = (
            dict(values.get((pair[f"{side}_source"], pair[f"{side}_id"]), [])) for side in ("left", "right")
        )
        shared = [name for name in left if name in right][:MOST_ROWS]
        own = [
            name for side in (left, right) for name in [n for n in side if n not in shared][:MOST_UNSHARED]
        ]
        compared.append(
            pair
            | {
                "left_name": next(iter(left.values()), pair["left_id"]),
                "right_name": next(iter(right.values()), pair["right_id"]),
                "rows": [(name, left.get(name), right.get(name)) for name in dict.fromkeys(shared + own)],
                "evidence": sorted(
                    weights.get(tuple(pair[key] for key in NAMED_PAIR), [])[:MOST_ROWS],
                    key=lambda row: -row["weight"],
                ),
            }
        )
    return compared
