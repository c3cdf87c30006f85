"""The next run of a folder: an update where that is safe, else a full run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from kgweld.report.wording import counted
from kgweld.run.decisions.applying import read_decisions
from kgweld.run.identity.tracing import trace
from kgweld.run.pipeline import Inputs, fuse_inputs
from kgweld.run.previous import Previous
from kgweld.run.state import State
from kgweld.run.tables import Tables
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
        ids = State({"records": self.tables.records, "redirects": self.tables.redirects})
        (self.state() | ids).write(path)


def renew(inputs: Inputs, folder: Path | None, *, full: bool) -> Renewal:
    """Fuse the inputs, with the ids and the decisions that `folder` has."""
    lineage, reason = None, "there was no earlier run"
    if folder and (previous := Previous.at(folder)):
        with inputs.clock.stage("compare"):
            lineage, reason = trace(previous, inputs.graph), "it was asked for"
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
