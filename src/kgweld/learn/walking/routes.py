"""The paths behind a model's answers, and the sources of their steps. Nothing here needs torch."""

from typing import NamedTuple, Protocol, runtime_checkable

import polars as pl

from kgweld.learn.dataset import Dataset, Ids, Scores, Triples
from kgweld.learn.side.statements import SOURCES
from kgweld.learn.side.views import placed


class Routes(NamedTuple):
    """Distinct paths from anchor to answer, each for the example at its place in `owners`.

    steps: rows of `Dataset.examples` in the order of the walk, and then -1.
    shares: of all the evidence on that answer, below 0 where the path speaks against it.
    totals: how many paths the answer has, with those that are left out.
    """

    owners: Ids
    steps: Ids
    shares: Scores
    totals: Ids


@runtime_checkable
class Walker(Protocol):
    def routes(self, examples: Triples, most: int) -> Routes:
        """The weightiest paths of each directed triple, at most so many, the best first."""


def stated_by(data: Dataset) -> pl.DataFrame:
    """A `row` of `data.train` and the name of a `source` that states it, for all that are known."""
    return placed(data, SOURCES).select("row", source="detail").unique().sort("row", "source")
