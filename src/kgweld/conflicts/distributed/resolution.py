"""The stages of `resolve_claims`, each as a task for a part, with what they count pooled between them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import narwhals as nw
import polars as pl

from kgweld.conflicts.ballots.ballot import Estimate, Method
from kgweld.conflicts.ballots.census import take_census
from kgweld.conflicts.claims.tally import KNOWN, tally
from kgweld.conflicts.distributed.reading import Typed
from kgweld.conflicts.distributed.weighing import Ballots, ballot_of, ballots_of, weigh
from kgweld.conflicts.estimation.learned import Lessons
from kgweld.conflicts.policy import Policy
from kgweld.conflicts.reasons import KINDS
from kgweld.conflicts.resolution import Case, close_case, open_case
from kgweld.conflicts.result import Status
from kgweld.conflicts.sources.reliability import VOICE
from kgweld.conflicts.sources.trust import keep_record, measure_trust, name_trust
from kgweld.engines import PART, PartEngine, Table
from kgweld.engines.parted import Types, types_of
from kgweld.engines.shelves import SHELF, shelved, unshelved

_TEXT = dict.fromkeys(["entity", "attribute", "value"], pl.String)
# `place` is a row's place in its part's result, which keeps an item's rows in their order.
_VERDICT = {"probability": pl.Float64, "status": pl.String, "place": pl.Int64}
_CONFLICTS = {
    **_TEXT,
    **{"status": pl.String, "probability": pl.Float64},
    **dict.fromkeys(["sources", "kind", "reason"], pl.String),
    **{"rank": pl.Int32, "place": pl.Int64},
}
# The order of the local engine's rows.
TRUTH_ORDER = ["entity", "attribute", "place"]
CONFLICT_ORDER = ["rank", *TRUTH_ORDER]


@dataclass(frozen=True)
class HeldResolution:
    """As `Resolution`. `truths` and `conflicts` also have the columns of their orders."""

    truths: Table
    conflicts: Table
    trust: pl.DataFrame
    copying: pl.DataFrame | None
    attributes: pl.DataFrame
    unresolved: int


def resolve_held(
    engine: PartEngine,
    typed: Typed,
    places: pl.DataFrame,
    method: Method,
    policies: Mapping[str, Policy],
    *,
    explains: bool,
) -> HeldResolution:
    """`places` is the cut's. Unless it `explains`, there are no conflicts and no copying."""
    names, attributes = typed.names, typed.attributes
    cases, ballots = _opened(engine, typed)
    weighed = weigh(engine, ballots, method)
    estimate = weighed.estimate

    def case_of(shelf: pl.DataFrame, claims: pl.DataFrame) -> Case:
        own = unshelved(shelf)
        return Case(
            replace(names, claims=claims, rows=own["rows"]), attributes, own["values"], own["relations"]
        )

    def judge(part: int, shelf: pl.DataFrame, polled: pl.DataFrame, rows: pl.DataFrame) -> list[pl.DataFrame]:
        found = estimate(ballot := ballot_of(unshelved(polled)), rows)
        case = case_of(shelf, names.claims).weighed(found)
        kept = {name: frame for name, frame in vars(found).items() if isinstance(frame, pl.DataFrame)}
        return [
            shelved(part, **kept, decisive=pl.DataFrame([found.decisive])),
            shelved(part, record=keep_record(case.tally, ballot, case.values)),
        ]

    estimates, records = engine.each_part(judge, [cases, ballots.shelf, weighed.table], [SHELF, SHELF])
    trust = measure_trust(unshelved(engine.collect(records))["record"].group_by(VOICE).sum())

    def close(part: int, shelf: pl.DataFrame, text: pl.DataFrame, judged: pl.DataFrame) -> list[pl.DataFrame]:
        claims, own = unshelved(text)["claims"], unshelved(judged)
        found = Estimate(own["values"], own.get("copying"), own["decisive"].item(), own.get("calibrated"))
        result = close_case(case_of(shelf, claims).weighed(found), claims.clear(), found, trust, policies)
        place, unresolved = pl.int_range(pl.len()), pl.col("status") == Status.UNRESOLVED.value
        counts = {"attributes": result.attributes, "unresolved": result.truths.select(unresolved.sum())}
        conflicts = pl.DataFrame(schema=_CONFLICTS)
        if explains:
            conflicts = result.conflicts.with_columns(
                rank=pl.col("kind").cast(KINDS).to_physical(), place=place
            )
            counts["copying"] = result.copying.join(places.filter(first=part), on="attribute", how="semi")
        return [result.truths.with_columns(place=place), conflicts, shelved(part, **counts)]

    language = {"language": pl.String} if "language" in names.claims else {}
    own_columns = {
        name: dtype for name, dtype in types_of(weighed.table).items() if name not in (PART, "value")
    }
    types = {**_TEXT, "key": pl.String, **language, **_VERDICT, **own_columns}
    outputs: list[Types] = [types, _CONFLICTS, SHELF]
    truths, conflicts, counts = engine.each_part(close, [cases, typed.shelf, estimates], outputs)
    found = unshelved(engine.collect(counts))
    copying = (
        found["copying"].sort(-pl.col("dependence"), "source", "other", "attribute") if explains else None
    )
    return HeldResolution(
        truths,
        conflicts,
        name_trust(names, trust).filter(pl.col("source") != KNOWN),
        copying,
        found["attributes"].group_by(pl.exclude("facts", "disputed")).sum().sort("attribute"),
        int(found["unresolved"].sum().item()),
    )


def _opened(engine: PartEngine, typed: Typed) -> tuple[Table, Ballots]:
    """A shelf of each part's case, without its claims."""
    names, attributes = typed.names, typed.attributes

    def open_part(part: int, shelf: pl.DataFrame, items: pl.DataFrame) -> list[pl.DataFrame]:
        counted = tally(unshelved(shelf)["claims"], names.sources, names.attributes)
        case, ballot = open_case(counted, attributes, Lessons({}))
        empty = {name: frame.clear() for name, frame in vars(ballot).items()}
        return [
            shelved(part, rows=case.tally.rows, values=case.values, relations=case.relations),
            shelved(part, **vars(ballot), items=items.sort("own").select("item")),
            shelved(part, **{**empty, **vars(take_census(ballot))}),
        ]

    items = typed.items.with_columns(nw.col("origin").alias(PART))
    cases, ballots, counts = engine.each_part(open_part, [typed.shelf, items], [SHELF] * 3)
    return cases, ballots_of(engine, ballots, counts)
