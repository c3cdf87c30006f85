"""The paths by which a walking model came to its answers, with names and sources."""

from functools import cached_property

import numpy as np
import polars as pl

from kgweld.learn.dataset import TRIPLE, Dataset, Triples
from kgweld.learn.suggestions.names import IDS, Wording
from kgweld.learn.walking.routes import Routes, Walker, stated_by

USUAL_PATHS = 5

_STEP = pl.Struct(
    {**dict.fromkeys(TRIPLE, pl.String), "sources": pl.List(pl.String), **dict.fromkeys(IDS, pl.String)}
)
PATHS = pl.List(pl.Struct({"share": pl.Float64, "steps": pl.List(_STEP)}))


class Paths:
    """`data` is what the `walker` was trained on. Each fact gets at most so many paths."""

    def __init__(self, walker: Walker, data: Dataset, wording: Wording, most: int) -> None:
        self._walker, self._data, self._wording, self._most = walker, data, wording, most

    def of(self, examples: Triples) -> pl.DataFrame:
        """For each directed triple its `paths`, and the best in words as `why`: null if none is for it.

        A path reads from the head of its fact to the tail, whichever way it was walked.
        """
        if not len(examples):
            return pl.DataFrame(schema={"why": pl.String, "paths": PATHS})
        routes = self._walker.routes(examples, self._most)
        steps = self._steps(routes, examples[routes.owners, 1] >= self._data.relation_count)
        paths = steps.group_by("path", maintain_order=True).agg(steps=pl.struct(*_STEP.to_schema()))
        paths = paths.with_columns(
            row=routes.owners, share=routes.shares.astype(float).round(4), total=routes.totals
        )
        facts = paths.group_by("row").agg(
            pl.first("steps", "share", "total"), paths=pl.struct("share", "steps")
        )
        rows = pl.DataFrame({"row": np.arange(len(examples))})
        return rows.join(facts, on="row", how="left", maintain_order="left").select(
            why=pl.when(pl.col("share") > 0).then(_sentence()),
            paths=pl.col("paths").cast(PATHS).fill_null([]),
        )

    def _steps(self, routes: Routes, is_turned: np.ndarray) -> pl.DataFrame:
        """A row for each step, as its fact is stated."""
        walked = np.where(is_turned[:, None], routes.steps[:, ::-1], routes.steps)
        paths, rows = np.nonzero(walked >= 0)[0], walked[walked >= 0] % len(self._data.train)
        facts = self._data.train[rows]
        steps = self._wording.columns(facts).hstack(
            self._data.named(facts).rename(dict(zip(TRIPLE, IDS, strict=True)))
        )
        steps = steps.with_columns(path=paths, row=rows)
        steps = steps.join(self._sources, on="row", how="left", maintain_order="left")
        return steps.with_columns(pl.col("sources").fill_null([]))

    @cached_property
    def _sources(self) -> pl.DataFrame:
        """A lone source would only be repeated at every step."""
        stated = stated_by(self._data).filter(pl.col("source").n_unique() > 1)
        return stated.group_by("row").agg(sources="source")


def in_words(paths: pl.Expr) -> pl.Expr:
    """A list with a line for each path."""
    share, steps = (pl.element().struct[name] for name in ("share", "steps"))
    side = pl.when(share < 0).then(pl.lit(" against")).otherwise(pl.lit(""))
    percent = (100 * share.abs()).round().cast(pl.Int64)
    return paths.list.eval(pl.format("{}%{}: {}", percent, side, _worded(steps))).fill_null([])


def _worded(steps: pl.Expr) -> pl.Expr:
    head, relation, tail, sources = (pl.element().struct[name] for name in (*TRIPLE, "sources"))
    fact = pl.format("{}({}, {})", relation, head, tail)
    stated = pl.when(sources.list.len() > 0).then(pl.format("{} [{}]", fact, sources.list.join(", ")))
    return steps.list.eval(stated.otherwise(fact)).list.join(" and ")


def _sentence() -> pl.Expr:
    percent = (100 * pl.col("share")).round().cast(pl.Int64).clip(1, 99)
    weight = pl.format(
        "The best of {} paths that the model walked, with {}% of the evidence.", "total", percent
    )
    alone = pl.lit("The only path that the model found.")
    return pl.format(
        "Because {}. {}", _worded(pl.col("steps")), pl.when(pl.col("total") > 1).then(weight).otherwise(alone)
    )
