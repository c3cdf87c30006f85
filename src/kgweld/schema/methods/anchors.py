"""The mappings that a method takes for granted: those given, and terms with one IRI or one name."""

import polars as pl

from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import scored
from kgweld.schema.methods.names import same_names
from kgweld.schema.methods.settling import settle
from kgweld.schema.result import BELIEVED, PAIR

_SAME_NAME = 0.95


def with_namesakes(job: Job, given: pl.DataFrame) -> pl.DataFrame:
    """The alignment, and the pairs of its unmatched terms that have the same IRI or the same name."""
    named = same_names(job).with_columns(pl.col("confidence") * _SAME_NAME)
    ours, theirs = (job.matchable(job.terms).filter(source=source) for source in (0, 1))
    identical = ours.join(theirs, on=["kind", "term"]).select(
        left="element", right="element_right", confidence=1.0, reason=pl.lit("They have one IRI.")
    )
    found = pl.concat([scored(identical, "names"), scored(named, "names")])
    return pl.concat([given, settle(job, found, BELIEVED, given)])


def anchors_of(alignment: pl.DataFrame) -> pl.DataFrame:
    """The pairs of equivalent terms, one for each right term."""
    same = alignment.filter(~pl.col("inverse"), relation="=")
    return same.sort(-pl.col("strength"), *PAIR).unique("right", keep="first")[PAIR]


def node(column: str, anchors: pl.DataFrame) -> pl.Expr:
    """One number for both terms of an anchor."""
    return pl.col(column).replace(anchors["right"], anchors["left"])
