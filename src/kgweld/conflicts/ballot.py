"""What a method is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from kgweld.engines import Engine

# A source is taken to be this accurate until its claims can be compared, which counts as so many claims.
PRIOR_ACCURACY = 0.8
PRIOR_CLAIMS = 5.0


@dataclass(frozen=True)
class Ballot:
    """The items that take one value and have more than one vote, as integers and floats.

    votes: `item`, `attribute`, `value`, `source` and `share`: a source that gives an item k values has 1/k for each.
    values: `value`, `item`, `attribute`; `label`, which is equal for equal keys across an attribute's items;
        `number` (or null); and `known`: 1 if the user says it is true, 0 if they say another is, else null.
    relations: `value` is a rounding or a part of `other`; `part` says which.
    """

    votes: pl.DataFrame
    values: pl.DataFrame
    relations: pl.DataFrame


@dataclass(frozen=True)
class Estimate:
    """A method's answer.

    values: `value`, `probability` (an item's sum to 1 at most), and any columns of the method's own.
    copying: `source` < `other`, `attribute`, `dependence`.
    """

    values: pl.DataFrame
    copying: pl.DataFrame | None = None


Method = Callable[[Ballot, Engine], Estimate]
