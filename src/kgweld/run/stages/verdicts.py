"""Conflict resolution within a job: which facts are claims, and what becomes of the others."""

import datetime
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from kgweld.conflicts import Policy, Status, resolve_claims
from kgweld.conflicts.claims.cardinality import MEASURED
from kgweld.conflicts.estimation.learned import Learned
from kgweld.conflicts.result import STATUS
from kgweld.errors import InputError
from kgweld.formats import SourceLike
from kgweld.graph import Kind
from kgweld.graph.model import AS_IS, CLASS, PLACEHOLDER, row_number
from kgweld.graph.vocabulary import DIFFERENT_FROM, SAME_AS, TYPE
from kgweld.run.config.settings import Settings
from kgweld.run.config.vocabulary import Vocabulary, suggest
from kgweld.run.config.weighing import graph_prior
from kgweld.run.decisions.facts import decided_facts, overruled_statements
from kgweld.run.results.naming import known_as
from kgweld.run.stages.axioms import REFLEXIVE
from kgweld.run.stages.cardinality import declared_many
from kgweld.run.stages.entities import PROBABILITY_DIGITS, source_names
from kgweld.run.stages.known import known_claims
from kgweld.run.stages.merge import Merged, identities
from kgweld.run.stages.rulings import with_ruled_conflicts, with_rulings
from kgweld.values import ValueKind

# These say which thing a record is, not what it is like, so they are never weighed against each other.
_UNCONTESTED = (TYPE, SAME_AS, DIFFERENT_FROM)
_UNWEIGHED_KINDS = (CLASS, PLACEHOLDER, AS_IS, ValueKind.COUNTER.value)
_EPOCH = datetime.date(1970, 1, 1)


@dataclass(frozen=True)
class Verdicts:
    """`merged.facts` has gained `status`, `probability` and `chosen`: whether it is in the fused graph.

    The other tables are `Resolution`'s, with entities by id. `attributes` also has `declared`.
    `known` are the rows of the facts that the user gave as true.
    """

    merged: Merged
    conflicts: pl.DataFrame
    trust: pl.DataFrame
    copying: pl.DataFrame
    attributes: pl.DataFrame
    known: pl.Series
    learned: Learned


def resolve_conflicts(
    merged: Merged,
    settings: Settings,
    known: SourceLike | None = None,
    rulings: pl.DataFrame | None = None,
    learned: Learned | None = None,
) -> Verdicts:
    """Weigh what the sources claim of each entity. What is not a claim, such as an ontology, is kept.

    The facts that `rulings` overrule take no part, so the next best value may win.
    """
    merged = replace(merged, facts=merged.facts.drop("status", "probability", "chosen", strict=False))
    weighed = merged.facts.select(
        pl.col("entity").is_not_null()
        & ~pl.col("kind").is_in(_UNWEIGHED_KINDS)
        & ~pl.col("attribute").is_in(merged.attributes_of(*_UNCONTESTED))
    ).to_series()
    if settings.decisions.standing or settings.never_merge or settings.always_merge:
        overruled = overruled_statements(merged)
        if overruled.height:
            rulings = overruled if rulings is None else pl.concat([rulings, overruled])
    if rulings is not None:
        weighed = weighed.scatter(rulings.filter(~pl.col("stands"))["row"], False)
    declared = {
        merged.attributes["name"][a]: many for a, many in declared_many(merged.graph, merged.uses).items()
    }
    policies = policies_by_name(merged, settings, _added_by_aliases(merged, weighed) | declared)
    dates = _record_dates(merged, settings, is_whole=learned is None) if settings.as_of else None
    claims = _claims(merged, merged.facts.filter(weighed), dates)
    truths, known_rows = _known(known, merged, weighed, settings, dates)
    try:
        resolution = resolve_claims(
            claims,
            method=settings.conflicts.method,
            policies=policies,
            known=truths,
            learned=learned,
            prior=partial(graph_prior, names=merged.names),
        )
    except InputError as error:
        raise InputError(error.problem, file=settings.file, remedy=error.remedy) from None
    del claims
    verdicts = resolution.claims.select(pl.col("status").cast(STATUS), pl.col("probability"), "chosen")
    place = pl.select(pl.when(weighed).then(weighed.cum_sum() - 1)).to_series()
    facts = _with_the_rest_kept(merged, merged.facts.hstack(verdicts.gather(place)))
    facts = _with_edges_judged(merged, facts if rulings is None else with_rulings(facts, rulings))
    # Now that rival names are settled, an entity goes by the one that won.
    names = known_as(merged.graph, merged.entities, facts.filter("chosen"), merged.attributes, merged.cells)
    conflicts = resolution.conflicts.select(
        merged.entities.table["id"].gather(resolution.conflicts["entity"]).alias("entity"),
        names.gather(resolution.conflicts["entity"]),
        pl.col("attribute").cast(pl.String).alias("property"),
        "value",
        "status",
        pl.col("probability").cast(pl.Float64).round(PROBABILITY_DIGITS),
        "sources",
        "kind",
        "reason",
    )
    attributes = resolution.attributes.with_columns(declared=pl.col("attribute").is_in(list(declared)))
    merged = replace(merged, facts=facts, names=names)
    conflicts = conflicts if rulings is None else with_ruled_conflicts(conflicts, merged, rulings)
    return Verdicts(
        merged, conflicts, resolution.trust, resolution.copying, attributes, known_rows, resolution.learned
    )


