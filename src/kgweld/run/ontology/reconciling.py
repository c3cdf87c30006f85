"""Bring a fused graph into line with its ontology: first the merges, then the facts."""

from collections.abc import Callable, Sequence

import polars as pl

from kgweld.alignment import Alignment
from kgweld.reasoning.datalog.rules import Rule
from kgweld.run.config.settings import Settings
from kgweld.run.ontology import CONTRADICTIONS, KEPT_APART, STANDS
from kgweld.run.ontology.cases import Check, role
from kgweld.run.ontology.overruling import Hearing
from kgweld.run.ontology.parting import merges_to_blame, parted
from kgweld.run.stages.merge import Merged
from kgweld.run.stages.rulings import RULINGS
from kgweld.run.stages.verdicts import Verdicts

MOST_PARTINGS = 5
MOST_HEARINGS = 5


def reconcile(
    alignment: Alignment,
    weld: Callable[[Alignment], Verdicts],
    resolve: Callable[[Merged, pl.DataFrame], Verdicts],
    settings: Settings,
    rules: Sequence[Rule],
) -> tuple[Alignment, Verdicts, pl.DataFrame]:
    """Also gives the contradictions. `weld` runs all stages after the aligner, and `resolve` the last."""
    tables = [CONTRADICTIONS.to_frame()]
    for attempt in range(MOST_PARTINGS + 1):
        verdicts = weld(alignment)
        check = Check(verdicts, alignment, settings.base_iri, rules)
        if (cases := check.cases()).is_empty() or attempt == MOST_PARTINGS:
            break
        if (bans := merges_to_blame(check, cases, alignment)).is_empty():
            break
        undone = cases.join(bans, on="contradiction", how="semi")
        tables.append(check.written(undone.with_columns(role(), outcome=pl.lit(KEPT_APART))))
        alignment = parted(alignment, bans, settings.min_probability)

    rulings, standing = RULINGS.to_frame(), pl.DataFrame()
    for _ in range(MOST_HEARINGS):
        hearing = Hearing(check, verdicts)
        hearing.hear(cases)
        standing = hearing.standing
        if not hearing.decided:
            break
        tables.append(hearing.written())
        rulings = pl.concat([rulings, hearing.rulings()]).unique("row", keep="last", maintain_order=True)
        before, verdicts = verdicts.merged.facts["chosen"], resolve(verdicts.merged, rulings)
        # A value that had lost to an overruled one has now won, and may contradict in its turn.
        if not (verdicts.merged.facts["chosen"] & ~before).any():
            break
        check = Check(verdicts, alignment, settings.base_iri, rules)
        standing = cases = check.cases()
    for left in standing, check.incoherence.cases:
        if left.height:
            tables.append(check.written(left.with_columns(role(), outcome=pl.lit(STANDS))))
    found = pl.concat(table.with_columns(part=part) for part, table in enumerate(tables))
    numbered = found.with_columns(contradiction=pl.struct("part", "contradiction").rle_id() + 1)
    return alignment, verdicts, numbered.drop("part")
