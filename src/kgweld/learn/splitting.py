"""Holding facts out of a graph that comes without splits."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kgweld.learn.dataset import NO_FACTS, TRIPLE

# Each held-out split gets this share of the facts, up to a number that measures well enough.
HELD_SHARE, MOST_HELD = 0.05, 5_000
# A smaller graph needs every fact, and a split of it would measure nothing.
FEWEST_FACTS = 200

_PAIR = ["low", "high"]


@dataclass(frozen=True)
class Splits:
    """Frames of `head`, `relation` and `tail`. If `given`, the user made them."""

    train: pl.DataFrame
    valid: pl.DataFrame
    test: pl.DataFrame
    given: bool


NO_SPLITS = Splits(NO_FACTS, NO_FACTS, NO_FACTS, given=False)


def split(facts: pl.DataFrame, earlier: Splits = NO_SPLITS) -> Splits:
    """The same graph always gets the same splits, so that models trained on it can be compared.

    A fact keeps the split that it had for an `earlier` model, and only new facts are drawn from.
    """
    rest, test = hold_out(facts, pl.concat([earlier.train, earlier.valid]), earlier.test)
    return Splits(*hold_out(rest, earlier.train, earlier.valid), test, given=False)


def hold_out(
    facts: pl.DataFrame, staying: pl.DataFrame = NO_FACTS, going: pl.DataFrame = NO_FACTS
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The facts that stay, and a random few that go.

    All facts between two entities stay or go together, so no inverse or duplicate gives a held-out fact
    away. Every entity and relation keeps a fact. The pairs of `staying` stay, and those of `going` go.
    """
    facts = _with_pairs(facts.select(TRIPLE).unique()).sort(*_PAIR, *TRIPLE)
    if facts.height < FEWEST_FACTS:
        return facts[TRIPLE], NO_FACTS
    pairs = facts.select(_PAIR).unique(maintain_order=True)
    pairs = pairs.join(_with_pairs(staying), on=_PAIR, how="anti", maintain_order="left")
    free = pairs.join(_with_pairs(going), on=_PAIR, how="anti", maintain_order="left")
    count = round(min(HELD_SHARE, MOST_HELD / facts.height) * free.height)
    drawn = free[np.random.default_rng(0).choice(free.height, count, replace=False)]
    drawn = pl.concat([drawn, pairs.join(free, on=_PAIR, how="anti")])
    rest = facts.join(drawn, on=_PAIR, how="anti")
    entities, relations = pl.concat([rest["head"], rest["tail"]]).implode(), rest["relation"].implode()
    is_spare = pl.col("low").is_in(entities) & pl.col("high").is_in(entities)
    is_spare &= pl.col("relation").is_in(relations)
    held = facts.join(drawn, on=_PAIR, how="semi", maintain_order="left").filter(is_spare.all().over(_PAIR))
    return facts.join(held, on=_PAIR, how="anti", maintain_order="left")[TRIPLE], held[TRIPLE]


def _with_pairs(facts: pl.DataFrame) -> pl.DataFrame:
    return facts.with_columns(low=pl.min_horizontal("head", "tail"), high=pl.max_horizontal("head", "tail"))
