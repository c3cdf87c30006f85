"""What a method is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import polars as pl

from kgweld.engines import Engine

# A source is taken to be this accurate until its claims can be compared, which counts as so many claims.
PRIOR_ACCURACY = 0.8
PRIOR_CLAIMS = 5.0


@dataclass(frozen=True)
class Ballot:
    """The items that take one value and have more than one vote, as integers and floats.

    votes: `item`, `attribute`, `value`, `source`; `share` (1/k for a source that gives the item k values);
        and `checked`: the share, if another source or the user speaks of the item too, else 0.
    values: `value`, `item`, `attribute`; `label`, which is equal for equal keys of an attribute; and `known`:
        1 if the user says it is true, 0 if they say another is, else null. `prior` is the log-odds
        against an implausible number. `digits` are those of a finely measured coordinate, else null.
    relations: `value` is a vaguer form of `other`. `omits` is 1 if it leaves out items of a list, else 0.
    near: `value` and `other` of one `attribute` disagree, but have this `closeness`. Each pair both ways.
    sources: `source` and its number of `claims`, on any item.
    """

    votes: pl.DataFrame
    values: pl.DataFrame
    relations: pl.DataFrame
    near: pl.DataFrame
    sources: pl.DataFrame


@dataclass(frozen=True)
class Estimate:
    """A method's answer.

    values: `value`, `probability` (an item's sum to 1 at most), and any columns of the method's own.
    copying: `source` < `other`, `attribute`, `dependence`.
    decisive: the best value must be this many times likelier than any that contradicts it.
    calibrated: `value` and the `probability` to report, where that is not the one that decides.
    learned: the tables with which the method can judge other claims of these sources.
    remarks: `value` and a `remark`, which is added to its reason.
    """

    values: pl.DataFrame
    copying: pl.DataFrame | None = None
    decisive: float = 2.0
    calibrated: pl.DataFrame | None = None
    learned: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    remarks: pl.DataFrame | None = None


Method = Callable[[Ballot, Engine], Estimate]
# From trusted facts and candidates, each with `head`, `relation` and `tail`, to `evidence` and `reason`.
Prior = Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame]
