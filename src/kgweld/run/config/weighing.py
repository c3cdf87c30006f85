"""The table `[conflicts]` of the config, and the prior that one of its methods needs."""

from dataclasses import dataclass

import polars as pl

from kgweld.conflicts.resolution import find_method


@dataclass(frozen=True)
class Weighing:
    """method: as for `resolve`."""

    method: str = "weld"

    def __post_init__(self) -> None:
        if not self.is_default:
            find_method(self.method)

    @property
    def is_default(self) -> bool:
        return self.method == Weighing.method


def graph_prior(
    trusted: pl.DataFrame, candidates: pl.DataFrame, names: pl.Series | None = None
) -> pl.DataFrame:
    """If the entities are numbers, `names` has the name of each."""
    # Imported here because it loads Numba and SciPy, which no other method needs.
    from kgweld.learn.prior import GraphPrior

    if names is None:
        return GraphPrior(trusted).judge(candidates)
    named = names.to_frame("name").with_columns(id=pl.int_range(pl.len()).cast(pl.String))
    return GraphPrior(trusted, named).judge(candidates)
