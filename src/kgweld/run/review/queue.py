"""The review queue: made with a run, and read without what has been answered since."""

import os
from collections.abc import Callable
from pathlib import Path

import polars as pl

from kgweld.graph.model import NAMED_PAIR
from kgweld.run.decisions import DecisionLog, Name
from kgweld.run.decisions.consistency import Groups
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.folder.layout import REVIEW
from kgweld.run.review.ranking import rank_questions

MOST_PROPERTIES, LONGEST_VALUE = 40, 1000
_SIDES = ("left", "right")


def build_queue(
    pairs: pl.DataFrame,
    evidence: pl.DataFrame,
    clusters: pl.DataFrame,
    describe: Callable[[pl.DataFrame], pl.DataFrame],
) -> pl.DataFrame:
    """The questions in order, each with its `evidence` and the `values` of both records."""
    questions, evidence = rank_questions(pairs, evidence, clusters)
    reasons = (
        evidence.sort(-pl.col("weight").abs(), "evidence")
        .group_by("rank")
        .agg(evidence=pl.struct("evidence", "weight"))
    )
    ends = [questions.select("rank", source=f"{side}_source", id=f"{side}_id") for side in _SIDES]
    described = describe(pl.concat(ends).drop("rank").unique()).with_row_index("place")
    described = described.with_columns(
        pl.col("place").min().over("property"), pl.col("value").str.head(LONGEST_VALUE)
    )
    left, right = (
        end.join(described, on=["source", "id"]).select("rank", "place", "property", **{side: "value"})
        for side, end in zip(_SIDES, ends, strict=True)
    )
    values = (
        left.join(right, on=["rank", "place", "property"], how="full", coalesce=True)
        .sort("place")
        .group_by("rank")
        .agg(values=pl.struct("property", *_SIDES).head(MOST_PROPERTIES))
    )
    queue = questions.join(reasons, on="rank", how="left").join(values, on="rank", how="left")
    return queue.with_columns(pl.col("evidence", "values").fill_null([])).sort("rank")


def read_queue(folder: str | os.PathLike[str], limit: int | None = 50) -> pl.DataFrame:
    """The open questions: those that no decision answers, by itself or with others."""
    queue = RunFolder(Path(folder)).read(REVIEW, lambda table: table)
    groups = Groups(DecisionLog(folder).standing())
    settled = [groups.settle(Name(*row[:2]), Name(*row[2:])) for row in queue[NAMED_PAIR].iter_rows()]
    return queue.filter(~pl.Series(settled, dtype=pl.Boolean)).slice(0, limit)
