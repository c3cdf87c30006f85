"""Run a method on the ballots of all parts.

The default method learns from the same sample as it would of the whole, and each part applies that.
The others go over all votes in every round, so their queries run on the engine.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

import narwhals as nw
import polars as pl

from kgweld.conflicts.ballots.ballot import Ballot, Estimate, Method
from kgweld.conflicts.ballots.census import Census, pooled
from kgweld.conflicts.ballots.sampling import greatest_need, sample
from kgweld.conflicts.methods import weld
from kgweld.conflicts.resolution import no_estimate
from kgweld.engines import PART, Engine, LocalEngine, PartEngine, Table
from kgweld.engines.shelves import SHELF, shelved, unshelved

# Among all parts, a value's id has its part above this many bits.
_OWN_BITS = 32
_NUMBERED = ("votes", "values", "relations", "near")


@dataclass(frozen=True)
class Ballots:
    """`shelf` has each part's ballot, and its `items`: the number of each among all. `empty` has no rows."""

    shelf: Table
    census: Census
    empty: Ballot


@dataclass(frozen=True)
class Weighed:
    """`estimate` gives a part's estimate from its ballot and its rows of `table`."""

    table: Table
    estimate: Callable[[Ballot, pl.DataFrame], Estimate]


def ballots_of(engine: PartEngine, shelf: Table, counts: Table) -> Ballots:
    """`counts` is a shelf of each part's census, and its ballot without rows."""
    found = unshelved(engine.collect(counts))
    census = pooled(Census(found["voices"], found["attributes"], found["sources"]))
    return Ballots(shelf, census, ballot_of(found))


def ballot_of(frames: dict[str, pl.DataFrame]) -> Ballot:
    return Ballot(*(frames[name] for name in (*_NUMBERED, "sources")))


def weigh(engine: PartEngine, ballots: Ballots, method: Method) -> Weighed:
    nothing = engine.load(pl.DataFrame(schema={PART: pl.Int32, "value": pl.Int32}))
    if not ballots.census.votes:
        return Weighed(nothing, lambda *_: no_estimate())
    if method is not weld.estimate:
        return _on_engine(engine, ballots, method)
    learned = weld.estimate(_sample(engine, ballots), LocalEngine(), ballots.census).learned

    def estimate(ballot: Ballot, _: pl.DataFrame) -> Estimate:
        if ballot.votes.is_empty():
            return replace(no_estimate(), copying=learned["copying"])
        return weld.reapply(learned, ballot, LocalEngine())

    return Weighed(nothing, estimate)


def _sample(engine: PartEngine, ballots: Ballots) -> Ballot:
    census, need = ballots.census, greatest_need(ballots.census)

    def offer(part: int, shelf: pl.DataFrame) -> list[pl.DataFrame]:
        return [shelved(part, **vars(sample(_among_all(part, shelf), census, need)))]

    (offered,) = engine.each_part(offer, [ballots.shelf], [SHELF])
    return replace(ballot_of(unshelved(engine.collect(offered))), sources=census.sources)


def _among_all(part: int, shelf: pl.DataFrame) -> Ballot:
    frames = unshelved(shelf)
    return _renumbered(ballot_of(frames), part, frames["items"].to_series())


def _renumbered(ballot: Ballot, part: int, items: pl.Series) -> Ballot:
    value = pl.col("^(value|other)$").cast(pl.Int64) + (part << _OWN_BITS)
    frames = {name: getattr(ballot, name).with_columns(value) for name in _NUMBERED}
    for name in ("votes", "values"):
        frames[name] = frames[name].with_columns(items.gather(frames[name]["item"]))
    return replace(ballot, **frames)


def _on_engine(engine: PartEngine, ballots: Ballots, method: Method) -> Weighed:
    def frames(ballot: Ballot) -> list[pl.DataFrame]:
        return [getattr(ballot, name) for name in _NUMBERED]

    types = [each.schema for each in frames(_renumbered(ballots.empty, 0, pl.Series("item", [], pl.Int32)))]
    tables: list[Any] = engine.each_part(lambda *own: frames(_among_all(*own)), [ballots.shelf], types)
    held = ballot_of(dict(zip(_NUMBERED, tables, strict=True), sources=ballots.census.sources))
    found = method(held, _Holding(engine))
    value, span, decisive = nw.col("value"), 1 << _OWN_BITS, found.decisive
    own = {PART: (value // span).cast(nw.Int32), "value": (value % span).cast(nw.Int32)}
    return Weighed(
        cast(Table, found.values).with_columns(**own), lambda _, rows: Estimate(rows, decisive=decisive)
    )


@dataclass(frozen=True)
class _Holding(Engine):
    """A method loads its ballot and collects its answer. Here both are tables that stay where they are."""

    engine: PartEngine

    def load(self, frame: Any) -> Table:
        return cast(Table, frame)

    def materialise(self, table: Table) -> Table:
        return self.engine.materialise(table)

    def collect(self, table: Table) -> Any:
        return self.engine.materialise(table)
