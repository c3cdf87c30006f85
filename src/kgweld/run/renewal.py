"""The next run of a folder: an update where that is safe, else a full run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import narwhals as nw
import polars as pl

from kgweld.engines import LocalEngine, Table
from kgweld.graph import Graph
from kgweld.graph.model import row_number
from kgweld.report.wording import counted
from kgweld.run.decisions.applying import read_decisions
from kgweld.run.folder.layout import FACTS
from kgweld.run.folder.previous import Previous
from kgweld.run.folder.state import State
from kgweld.run.identity.absence import ABSENT, ABSENT_SCHEMA, Absence
from kgweld.run.identity.tracing import Lineage, new_values, trace
from kgweld.run.pipeline import Inputs, fuse_inputs
from kgweld.run.results.tables import Tables
from kgweld.run.stages.entities import named_records
from kgweld.run.update import FullRunNeeded
from kgweld.run.update.memory import remember
from kgweld.run.update.updating import update


@dataclass(frozen=True)
class Made:
    """How a run was made: `by_update` of so many `changed_records`, or else in full for some `reason`."""

    by_update: bool
    changed_records: int | None = None
    reason: str | None = None

    def sentence(self) -> str:
        if self.changed_records is None:
            return f"This was a full run, because {self.reason}."
        return f"This was an update of {counted(self.changed_records, 'changed record')}."


@dataclass(frozen=True)
class Renewal:
    """`state` is called only if the run is written."""

    tables: Tables
    made: Made
    state: Callable[[], State]

    def write_state(self, path: Path) -> None:
        run, ids = self.tables.run, {"records": self.tables.records, "redirects": self.tables.redirects}
        if run.lineage and (absent := _absent(run.lineage, run.graph)).height:
            ids[ABSENT] = absent
        (self.state() | State(ids)).write(path)


def renew(inputs: Inputs, folder: Path | None, *, full: bool) -> Renewal:
    """Fuse the inputs, with the ids and the decisions that `folder` has."""
    lineage, reason = None, "there was no earlier run"
    if folder and (previous := Previous.at(folder)):
        with inputs.clock.stage("compare"):
            lineage, reason = _lineage(previous, inputs.graph), "it was asked for"
    if folder:
        decisions = read_decisions(folder, inputs.graph, lineage)
        inputs = replace(inputs, settings=replace(inputs.settings, decisions=decisions))
    if lineage and not full:
        try:
            spliced, state, edits = update(inputs, lineage)
            return Renewal(spliced, Made(by_update=True, changed_records=edits.count), lambda: state)
        except FullRunNeeded as why:
            reason = str(why)
    tables = Tables(fuse_inputs(inputs, lineage))
    return Renewal(tables, Made(by_update=False, reason=reason), lambda: remember(tables, inputs))


def _absence(previous: Previous, graph: Graph) -> Absence:
    engine = LocalEngine()
    return Absence(
        engine,
        lambda task, table, _: engine.load(task(engine.collect(table))),
        engine.load(previous.state.tables.get(ABSENT, ABSENT_SCHEMA.to_frame())),
        [source.name for source in graph.sources],
    )


def _lineage(previous: Previous, graph: Graph) -> Lineage:
    absence, records = _absence(previous, graph), named_records(graph).with_columns(record=row_number())
    load = absence.engine.load
    returned = absence.returned(
        load(previous.retired),
        load(records),
        lambda: load(new_values(graph, records).select("record", text="source_value")),
    )
    lineage = trace(previous, graph)
    return lineage if returned is None else replace(lineage, returned=absence.engine.collect(returned))


def _absent(lineage: Lineage, graph: Graph) -> pl.DataFrame:
    def facts() -> Table | None:
        if not previous.intact(FACTS):
            return None
        return nw.from_native(previous.scan(FACTS).cast(dict.fromkeys(("source", "kind"), pl.String)))

    absence = _absence(previous := lineage.previous, graph)
    return absence.engine.collect(absence.after(absence.engine.load(lineage.old), facts))
