"""From scored candidates to an alignment."""

import polars as pl

from kgweld.schema.result import BELIEVED, untaken


def strongest_first(mappings: pl.DataFrame) -> pl.DataFrame:
    return mappings.sort(-pl.col("strength"), "left", "right", "relation", "inverse", "reason")


def select(mappings: pl.DataFrame, threshold: float = BELIEVED) -> pl.DataFrame:
    """The proposals between two sources that reach this confidence, with one equivalent for each term.

    The strongest goes first. A pair keeps one relation, and a term any number of those other than "=".
    """
    believed = strongest_first(mappings.filter(pl.col("confidence") >= threshold))
    rest = believed.filter(relation="=").with_row_index("rank")
    chosen = [rest.clear()]
    while not rest.is_empty():
        best = rest.filter(pl.col("left").is_first_distinct(), pl.col("right").is_first_distinct())
        chosen.append(best)
        rest = rest.filter(untaken(best))
    same = pl.concat(chosen).sort("rank").drop("rank")
    both = pl.concat([same, believed.filter(pl.col("relation") != "=")])
    return both.unique(["left", "right"], keep="first", maintain_order=True)
