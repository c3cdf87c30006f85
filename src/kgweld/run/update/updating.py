"""An update, step by step."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from kgweld.errors import InputError
from kgweld.run.export.finished import Stored
from kgweld.run.folder import layout
from kgweld.run.folder.previous import Previous
from kgweld.run.folder.state import State
from kgweld.run.identity.tracing import Lineage
from kgweld.run.pipeline import Inputs, Run
from kgweld.run.stages.entities import Entities, identify
from kgweld.run.update import FullRunNeeded
from kgweld.run.update.edits import Edits
from kgweld.run.update.limits import Drift, obstacle, setup
from kgweld.run.update.memory import OBSTACLE, Memory, standing, upheld
from kgweld.run.update.part import fuse_part, type_part, with_company
from kgweld.run.update.regrouping import Regrouping
from kgweld.run.update.remapping import remap
from kgweld.run.update.splicing import Remains, Spliced
from kgweld.run.update.statements import Statements
from kgweld.sparse.arrays import Mask
from kgweld.sparse.threads import in_parallel

_SPLICED = (layout.FACTS, layout.GRAPH, layout.ENTITIES, layout.CONFLICTS, layout.PAIRS, layout.EVIDENCE)


def update(inputs: Inputs, lineage: Lineage) -> tuple[Spliced, State, Edits]:
    """The new tables, the state for the next update, and what was edited. Raises `FullRunNeeded`."""
    try:
        return _update(inputs, lineage)
    except InputError as error:
        # It may only be that the part lacks something. If the fault is real, the full run reports it.
        raise FullRunNeeded("the settings bear on more than the changed records") from error


def _update(inputs: Inputs, lineage: Lineage) -> tuple[Spliced, State, Edits]:
    if lineage.renumbered.height:
        raise FullRunNeeded("a source has numbered its rows anew")
    graph, settings, clock, previous = inputs.graph, inputs.settings, inputs.clock, lineage.previous
    with clock.stage("compare"), ThreadPoolExecutor(1) as aside:
        statements = _comparable(inputs, previous)
        memory = Memory(previous.state, statements)
        indexing = aside.submit(memory.index, lineage.groups)
        edits = Edits(memory.tables["ledger"], statements, lineage)
        regrouping = Regrouping(inputs, lineage, edits, memory)
        decided = {each.number for each in settings.decisions.standing} ^ {*memory.notes["decisions"]}
        drift = Drift(**memory.notes["drift"]).after(edits.count, regrouping.to_place, len(decided))
        drift.check(graph.records.height, memory.notes["finder"]["error"])
        conflicts = Stored(previous.folder)["conflicts"].collect()
    with clock.stage("align"):
        regrouped = regrouping.align(indexing.result())
        entities = identify(graph, regrouped.alignment, lineage)
    # Decided values are fused each time, which is also how the run knows those that have gone dormant.
    upholding = _of_decided_values(inputs, statements, memory, lineage)
    renamed, stirred = regrouped.remade | edits.reworded, edits.stirred | edits.marked(*upholding)
    if decided:
        # The value may be a name.
        renamed = renamed | edits.marked(upholding["record"])
    if statements.vocabulary != memory.notes["vocabulary"]:
        with clock.stage("schema"):
            memory, ends = remap(inputs, statements, regrouped.alignment, memory)
            renamed, stirred = renamed | edits.marked(ends["record"]), stirred | edits.marked(ends["other"])
    with clock.stage("values"):
        about = entities.of_record.gather(memory.uses["about"])
        replaced = _to_fuse(entities, memory.uses, renamed, stirred)
        rows = with_company(replaced, entities, conflicts).gather(about).fill_null(False)
        values = type_part(graph, rows, memory.columns, settings)
    with clock.stage("resolve"):
        verdicts = fuse_part(graph, values, entities, rows, replaced, memory, settings)
    stays = ~replaced.gather(about).fill_null(False).gather(edits.statement).fill_null(True)
    ledger = memory.tables["ledger"].with_columns(statement=edits.statement, stays=stays)
    remains = Remains(previous, ledger, replaced, conflicts, regrouped.dropped, memory.headers)
    run = Run(settings, inputs.places, graph, values, regrouped.alignment, verdicts, clock, lineage)
    tables = Spliced(run, remains)
    return tables, memory.state | standing(tables, statements, drift), edits


def _comparable(inputs: Inputs, previous: Previous) -> Statements:
    """The statements, if the last run is whole and was of the same job."""
    notes = previous.state.notes
    if reason := obstacle(inputs) or notes.get(OBSTACLE):
        raise FullRunNeeded(reason)
    needed = (layout.STATE, *_SPLICED)
    for name, intact in zip(needed, in_parallel(previous.intact, needed), strict=True):
        if not intact:
            raise FullRunNeeded(f"{name} is missing or was changed")
    for difference, now in setup(inputs).items():
        if notes["setup"].get(difference) != now:
            raise FullRunNeeded(difference)
    return Statements(inputs.graph)


def _of_decided_values(
    inputs: Inputs, statements: Statements, memory: Memory, lineage: Lineage
) -> pl.DataFrame:
    """The ends of what is said by the records whose values are upheld, or were in the last run."""
    before = lineage.old["record"].gather(pl.Series(memory.notes["upheld"], dtype=pl.Int32))
    records = [*before.drop_nulls(), *upheld(inputs.graph, inputs.settings.decisions)]
    return statements.ends.filter(pl.col("record").is_in(records))


def _to_fuse(entities: Entities, uses: pl.DataFrame, renamed: Mask, stirred: Mask) -> pl.Series:
    """The entities of these records, and those that link to one whose id or name may have changed."""
    entity, size = entities.of_record.to_numpy(), entities.table.height
    links = uses.drop_nulls(["about", "target"])
    about, target = (entity[links[end].to_numpy()] for end in ("about", "target"))
    wanted = np.bincount(entity, renamed | stirred, size) > 0
    wanted[about[(np.bincount(entity, renamed, size) > 0)[target]]] = True
    return pl.Series(wanted)
