"""The figures on which records were joined: overlap, the spread of probabilities, and the close calls."""

import math
from typing import Any

import polars as pl

from kgweld.report.subject import Subject

BINS = 10
MOST_COMBINATIONS = 14
MOST_PAIRS = 10
MOST_ROWS = 12
MOST_UNSHARED = 3
# A pair is doubtful when the other answer is at least this likely.
DOUBT = 0.1

_PAIR = ("left_source", "left_id", "right_source", "right_id")


def overlap(run: Subject) -> dict[str, Any]:
    """How many records of each source found a partner, and which sets of sources the entities have."""
    names = [source.name for source in run.sources]
    members = run.clusters.select(pl.col("entity").rle_id(), pl.col("source").cast(pl.Enum(names)))
    held = members.group_by("entity", "source", maintain_order=True).len("records")
    held = held.with_columns(shared=pl.len().over("entity") > 1)
    sources = held.group_by("source").agg(
        pl.sum("records"),
        shared=(pl.col("records") * pl.col("shared")).sum(),
        duplicates=pl.sum("records") - pl.len(),
    )
    sets = (
        held.group_by("entity")
        .agg(sources=pl.col("source").to_physical())
        .group_by("sources")
        .len("entities")
    )
    sets = sets.sort("entities", "sources", descending=[True, False])
    return {
        "sources": sources.sort("source").to_dicts(),
        "sets": sets.head(MOST_COMBINATIONS).to_dicts(),
        "other_entities": sets["entities"][MOST_COMBINATIONS:].sum(),
    }


def spread(run: Subject) -> list[dict[str, Any]]:
    """A histogram of the pairs weighed on evidence. Heights are logarithmic, as the ends dwarf the middle."""
    pairs = run.pairs.filter(pl.col("basis") == "evidence")
    bins = pairs.group_by((pl.col("probability") * BINS).cast(pl.Int32).clip(0, BINS - 1), "joined").len()
    counts = {(number, joined): count for number, joined, count in bins.iter_rows()}
    top = math.log1p(max(counts.values(), default=0))
    return [
        {"bin": number, "joined": joined, "count": count, "height": math.log1p(count) / top}
        for (number, joined), count in sorted(counts.items())
    ]


def doubtful(run: Subject) -> dict[str, Any]:
    """The least sure of the joined pairs, and the likeliest of those left apart."""
    weighed = run.pairs.filter(pl.col("basis") == "evidence")
    joined = weighed.filter("joined", pl.col("probability").is_between(run.min_probability, 1 - DOUBT))
    apart = weighed.filter(~pl.col("joined"), pl.col("probability") >= DOUBT)
    certain = run.pairs.filter("joined", pl.col("basis") != "evidence").group_by("basis").len().sort("basis")
    return {
        "joined_count": joined.height,
        "apart_count": apart.height,
        "likely_count": apart.filter(pl.col("probability") > run.min_probability).height,
        "joined": _compared(run, joined.sort("probability", *_PAIR).head(MOST_PAIRS)),
        "apart": _compared(run, apart.sort(-pl.col("probability"), *_PAIR).head(MOST_PAIRS)),
        "certain": certain.rows(),
    }


def _compared(run: Subject, pairs: pl.DataFrame) -> list[dict[str, Any]]:
    if pairs.is_empty():
        return []
    ends = pl.concat(pairs.select(source=f"{side}_source", id=f"{side}_id") for side in ("left", "right"))
    values = run.describe(ends.unique()).rows_by_key(["source", "id"])
    evidence = run.evidence.filter(
        pl.col("left_id").is_in(pairs["left_id"].implode()), pl.col("weight").abs() >= 0.05
    )
    weights = evidence.sort(-pl.col("weight").abs(), "evidence").rows_by_key(_PAIR, named=True)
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
                    weights.get(tuple(pair[key] for key in _PAIR), [])[:MOST_ROWS],
                    key=lambda row: -row["weight"],
                ),
            }
        )
    return compared