def _added_by_aliases(merged: Merged, weighed: pl.Series) -> dict[str, bool]:
    """Two passages on one thing add to each other, unless they give two numbers or dates."""
    if not (sources := merged.entities.aliased_sources):
        return {}
    facts = merged.facts.with_columns(source=merged.graph.records["source"].gather(merged.facts["record"]))
    facts = facts.filter(weighed, pl.col("source").is_in(sources), ~pl.col("kind").is_in(MEASURED))
    values = facts.group_by("entity", "attribute", "source").agg(
        count=pl.coalesce("target", "cell").n_unique()
    )
    several = values.filter(pl.col("count") > 1)["attribute"].unique()
    return dict.fromkeys(merged.attributes["name"].gather(several), True)


def _known(
    known: SourceLike | None, merged: Merged, weighed: pl.Series, settings: Settings, dates: pl.Series | None
) -> tuple[pl.DataFrame | None, pl.Series]:
    """The known claims, and the rows of all known facts. A class is no claim, but can be overruled."""
    decided = pl.Series(list(decided_facts(merged, settings.decisions).values()), dtype=pl.Int32)
    if known is None and decided.is_empty():
        return None, decided
    rows = (weighed | (merged.facts["kind"] == CLASS) & merged.facts["entity"].is_not_null()).arg_true()
    rows = rows.filter(rows.is_in(decided.cast(rows.dtype).implode())) if known is None else rows
    candidates = _claims(merged, merged.facts.gather(rows), dates).with_columns(fact=rows.cast(pl.Int32))
    truths = candidates.filter(pl.col("fact").is_in(decided.implode())).drop("source")
    if known is not None:
        listed = known_claims(known, merged, candidates).join(truths, on=["entity", "attribute"], how="anti")
        truths = pl.concat([truths, listed])
    return truths.filter(pl.col("kind") != CLASS).drop("fact"), truths["fact"]


def _claims(merged: Merged, facts: pl.DataFrame, dates: pl.Series | None) -> pl.DataFrame:
    graph, names = merged.graph, merged.attributes["name"]
    cells = merged.cells.select("claimed", "key", "number", "object").gather(facts["cell"])
    sources = graph.records["source"].gather(facts["record"])
    claims = facts.select(
        "entity",
        "kind",
        "record",
        "target",
        source=source_names(graph, sources),
        attribute=names.cast(pl.Enum(names)).gather(facts["attribute"]),
        value=cells["claimed"].fill_null(merged.names.gather(facts["target"])),
        key=cells["key"].fill_null(merged.entities.table["id"].gather(facts["target"])),
        number=cells["number"],
    )
    if graph.terms["language"].count():
        claims = claims.with_columns(language=graph.terms["language"].gather(cells["object"]))
    if dates is not None:
        claims = claims.with_columns(time=dates.gather(facts["record"]))
    return claims


