"""The log before a run and after it: sources may have been renamed, and records removed or brought back."""

import logging
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import polars as pl

from kgweld.errors import InputError
from kgweld.graph import Graph
from kgweld.report.wording import counted
from kgweld.run.decisions.consistency import Groups
from kgweld.run.decisions.entries import Contents, Entry, renamed, reworded
from kgweld.run.decisions.facts import decided_facts
from kgweld.run.decisions.log import DecisionLog
from kgweld.run.decisions.model import (
    Decision,
    Decisions,
    Name,
    erased,
    is_erased,
    names_frame,
)
from kgweld.run.decisions.moves import refuse_renumbered, renamed_sources, with_new_ids
from kgweld.run.decisions.naming import with_entities
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.folder.layout import FACTS, read_manifest
from kgweld.run.identity.tracing import Lineage
from kgweld.run.pipeline import Run
from kgweld.run.stages.entities import named_records

MOST_LISTED = 10
_log = logging.getLogger("kgweld")
_WORD = re.compile(r"\w+")


def read_decisions(folder: Path, graph: Graph, lineage: Lineage | None) -> Decisions:
    """What the log in `folder` says of these sources."""
    log = DecisionLog(folder)
    contents = log.read()
    if not contents.decisions:
        return Decisions()
    refuse_renumbered(contents.standing(), lineage, log.file)
    renames = renamed_sources(contents.standing(), lineage, graph)
    standing = with_new_ids([renamed(d, renames) for d in contents.standing()], lineage, graph)
    standing = _restored(standing, named_records(graph))
    Groups(standing).refuse_contradictions(log.file)
    return Decisions(tuple(standing), contents.last())


def _old_values(folder: Path, condition: pl.Expr) -> pl.DataFrame:
    """`source`, `id` and `value` from the run that is being replaced, if it can still be read."""
    columns = "source", "id", pl.col("source_value").alias("value")
    try:
        return RunFolder(folder).read(FACTS, lambda f: f.filter(condition).select(columns).unique())
    except InputError:
        return pl.DataFrame(schema=dict.fromkeys(("source", "id", "value"), pl.String))


def _restored(decisions: Collection[Decision], records: pl.DataFrame) -> list[Decision]:
    """With the ids of the removed records that have come back."""
    sources = {name.source for decision in decisions for name in decision.records() if is_erased(name.id)}
    missing = {name for decision in decisions for name in decision.records()}
    rows = records.filter(pl.col("source").is_in(sources))["source", "id"].iter_rows()
    back = {
        known: Name(source, id_) for source, id_ in rows if (known := Name(source, erased(id_))) in missing
    }
    return [decision.with_names(lambda name: back.get(name, name)) for decision in decisions]


def settle_decisions(folder: Path, run: Run, records: pl.DataFrame) -> dict[str, object]:
    """Bring the log into line with a run that is about to replace the old. Gives its part of the manifest.

    `records` has the `source` and `id` of that run's records: at least of all that the log names.
    """
    log, decisions = DecisionLog(folder), run.settings.decisions
    if renames := renamed_sources(log.read().decisions.values(), run.lineage, run.graph):
        log.rename(list(renames.items()))
    for old, new in renames.items():
        _log.warning("the source %s is now %s, and its decisions follow it.", old, new)
    if log.file.exists():
        log.reword(lambda contents: _up_to_date(contents, folder, run, records))
    dormant = _dormant(run, records)
    waiting = set((read_manifest(folder) or {}).get("dormant_decisions", ()))
    if fresh := [f"#{number}" for number in dormant if number not in waiting]:
        listed = ", ".join(fresh[:MOST_LISTED]) + ", …" * (len(fresh) > MOST_LISTED)
        _log.warning(
            "%s (%s) will wait, since a record, value or source that is named there is gone.",
            counted(len(fresh), "decision"),
            listed,
        )
    return {"decisions": decisions.last, "dormant_decisions": dormant}


def _dormant(run: Run, records: pl.DataFrame) -> list[int]:
    """The numbers of the decisions that have nothing to act on. One about a value must be upheld."""
    decisions = run.settings.decisions
    upheld = decided_facts(run.verdicts.merged, decisions)
    present = with_entities({name for d in decisions.standing for name in d.records()}, records)
    sources = {source.name for source in run.graph.sources}

    def acts(decision: Decision) -> bool:
        if decision.value is not None and decision.number not in upheld:
            return False
        return all(
            name in present if decision.records() else name.source in sources for name in decision.names()
        )

    return [decision.number for decision in decisions.standing if not acts(decision)]


def _up_to_date(log: Contents, folder: Path, run: Run, records: pl.DataFrame) -> dict[int, Entry]:
    """New entries for those that hold a former id, or a removed record's id or values. Undone ones too."""
    decisions = _restored(with_new_ids(log.decisions.values(), run.lineage, run.graph), records)
    # A source that is only left out has removed nothing, and what is masked in a note cannot come back.
    sources = {source.name for source in run.graph.sources}
    named = {n for d in decisions for n in d.records() if n.source in sources and not is_erased(n.id)}
    gone = named - with_entities(named, records).keys()
    words = _words_of(gone, folder)
    entries = {entry.get("number"): entry for entry in log.entries}
    changed: dict[int, Entry] = {}
    secrets: dict[int, set[str] | None] = {}
    for decision in decisions:
        if theirs := gone.intersection(decision.records()):
            secrets[decision.number] = (
                set[str]().union(*(words[n] for n in theirs)) if theirs <= words.keys() else None
            )
            decision = replace(
                decision.with_names(
                    lambda name: Name(name.source, erased(name.id)) if name in gone else name
                ),
                value=decision.value and erased(decision.value.strip()),
                note=_masked(decision.note, secrets[decision.number]),
            )
        if decision != log.decisions[decision.number]:
            changed[decision.number] = reworded(entries[decision.number], decision)
    for entry in log.entries:
        if entry.get("undo") in secrets and isinstance(entry.get("note"), str):
            changed[entry["number"]] = entry | {"note": _masked(entry["note"], secrets[entry["undo"]])}
    return changed


def _words_of(names: Collection[Name], folder: Path) -> dict[Name, set[str]]:
    """The words of these records' ids and values."""
    if not names:
        return {}
    wanted = names_frame(names)
    said = _old_values(folder, pl.col("id").is_in(wanted["id"].implode())).join(wanted, on=["source", "id"])
    texts = said.group_by("source", "id").agg(pl.col("value").drop_nulls())
    return {Name(source, id_): _words([id_, *values]) for source, id_, values in texts.iter_rows()}


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in _WORD.findall(text.casefold())}


def _masked(note: str | None, secrets: set[str] | None) -> str | None:
    """A note without the words of a removed record, or nothing if those are not known."""
    if note is None or secrets is None:
        return None
    return _WORD.sub(lambda word: "…" if word[0].casefold() in secrets else word[0], note)
