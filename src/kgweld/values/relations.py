"""How two values with different keys are related.

Each comparator takes `values` (`value`, `item`, `attribute`, `text`, `key`, `number`) and `pairs` of their
row numbers (`left`, `right`). It gives `value`, `other`, `closeness` (0 to 1) and a `relation`, or null.
The value is the `same` as the other but less fully spelled, a `rounding` of it, a `part` of its list, or
`short` for it; or they are `close` enough to be one reading, or it is a less usual `alias` of it; or they
disagree, but are `near`.
"""

import polars as pl

RELATION = pl.Enum(["same", "rounding", "part", "short", "close", "alias", "near"])
SAME, ROUNDING, PART, SHORT, CLOSE, ALIAS, NEAR = (pl.lit(name, RELATION) for name in RELATION.categories)
LEAST_CLOSENESS = 0.3


def side_by_side(values: pl.DataFrame, pairs: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """The left value's columns, and the right one's with `_` after their names."""
    values = values.select("value", *columns)
    right = values[pairs["right"]].rename(lambda name: "other" if name == "value" else name + "_")
    return values[pairs["left"]].hstack(right)


def subset(small: str, large: str) -> pl.Expr:
    """Whether one list column holds nothing that the other lacks."""
    return pl.col(small).list.set_difference(pl.col(large)).list.len() == 0
