"""The classes that entities and classes lie in, directly or through subclasses."""

import polars as pl

from kgweld.learn.dataset import Dataset, numbers
from kgweld.learn.side.statements import SUBCLASSES, TYPES
from kgweld.learn.side.words import Words, packed

_PAIR = ["id", "value"]


def entailed(data: Dataset, kind: str) -> pl.DataFrame:
    """The `id` and `value` of the types or subclasses, stated or implied, and the `steps` up to each."""
    parents = data.side[SUBCLASSES].select(value="id", parent="value")
    found = new = data.side[kind][_PAIR].unique().with_columns(steps=0)
    while new.height:
        above = new.join(parents, on="value").select("id", value="parent", steps=pl.col("steps") + 1)
        new = above.unique().join(found, on=_PAIR, how="anti")
        found = pl.concat([found, new])
    return found.sort("id", "steps", "value")


def classes(data: Dataset, most: int) -> Words:
    """Each entity's nearest classes, as if they were its words."""
    found = entailed(data, TYPES)
    found = found.select(entity=numbers(found["id"], data.entities), word="value").drop_nulls()
    return packed(found, data.entity_count, most)
