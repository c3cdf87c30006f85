"""The stage: claims in, verdicts out."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from kgweld.conflicts.ballots.ballot import Ballot, Estimate, Method, Prior
from kgweld.conflicts.ballots.balloting import draw_ballot, list_values
from kgweld.conflicts.catalogue import GRAPH_PRIOR, METHODS
from kgweld.conflicts.claims.cardinality import count_habits, describe_attributes
from kgweld.conflicts.claims.spelling import choose_spellings
from kgweld.conflicts.claims.tally import KNOWN, Tally, starts, tally
from kgweld.conflicts.claims.variants import relate_values
from kgweld.conflicts.estimation.learned import Learned, Lessons, by_name, by_number
from kgweld.conflicts.policy import Policy
from kgweld.conflicts.reasons import list_conflicts
from kgweld.conflicts.result import Resolution, Status
from kgweld.conflicts.rules import check_policies, favoured_values
from kgweld.conflicts.sources.trust import keep_record, measure_trust, name_copying, name_trust
from kgweld.conflicts.verdicts import decide, with_agreement
from kgweld.engines import Engine, LocalEngine
from kgweld.errors import UsageError, require_among
from kgweld.progress import step

# Below this, starting a query costs more than running it.
_FEW_VOTES = 20_000


def resolve_claims(
    claims: pl.DataFrame,
    *,
    method: str = "weld",
    policies: Mapping[str, Policy] | None = None,
    known: pl.DataFrame | None = None,
    engine: Engine | None = None,
    learned: Learned | None = None,
    prior: Prior | None = None,
) -> Resolution:
    """Decide which claims are true.

    claims: `source`, `entity`, `attribute`, `value` (as written), `key` (null for a placeholder), `number`,
        `kind`. Optional: `language`; `time` (anything ordered); `record` (an integer shared by values that
        were stated together, as in one cell, which tells a list from a contradiction).
    policies: by attribute.
    known: true values, with the claims' columns but `source`. They win, and teach which sources to trust.
    learned: from resolving more claims by the default method. It is applied, and nothing is learned anew.
    prior: what the method graph-prior needs. It takes the claims' `target`, if any, as the entity of a link.
    """
    estimate = find_method(method)
    if method == GRAPH_PRIOR and not prior:
        raise UsageError(f"The method {GRAPH_PRIOR} needs a prior.")
    policies = dict(policies or {})
    with step("Resolving conflicts", 4) as advance:
        counted = tally(_with_known(claims, known))
        attributes = describe_attributes(counted.attributes, count_habits(counted), policies)
        if earlier := by_number(learned or {}, counted):
            from kgweld.conflicts.methods.weld import reapply

            estimate = partial(reapply, earlier)
            attributes = attributes.update(earlier["habits"], on="attribute")
        else:
            check_policies(policies, counted)
        lessons = Lessons(earlier)
        advance()
        case, ballot = open_case(counted, attributes, lessons)
        del counted
        advance()
        engine = engine or LocalEngine("in-memory" if len(ballot.votes) < _FEW_VOTES else "auto")
        found = estimate(ballot, engine) if len(ballot.votes) else no_estimate()
        if prior and method == GRAPH_PRIOR:
            from kgweld.conflicts.methods.graph_prior import with_prior

            found = with_prior(found, case.tally, case.values, prior)
        advance()
        case = case.weighed(found)
        trust = measure_trust(keep_record(case.tally, ballot, case.values))
        if earlier:
            trust = trust.update(earlier["trust"], on=["source", "attribute"])
        del ballot
        resolution = close_case(
            case, claims, replace(found, learned={**found.learned, **lessons.found}), trust, policies
        )
        advance()
    return resolution


@dataclass(frozen=True)
class Case:
    """Claims with their `values` and the `relations` between those, as the verdicts need them."""

    tally: Tally
    attributes: pl.DataFrame
    values: pl.DataFrame
    relations: pl.DataFrame

    def weighed(self, found: Estimate) -> "Case":
        return replace(self, values=with_agreement(self.values, found, self.relations))


def open_case(counted: Tally, attributes: pl.DataFrame, lessons: Lessons) -> tuple[Case, Ballot]:
    counted, relations = relate_values(counted, attributes, lessons)
    values = list_values(counted, attributes, lessons)
    ballot = draw_ballot(counted, values, relations, attributes, lessons)
    relations = relations.filter(pl.col("relation") != "near").drop("closeness")
    return Case(counted, attributes, values, relations), ballot


def close_case(
    case: Case, claims: pl.DataFrame, found: Estimate, trust: pl.DataFrame, policies: Mapping[str, Policy]
) -> Resolution:
    """The verdicts on a case that has been weighed. `claims` are the first rows of its tally."""
    counted, attributes, relations = case.tally, case.attributes, case.relations
    values = case.values.with_columns(row=choose_spellings(counted, trust))
    favoured = favoured_values(counted, values, policies)
    values = decide(counted, values, attributes, trust, favoured, relations, found.decisive)
    habits = attributes.select("attribute", "kind", "many_valued")
    return Resolution(
        claims=_judged(claims, counted, values),
        truths=_truths(counted, values, found.values),
        list_conflicts=partial(
            list_conflicts, counted, values, relations, attributes, trust, found.copying, found.remarks
        ),
        trust=name_trust(counted, trust).filter(pl.col("source") != KNOWN),
        list_copying=partial(name_copying, counted, values, found.copying),
        attributes=_summary(counted, attributes, values),
        learned=by_name({**found.learned, "habits": habits, "trust": trust}, counted),
    )


def find_method(name: str) -> Method:
    """The method called `name`."""
    require_among(name, METHODS, "method")
    method: Method = importlib.import_module(f"kgweld.conflicts.methods.{name.replace('-', '_')}").estimate
    return method


def no_estimate() -> Estimate:
    return Estimate(pl.DataFrame(schema={"value": pl.Int32, "probability": pl.Float64}))


def _with_known(claims: pl.DataFrame, known: pl.DataFrame | None) -> pl.DataFrame:
    if known is None:
        return claims
    text = pl.col("source", "attribute", "kind").cast(pl.String)
    known = known.with_columns(source=pl.lit(KNOWN)).with_columns(text)
    return pl.concat([claims.with_columns(text), known], how="diagonal_relaxed")


def _judged(claims: pl.DataFrame, counted: Tally, values: pl.DataFrame) -> pl.DataFrame:
    rows = counted.rows
    value = pl.repeat(None, len(counted.claims), dtype=pl.Int32, eager=True).scatter(
        rows["row"], rows["value"]
    )
    verdicts = values.select(pl.col("status", "probability", "truth", "row").gather(value.head(len(claims))))
    return claims.with_columns(
        verdicts.select(
            pl.col("status").fill_null(Status.REJECTED.value).cast(pl.String),
            "probability",
            chosen=(pl.col("truth") & (pl.col("row") == pl.int_range(pl.len()))).fill_null(False),
        )
    )


def _truths(counted: Tally, values: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    truths = values.select("value", "row", "probability", "status", "truth").filter("truth")
    if found.width > 2:
        truths = truths.join(found.drop("probability"), on="value", how="left", maintain_order="left")
    named = ["entity", "attribute", "value", "key", *({"language"} & set(counted.claims.columns))]
    verdicts = truths.drop("value", "row", "truth").with_columns(pl.col("status").cast(pl.String))
    return counted.claims.select(named)[truths["row"]].hstack(verdicts)


def _summary(counted: Tally, attributes: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    doubted = values.filter(pl.col("status") != Status.ACCEPTED.value)
    counts = values.filter(starts("item")).group_by("attribute").len("facts")
    counts = counts.join(
        doubted.filter(starts("item")).group_by("attribute").len("disputed"), on="attribute", how="left"
    )
    summary = attributes.join(counts, on="attribute", how="left", maintain_order="left")
    return summary.select(
        counted.attributes.alias("attribute"),
        "many_valued",
        "basis",
        "rule",
        pl.col("facts", "disputed").fill_null(0),
    )
