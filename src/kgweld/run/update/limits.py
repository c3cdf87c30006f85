"""When an update could be wrong, so that a full run takes its place."""

import hashlib
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import polars as pl

from kgweld.alignment.aliases.search import Aliases
from kgweld.graph import Kind
from kgweld.report.wording import percent
from kgweld.run.decisions.model import WRONG_MAPPING, Decisions
from kgweld.run.folder.digests import sha256
from kgweld.run.gates.limits import Gates
from kgweld.run.pipeline import Inputs
from kgweld.run.update import FullRunNeeded

# Below this a full run is about as quick.
LEAST_RECORDS = 2_000
# Since the last full run: the share of records that changed, and decisions that nothing has learned from.
MOST_CHANGED, MOST_DECISIONS = 0.1, 10
# For each record that the run joined: how many the finder misplaces, and how many it may have by now.
MOST_ERROR, MOST_MISPLACED = 0.08, 0.002


@dataclass(frozen=True)
class Drift:
    """What has built up since the last full run: records `changed`, and those that the finder `placed`."""

    updates: int = 0
    changed: int = 0
    placed: int = 0
    decisions: int = 0

    def after(self, changed: int, placed: int, decisions: int) -> "Drift":
        return Drift(
            self.updates + 1, self.changed + changed, self.placed + placed, self.decisions + decisions
        )

    def check(self, records: int, error: float) -> None:
        since = "since the last full run" if self.updates > 1 else "at once"
        if self.changed > MOST_CHANGED * records:
            raise FullRunNeeded(f"{percent(self.changed / records)} of the records changed {since}")
        if self.placed / records * error > MOST_MISPLACED:
            raise FullRunNeeded(f"more records changed {since} than an update could place reliably")
        if self.decisions > MOST_DECISIONS:
            raise FullRunNeeded(f"there are {self.decisions:,} new decisions to learn from")


def obstacle(inputs: Inputs) -> str | None:
    """Why this job is never updated: each of these makes one record's change bear on all the others."""
    graph, settings, kinds = inputs.graph, inputs.settings, inputs.graph.terms["kind"]
    blank_records = kinds.gather(graph.records["term"].unique()) == Kind.BLANK
    obstacles = {
        "the job is small": graph.records.height < LEAST_RECORDS,
        "the job has an ontology, rules or inference": inputs.ontology
        or settings.infer
        or (kinds == Kind.BLANK).sum() > blank_records.sum(),
        "the job has edges with attributes": Kind.EDGE in kinds,
        "the job has known values": inputs.known is not None,
        "the job has texts": inputs.texts,
        "the job has another method for alignment": not settings.align.is_default,
        "the job has another method for conflicts": not settings.conflicts.is_default,
        "the job has rules for merging": settings.never_merge or settings.always_merge,
        "the job hides a key": settings.hide,
    }
    found = next((reason for reason, holds in obstacles.items() if holds), None)
    return found or ("the job has a graph with aliases" if Aliases(graph).sources else None)


def setup(inputs: Inputs) -> dict[str, str]:
    """What must be as it was in the last run, under what to say if it is not."""
    settings = replace(inputs.settings, file=None, gates=Gates(), target_schema=None, decisions=Decisions())
    mappings = inputs.settings.decisions.of(WRONG_MAPPING)
    target = Path(inputs.settings.target_schema or "")
    aim = sha256(target) if target.is_file() else inputs.settings.target_schema
    return {
        # Statements are known by Polars' hashes, which may differ between its releases.
        "kgweld or Polars has another version": f"{version('kgweld')} {pl.__version__}",
        "a source was added, removed or renamed": repr([source.name for source in inputs.graph.sources]),
        "a decision about a mapping was made or undone": repr([d.claim() for d in mappings]),
        "the settings changed": hashlib.sha256(repr((settings, aim)).encode()).hexdigest(),
    }