def _record_dates(merged: Merged, settings: Settings, *, is_whole: bool) -> pl.Series:
    """The date of each record, in days since 1970: its source's, or the latest in its column of dates."""
    graph = merged.graph
    vocabulary = Vocabulary(graph, merged.uses.select("source", "predicate"))
    dates = pl.repeat(None, graph.records.height, dtype=pl.Float64, eager=True)
    for name, as_of in settings.as_of.items():
        if isinstance(as_of, datetime.date):
            own = graph.records["source"] == vocabulary.sources.index(name)
            dates = dates.scatter(own.arg_true(), float((as_of - _EPOCH).days))
            continue
        source, term = vocabulary.require(name, as_of, settings.file)
        cells = merged.cells.with_columns(cell=row_number()).filter(
            source=source, predicate=term, kind=ValueKind.DATE.value
        )
        if is_whole and cells.is_empty():
            raise InputError(
                f'as_of names "{as_of}" of {name}, which does not hold dates.',
                file=settings.file,
                remedy=f'Name another column, or set kind = "date" for it under [sources.{name}.values].',
            )
        dated = (
            merged.facts.drop_nulls("record").join(cells, on="cell").group_by("record").agg(pl.max("number"))
        )
        dates = dates.scatter(dated["record"], dated["number"])
    return dates


def policies_by_name(merged: Merged, settings: Settings, declared: dict[str, bool]) -> dict[str, Policy]:
    """The config's policies by property name, and an ontology's number of values where they give none."""
    names = merged.attributes["name"].to_list()
    by_either = dict(zip(merged.attributes["iri"], names, strict=True)) | {name: name for name in names}
    policies = {}
    for given, policy in settings.policies.items():
        if given not in by_either:
            raise InputError(
                f'there is a policy for "{given}", but no fused property of that name.',
                file=settings.file,
                remedy=suggest(given, names),
            )
        policies[by_either[given]] = policy
    for name, many in declared.items():
        if (policy := policies.get(name, Policy())).takes_many is None:
            policies[name] = replace(policy, many_valued=many)
    return policies


def _with_the_rest_kept(merged: Merged, facts: pl.DataFrame) -> pl.DataFrame:
    """Accept what was not weighed, except placeholders, and choose one of each such fact that is repeated."""
    rest = facts["status"].is_null().arg_true()
    kept = facts.gather(rest)
    cells = merged.cells.select("value", "datatype").gather(kept["cell"])
    real = kept["kind"] != PLACEHOLDER
    empty = pl.col("attribute").is_in(merged.attributes_of(*REFLEXIVE)) & (
        pl.col("subject") == pl.col("object")
    )
    first = (
        identities(merged, kept)
        .with_columns(value=cells.hash_rows())
        .select(pl.struct(pl.all()).is_first_distinct() & ~empty.fill_null(False))
    )
    return facts.with_columns(
        facts["status"].scatter(rest.filter(real), Status.ACCEPTED.value).fill_null(Status.REJECTED.value),
        facts["probability"].scatter(rest, real.cast(pl.Float64)),
        facts["chosen"].scatter(rest, real & first.to_series()),
    )


def _with_edges_judged(merged: Merged, facts: pl.DataFrame) -> pl.DataFrame:
    """An edge's attributes stand or fall with the edge."""
    statements, is_edge = merged.graph.statements, merged.graph.terms["kind"] == Kind.EDGE
    if not is_edge.any():
        return facts
    placed = facts.hstack(statements.select("subject", "graph").gather(facts["statement"]))
    edges = placed.filter(is_edge.gather(placed["graph"])).with_columns(
        stands=pl.when(pl.col("target").is_null())
        .then(pl.col("chosen") | (pl.col("status") == Status.ACCEPTED.value))
        .otherwise(pl.col("chosen").any().over("entity", "attribute", "target"))
    )
    judged = (
        edges.sort("stands", "status")
        .unique("graph", keep="last")
        .select("status", "probability", "stands", subject="graph")
    )
    verdict = placed.select("subject").join(judged, on="subject", how="left", maintain_order="left")
    real = pl.col("kind") != PLACEHOLDER
    return facts.with_columns(
        *(
            pl.coalesce(pl.when(real).then(verdict[name]), name).alias(name)
            for name in ("status", "probability")
        ),
        chosen=pl.col("chosen") & verdict["stands"].fill_null(True),
    )
