"""`decide`: tell a run folder what is so."""

import getpass
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from kgweld.errors import UsageError
from kgweld.formats import SourceLike
from kgweld.formats.writers.notebook import Shown
from kgweld.report.wording import counted
from kgweld.run.decisions import Decision
from kgweld.run.decisions.deciding import APPLIED, Decider
from kgweld.run.decisions.model import DIFFERENT, SAME
from kgweld.run.decisions.naming import Given
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.folder.output import PathLike
from kgweld.run.review.answers import Answered, read_answers

MOST_LISTED = 20

Things = Sequence[Given]


@dataclass(frozen=True)
class Decided(Shown):
    """What was added to the log, and what was undone.

    decisions: all that were ever made, with the `state` of each: pending, applied, dormant or undone.
    """

    _shown = ("decisions",)

    added: tuple[Decision, ...]
    undone: tuple[Decision, ...]
    decisions: pl.DataFrame = field(repr=False)
    _lines: Sequence[str] = field(repr=False)

    def summary(self) -> str:
        """What the command prints."""
        return "\n".join(self._lines)


def decide(
    run: PathLike,
    *,
    same: Sequence[Things] | Sequence[str] = (),
    different: Sequence[Things] | Sequence[str] = (),
    values: Sequence[tuple[Given, str, str]] | tuple[str, str, str] = (),
    wrong_mappings: Sequence[tuple[Given, Given]] | tuple[str, str] = (),
    sheet: SourceLike | None = None,
    undo: int | Collection[int] = (),
    by: str | None = None,
    note: str | None = None,
) -> Decided:
    """Add to the log that every later `fuse` into the folder `run` obeys, all or none. With nothing, list it.

    A record is `SOURCE:ID`, a source and an id, or anything else that `explain` takes. An entity stands for
    all its records. Each argument is a list of decisions, or one that holds no tuple.

    Args:
        same: two or more records that are one thing.
        different: two or more records of which no two are.
        values: an entity or a record, a property, and its right value, as conflicts.csv spells them.
        wrong_mappings: two columns, properties or classes, as `SOURCE:TERM`, that do not mean the same.
        sheet: a file or frame from `review`, with answers.
        undo: the numbers of decisions to take back.
        by: who decided; the login name unless given.
        note: why.

    Raises:
        ContradictionError: with the `chain` of earlier decisions that these go against.
    """
    decider = Decider(RunFolder(Path(run)))
    answered = Answered() if sheet is None else read_answers(sheet, decider)
    asked = [
        *(d for things in _each(same, "same") for d in decider.among(SAME, things)),
        *(d for things in _each(different, "different") for d in decider.among(DIFFERENT, things)),
        *(decider.value(entity, name, value) for entity, name, value in _each(values, "values", 3)),
        *(decider.wrong_mapping(*two) for two in _each(wrong_mappings, "wrong_mappings", 2)),
        *answered.decisions,
    ]
    numbers = [undo] if isinstance(undo, int) else list(undo)
    if not (asked or numbers or sheet is not None):
        table = decider.table()
        return Decided((), (), table, _listed(decider, table))
    before = decider.log.read()
    saved = dict.fromkeys(decider.append(asked, numbers, by or _login(), note))
    added = tuple(decision for decision in saved if decision.number > before.last())
    undone = tuple(decision for decision in before.standing() if decision.number in numbers)
    lines = _reported(added, undone, len(saved) - len(added), answered.idle)
    if added or undone:
        lines.append(f"To apply this, run kgweld fuse again with -o {shlex.quote(str(run))}.")
    return Decided(added, undone, decider.table(), lines or ["Nothing was decided."])


def _each(given: Sequence[Any], name: str, size: int | None = None) -> Sequence[Sequence[Any]]:
    groups = [given] if len(given) and not any(isinstance(item, list | tuple) for item in given) else given
    for group in groups:
        if not isinstance(group, list | tuple) or len(group) < 2 or size not in (None, len(group)):
            raise UsageError(
                f"Each decision in `{name}` is a tuple of {size or 'two or more'}, not {group!r}."
            )
    return [[item if isinstance(item, list | tuple) else str(item) for item in group] for group in groups]


def _login() -> str | None:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return None


def _listed(decider: Decider, table: pl.DataFrame) -> list[str]:
    made = decider.log.read().decisions
    rows = table["number", "state"].iter_rows()
    lines = [f"{made[number]}" + ("" if state == APPLIED else f" [{state}]") for number, state in rows]
    return lines or ["No decisions yet. `kgweld review` lists what is most worth deciding."]


def _reported(added: Sequence[Decision], undone: Sequence[Decision], repeated: int, idle: int) -> list[str]:
    lines = [f"Undid #{decision.number} {decision.claim()}." for decision in undone]
    lines += [f"Saved #{decision.number} {decision.claim()}." for decision in added]
    if len(lines) > MOST_LISTED:
        lines[MOST_LISTED:] = [f"And {len(lines) - MOST_LISTED:,} more."]
    if repeated:
        lines.append(f"The log had {counted(repeated, 'decision')} of these already.")
    if idle:
        lines.append(
            f"Passed over {counted(idle, 'answer')}: a value is decided by yes to the right one, "
            "and a mapping stays unless the answer is no."
        )
    return lines
