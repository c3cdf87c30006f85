"""The default matcher, and its repair of alignments, as steps of a composition."""

from dataclasses import replace

import polars as pl

from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import PAIR, Measure, listed
from kgweld.schema.ontology.repair import diagnose


def weld(job: Job, given: pl.DataFrame) -> Measure:
    return listed(job.default())


def repair(job: Job, given: pl.DataFrame) -> Measure:
    """Model-based: of the mappings that together make a class unsatisfiable, drop the least confident."""
    faulty = diagnose(given, job.ontologies).drop_nulls("unsatisfiable")
    reason = pl.format('It would make "{}" unsatisfiable.', job.of("unsatisfiable"))
    return replace(listed(given.clear()), rejected=faulty.select(*PAIR, reason=reason))
