"""Cut, align each part, reconcile; and again for the records that are left, around the matches so far."""

from collections.abc import Mapping
from dataclasses import dataclass

import narwhals as nw
import numpy as np

from kgweld.alignment.constraints import certain
from kgweld.alignment.distributed.components import components, in_one_part
from kgweld.alignment.distributed.describing import Described
from kgweld.alignment.distributed.judging import ENDS, EVIDENCE, PAIRS, VERDICTS, Aligner, Judge
from kgweld.alignment.distributed.overlap import members
from kgweld.alignment.distributed.reconciling import Reconciled, reconcile
from kgweld.alignment.distributed.sizing import Plan
from kgweld.alignment.scoring.confidence import shares
from kgweld.engines import Table, union
from kgweld.engines.held import HeldGraph
from kgweld.engines.parted import PART, PartEngine
from kgweld.graph.vocabulary import DIFFERENT_FROM, SAME_AS
from kgweld.progress import step

MOST_ROUNDS = 8
# Shares of all the matches: one that is worth another round, and one that shows them to be still spreading.
WORTH_A_ROUND, SPREADING = 0.005, 0.1
# Matches for under this share of the smaller source teach little, and more rounds would gather look-alikes.
SCARCE = 0.02


@dataclass(frozen=True)
class PartedAlignment:
    """An `Alignment` whose tables an engine holds. `parts` has their number in each round."""

    clusters: Table
    pairs: Table
    evidence: Table
    precision: float | None
    recall: float | None
    parts: tuple[int, ...]


def align_in_parts(
    held: HeldGraph,
    described: Described,
    told: Table,
    keys: Table,
    align: Aligner,
    min_probability: float,
    parts: int | None,
) -> PartedAlignment:
    """`told` has the user's links and bans, and `keys` those of the rules that keep records apart."""
    engine = held.engine
    total = int(engine.collect(described.sizes.select(nw.col("size").sum())).item() or 0)
    plan, (links, bans) = Plan.of(total, engine.memory, parts), _stated(held, described, told)
    groups, doubts = components(engine, links).with_columns(open=nw.lit(True)), None
    standing: list[Table] = []
    evidence, counts, before = [], [], 0.0
    sizes = np.sort(np.diff([*described.outline.firsts, engine.count(described.sizes)]))
    for round_ in range(MOST_ROUNDS):
        with step("Cutting the sources into parts"):
            placed, count = members(engine, described, engine.materialise(groups), doubts, plan)
        with step(f"Aligning records in {count:,} parts" if count > 1 else "Aligning records"):
            routed = [_routed(engine, placed, *by) for by in ((told, "left"), (keys, "record"))]
            tables = [placed, _routed(engine, placed, described.dossiers, "record"), *routed]
            if doubts is not None:
                tables.append(_routed(engine, placed, doubts, "left"))
            judge = Judge(described.outline, align, round_, plan, min_probability)
            verdicts, reasons = engine.each_part(judge, tables, [VERDICTS, EVIDENCE])
        found = reconcile(engine, described.outline, union([*standing, verdicts]), bans, keys, round_)
        evidence.append(reasons)
        counts.append(count)
        if len(sizes) < 2 or not _is_worth_more(found.sums, before, sizes[-2]):
            break
        groups, doubts, standing = _groups(found.clusters), found.doubts, [found.verdicts]
        before = found.sums["joined"]
    return _result(engine, described, found, bans, union(evidence), tuple(counts))


def _is_worth_more(sums: Mapping[str, float], before: float, smaller: int) -> bool:
    """The cut hides about as many matches as the overlap finds across it."""
    joined, gain = sums["joined"], sums["joined"] - before
    if joined < SCARCE * smaller:
        return False
    return min(sums["crossing"], gain) > WORTH_A_ROUND * joined or gain > SPREADING * joined > 0 < before


def _stated(held: HeldGraph, described: Described, told: Table) -> tuple[Table, Table]:
    """The links and the bans that need no evidence. Which of them overrule others is for a part to say."""
    ends = {
        "left": nw.min_horizontal("record", "neighbour"),
        "right": nw.max_horizontal("record", "neighbour"),
    }

    def edges(iri: str, basis: str) -> list[Table]:
        term = described.outline.term(iri)
        stated = described.edges.filter(nw.col("predicate") == term).select(**ends, basis=nw.lit(basis))
        return [stated] if term >= 0 else []

    firsts = held.records.group_by("term").agg(neighbour=nw.col("record").min())
    shared = held.records.join(firsts, on="term").select(**ends, basis=nw.lit(certain.SAME_IRI))
    different = nw.col("basis") == certain.DECIDED_DIFFERENT
    links = union([shared, told.filter(~different), *edges(SAME_AS, "")])
    return links, held.engine.distinct(
        union([told.filter(different), *edges(DIFFERENT_FROM, certain.BANNED)])
    )


def _routed(engine: PartEngine, placed: Table, table: Table, record: str) -> Table:
    """The rows of a table in each part that holds their record."""
    if not engine.count(table):
        return in_one_part(table).head(0)
    return table.join(placed.select(nw.col("record").alias(record), PART), on=record)


def _groups(clusters: Table) -> Table:
    """The records that are one with another for good."""
    several = clusters.filter(nw.col("record") != nw.col("group")).select("group")
    return clusters.select("record", "group", "open").join(several, on="group", how="semi")


def _result(
    engine: PartEngine,
    described: Described,
    found: Reconciled,
    bans: Table,
    evidence: Table,
    parts: tuple[int, ...],
) -> PartedAlignment:
    clusters = described.sizes.join(found.clusters, on="record", how="left")
    clusters = clusters.select(
        "record", entity=nw.coalesce("entity", "record"), probability=nw.col("probability")
    )
    apart = bans.join(found.verdicts, on=ENDS, how="anti")
    apart = apart.with_columns(probability=nw.lit(0.0), score=nw.lit(None, nw.Float64))
    pairs = union([table.select(PAIRS.names()) for table in (found.verdicts, apart)])
    evidence = evidence.join(found.verdicts, on=[*ENDS, "round", "judge"], how="semi").drop("round", "judge")
    sums = found.sums
    believed = engine.collect(found.verdicts.select(nw.col("probability").sum())).item() or 0
    estimated = shares(sums["joined"], sums["right"], max(believed - sums["found"], 0))
    return PartedAlignment(engine.materialise(clusters), pairs, evidence, *estimated, parts)
