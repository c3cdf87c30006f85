"""The default matcher, and its repair of alignments, as steps of a composition."""

from dataclasses import replace

import polars as pl

from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import Measure, listed
from kgweld.schema.ontology.repair import diagnose
from kgweld.schema.result import PAIR

_TIE = 1e-4


def weld(job: Job, given: pl.DataFrame) -> Measure:
    return listed(job.default())


def repair(job: Job, given: pl.DataFrame) -> Measure:
    """Model-based: of the mappings that together make a class unsatisfiable, drop the least confident.

    Ours: of equally confident mappings, the one with the fewest matched neighbours goes.
    """
    same = given.filter(relation="=")[PAIR]
    linked = same.join(job.links, left_on="left", right_on="element").join(
        same, left_on="other", right_on="left"
    )
    linked = linked.join(
        job.links, left_on=["right", "role", "right_right"], right_on=["element", "role", "other"]
    )
    ranked = given.join(linked.group_by(PAIR).len(), on=PAIR, how="left").with_columns(
        pl.col("strength") + _TIE * (1 - 1 / (pl.col("len").fill_null(0) + 1))
    )
    faulty = diagnose(ranked.drop("len"), job.ontologies).drop_nulls("unsatisfiable")
    reason = pl.format('It would make "{}" unsatisfiable.', job.of("unsatisfiable"))
    return replace(listed(given.clear()), rejected=faulty.select(*PAIR, reason=reason))
