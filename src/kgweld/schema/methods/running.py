"""Running a plan: a method is a function from an alignment to an alignment, and so is a composition."""

import logging
from importlib import import_module

import polars as pl

from kgweld.progress import step
from kgweld.schema.methods.anchors import with_namesakes
from kgweld.schema.methods.catalogue import CATALOGUE
from kgweld.schema.methods.combining import by_vote, by_weights
from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import Measure, listed
from kgweld.schema.methods.needs import check_needs
from kgweld.schema.methods.plans import Matcher, Plan, Sequential, title
from kgweld.schema.methods.settling import settle
from kgweld.schema.result import PAIR
from kgweld.schema.units import converted_by_name

# The relation of a pair that no later step may map: the user denied it, or a step dropped it.
DENIED = "!="
_MOST_WARNINGS = 20

_log = logging.getLogger("kgweld")


def run_plan(plan: Plan, job: Job, given: pl.DataFrame) -> pl.DataFrame:
    """The proposals that the plan accepts, with those of the input alignment that it keeps."""
    check_needs(plan, job, given)
    result = _run(plan, job, given)
    _report_dropped(job, result.filter(relation=DENIED).join(given.filter(relation=DENIED), PAIR, "anti"))
    # One IRI in two sources needs no mapping.
    needed = (pl.col("relation") != DENIED) & (job.of("left", "term") != job.of("right", "term"))
    by_names = (pl.col("basis") == "names") & (pl.col("scale") == 1)
    converted = converted_by_name(result.filter(needed, by_names), job.terms)
    return pl.concat([converted, result.filter(needed, ~by_names)]).sort(PAIR)


def _run(plan: Plan, job: Job, given: pl.DataFrame) -> pl.DataFrame:
    if isinstance(plan, Sequential):
        for part in plan.parts:
            given = _run(part, job, given)
        return given
    if isinstance(plan, Matcher) and CATALOGUE[plan.name].anchored:
        given = with_namesakes(job, given)
    measure = _measure(plan, job, given)
    why = measure.rejected.sort("reason").unique(PAIR, keep="first").select(*PAIR, why="reason")
    given = given.join(why, on=PAIR, how="left").with_columns(
        relation=pl.when(pl.col("why").is_null()).then("relation").otherwise(pl.lit(DENIED)),
        reason=pl.coalesce("why", "reason"),
    )
    found = settle(job, measure.score(measure.candidates), plan.threshold, given)
    return pl.concat([given.drop("why"), found])


def _measure(plan: Plan, job: Job, given: pl.DataFrame) -> Measure:
    if isinstance(plan, Sequential):
        return _verdicts(plan, job, given)
    if isinstance(plan, Matcher):
        entry = CATALOGUE[plan.name]
        module, function = entry.home.split(".")
        method = getattr(import_module(f"{__package__}.{module}"), function)
        with step(f"Matching by {plan.name}"):
            measure: Measure = method(job, given, **plan.options)
        return measure
    combine, opinion = (by_vote, _verdicts) if plan.combine == "vote" else (by_weights, _measure)
    return combine(
        [
            (title(part), weight, opinion(part, job, given))
            for part, weight in zip(plan.parts, plan.weights, strict=True)
        ]
    )


def _verdicts(plan: Plan, job: Job, given: pl.DataFrame) -> Measure:
    """What a plan accepts and drops when it runs alone."""
    result = _run(plan, job, given)
    accepted = listed(result.filter(pl.col("relation") != DENIED))
    dropped = result.filter(relation=DENIED).join(given.filter(relation=DENIED), PAIR, "anti")
    return Measure(accepted.candidates, accepted.score, dropped.select(*PAIR, "reason"))


def _report_dropped(job: Job, dropped: pl.DataFrame) -> None:
    told = pl.format('Dropped the mapping of "{}" to "{}". {}', job.of("left"), job.of("right"), "reason")
    for line in dropped.sort(PAIR).head(_MOST_WARNINGS).select(told).to_series():
        _log.warning("%s", line)
    if len(dropped) > _MOST_WARNINGS:
        _log.warning("Dropped %s more mappings.", f"{len(dropped) - _MOST_WARNINGS:,}")
