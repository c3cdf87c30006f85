"""From a method's proposals to the mappings that it adds to an alignment."""

import polars as pl

from kgweld.schema.methods.job import Job
from kgweld.schema.ontology.selection import select
from kgweld.schema.result import PAIR, untaken

_SAME = pl.col("relation") == "="


def settle(job: Job, found: pl.DataFrame, threshold: float, given: pl.DataFrame) -> pl.DataFrame:
    """The strongest equivalent of each term that `given` leaves free, and the other relations."""
    taken = given.filter(_SAME)
    free = untaken(taken)
    believed = found.filter(pl.col("confidence") >= threshold, free | ~_SAME, job.compatible)
    believed = believed.join(given, on=PAIR, how="anti")
    return _without_guesses(select(believed, threshold), believed)


def _without_guesses(chosen: pl.DataFrame, believed: pl.DataFrame) -> pl.DataFrame:
    """Leave out an equivalence that only the order of the terms set before another."""
    same = chosen.filter(_SAME)
    rivals = believed.filter(_SAME).join(same, on=PAIR, how="anti")
    for side in PAIR:
        stronger = same.select(side, best="strength")
        rivals = rivals.join(stronger, on=side, how="left")
        rivals = rivals.filter((pl.col("best") <= pl.col("strength")).fill_null(True)).drop("best")
    for side in PAIR:
        chosen = chosen.join(rivals, on=[side, "relation", "strength"], how="anti")
    return chosen
