"""The log of a run folder. Writers take turns, and each change is on the disk whole or not at all."""

import datetime
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl
from filelock import FileLock

from kgweld.errors import InputError
from kgweld.run.decisions.consistency import Groups
from kgweld.run.decisions.entries import HEADER, Contents, Entry, as_entry, as_line, parse
from kgweld.run.decisions.model import Decision
from kgweld.run.folder.layout import DECISIONS, WORKSHOP
from kgweld.run.folder.output import reporting_os_errors, sync

# Given the decisions that stand and the new ones, it raises if they may not be added.
Check = Callable[[Sequence[Decision], Sequence[Decision]], None]


class DecisionLog:
    """It knows nothing of the run: `Decider` checks that what is named exists."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.file = self.folder / DECISIONS

    def read(self) -> Contents:
        try:
            return parse(self.file.read_bytes(), self.file)
        except FileNotFoundError:
            return Contents()
        except OSError as error:
            raise InputError(
                f"cannot be read: {error.strerror}.", file=self.file, remedy="Check its permissions."
            ) from error

    def standing(self) -> list[Decision]:
        """The decisions that were not undone, the oldest first."""
        return self.read().standing()

    def last(self) -> int:
        """The number of the last entry, which may be an undo."""
        return self.read().last()

    def about(self, records: pl.DataFrame) -> list[Decision]:
        """The standing decisions that name one of these records, given by `source` and `id`."""
        wanted = set(records.select("source", "id").iter_rows())
        return [decision for decision in self.standing() if not wanted.isdisjoint(decision.records())]

    def append(
        self,
        decisions: Sequence[Decision],
        undo: Collection[int] = (),
        by: str | None = None,
        note: str | None = None,
        check: Check | None = None,
    ) -> list[Decision]:
        """Undo and add, all or none. Gives each decision as the log has it: none is saved twice."""
        time = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        with self._locked() as log:
            undone = self._to_undo(log, undo)
            standing = [decision for decision in log.standing() if decision.number not in undone]
            held = {decision.meaning(): decision for decision in standing}
            new: dict[object, Decision] = {}
            for decision in decisions:
                if decision.meaning() not in held:
                    new.setdefault(decision.meaning(), replace(decision, number=0))
            if new and check:
                check(standing, list(new.values()))
            if new:
                Groups([*standing, *new.values()]).refuse_contradictions()
            made = {name: text for name, text in {"by": by, "time": time, "note": note}.items() if text}
            entries: list[Entry] = [
                {"number": number, "undo": old, **made} for number, old in enumerate(undone, log.last() + 1)
            ]
            for number, decision in enumerate(new.values(), log.last() + len(undone) + 1):
                stamped = replace(decision, number=number, time=time, by=by, note=decision.note or note)
                held[decision.meaning()] = stamped
                entries.append(as_entry(stamped))
            self._add(log, entries)
        return [held[decision.meaning()] for decision in decisions]

    def rename(self, renames: Sequence[tuple[str, str]]) -> None:
        """From now on, the decisions so far are about these sources' new names."""
        with self._locked() as log:
            self._add(log, [{"renamed": old, "to": new} for old, new in renames])

    def reword(self, changes: Callable[[Contents], Mapping[int, Entry]]) -> None:
        """Replace the entries of some numbers. Only a record that goes, returns or changes its id does so."""
        with self._locked() as log:
            if changed := changes(log):
                self._replace([changed.get(entry.get("number", 0), entry) for entry in log.entries])

    def _to_undo(self, log: Contents, numbers: Collection[int]) -> list[int]:
        for number in numbers:
            if number not in log.decisions:
                raise InputError(
                    f"there is no decision #{number}.",
                    file=self.file,
                    remedy="`kgweld decide RUN` lists them.",
                )
        return sorted(set(numbers) - log.undone)

    @contextmanager
    def _locked(self) -> Iterator[Contents]:
        with reporting_os_errors(self.file):
            (self.folder / WORKSHOP).mkdir(exist_ok=True)
            with FileLock(self.folder / WORKSHOP / "decisions.lock"):
                self._draft.unlink(missing_ok=True)
                try:
                    yield self.read()
                finally:
                    self._draft.unlink(missing_ok=True)

    @property
    def _draft(self) -> Path:
        target = self.file.resolve()
        return target.with_name(f".{target.name}.draft")

    def _add(self, log: Contents, entries: Sequence[Entry]) -> None:
        """One line that is cut short is ignored. Of several lines some could last, so those go by a copy."""
        if len(entries) == 1 and log.whole:
            with self.file.open("ab") as file:
                file.write(as_line(entries[0]))
            sync(self.file)
        elif entries:
            self._replace([*log.entries, *entries])

    def _replace(self, entries: Sequence[Entry]) -> None:
        self._draft.touch()
        if self.file.exists():
            shutil.copymode(self.file, self._draft)
        self._draft.write_bytes(b"".join(map(as_line, [HEADER, *entries])))
        sync(self._draft)
        self._draft.replace(self.file.resolve())
