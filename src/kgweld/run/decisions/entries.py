"""The text of the log: a header, then one JSON object on each line."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from kgweld.errors import InputError
from kgweld.run.decisions.model import KINDS, VALUE, WRONG_MAPPING, Decision, Name

FORMAT, FORMAT_VERSION = "kgweld-decisions", 1
HEADER = {"format": FORMAT, "format_version": FORMAT_VERSION}

Entry = dict[str, Any]


@dataclass
class Contents:
    """A log as it was read.

    entries: its lines but the header. `whole`: there is a header, and the last line has its end.
    decisions: all that were ever made, by number, with today's names of the sources.
    """

    entries: list[Entry] = field(default_factory=list)
    whole: bool = False
    decisions: dict[int, Decision] = field(default_factory=dict)
    undone: set[int] = field(default_factory=set)
    numbers: set[int] = field(default_factory=set)

    def last(self) -> int:
        return max(self.numbers, default=0)

    def standing(self) -> list[Decision]:
        return [decision for number, decision in self.decisions.items() if number not in self.undone]

    def take(self, entry: Entry) -> None:
        """Raises ValueError, KeyError or TypeError at what is no entry."""
        self.entries.append(entry)
        if "renamed" in entry:
            renames = {_text(entry["renamed"]): _text(entry["to"])}
            self.decisions = {number: renamed(d, renames) for number, d in self.decisions.items()}
            return
        if type(number := entry["number"]) is not int or number < 1 or number in self.numbers:
            raise ValueError(f"its number must be one that is not used yet, such as {self.last() + 1}")
        self.numbers.add(number)
        if "undo" not in entry:
            self.decisions[number] = _decision(entry)
        elif entry["undo"] in self.decisions:
            self.undone.add(entry["undo"])
        else:
            raise ValueError(f"it undoes {entry['undo']}, which is no decision above it")


def renamed(decision: Decision, renames: Mapping[str, str]) -> Decision:
    return decision.with_names(lambda name: Name(renames.get(name.source, name.source), name.id))


@lru_cache(maxsize=1)
def parse(data: bytes, file: Path) -> Contents:
    """The result is shared between callers, who must not change it."""
    lines = data.split(b"\n")
    contents, has_header = Contents(), False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            # A writer died before it ended this line, so it never reported the decision as saved.
            # One whose braces are closed was mistyped instead, and must not be dropped.
            if number == len(lines) and line.count(b"{") != line.count(b"}"):
                break
            raise _damaged("it is not JSON in UTF-8", file, number) from None
        if not has_header:
            _check_header(entry, file, number)
            has_header = True
            continue
        try:
            contents.take(entry)
        except KeyError as error:
            raise _damaged(f"it lacks {error}", file, number) from None
        except TypeError:
            raise _damaged("it is not shaped like the other lines", file, number) from None
        except ValueError as error:
            raise _damaged(str(error), file, number) from None
    contents.whole = has_header and not lines[-1]
    return contents


def as_line(entry: Mapping[str, Any]) -> bytes:
    # Half a surrogate pair, as a shell of another encoding can give, becomes its JSON escape.
    return json.dumps(entry, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def as_entry(decision: Decision) -> Entry:
    key = _key_of(decision.kind)
    sides = {
        side: {"source": name.source, key: name.id}
        for side, name in zip(_sides_of(decision.kind), decision.names(), strict=True)
    }
    rest = {name: getattr(decision, name) for name in ("property", "value", "by", "time", "note")}
    said = {name: text for name, text in rest.items() if text is not None}
    return {"number": decision.number, "decision": decision.kind, **sides, **said}


def reworded(entry: Entry, decision: Decision) -> Entry:
    """The entry for `decision`, with its sources named as in the old `entry`, which renames may follow."""
    new = as_entry(decision)
    return new | {side: new[side] | {"source": entry[side]["source"]} for side in _sides_of(decision.kind)}


def _decision(entry: Entry) -> Decision:
    if (kind := entry["decision"]) not in KINDS:
        raise ValueError(f"its decision must be one of {', '.join(KINDS)}")
    left, *right = (
        Name(_text(entry[side]["source"]), _text(entry[side][_key_of(kind)])) for side in _sides_of(kind)
    )
    said = {name: _text(entry[name]) for name in ("property", "value") if kind == VALUE}
    said |= {name: _text(entry[name]) for name in ("by", "time", "note") if entry.get(name) is not None}
    return Decision(kind, left, right[0] if right else None, number=entry["number"], **said)


def _sides_of(kind: str) -> tuple[str, ...]:
    return ("record",) if kind == VALUE else ("left", "right")


def _key_of(kind: str) -> str:
    return "term" if kind == WRONG_MAPPING else "id"


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{json.dumps(value)} must be text in quotes")
    return value.encode(errors="replace").decode()


def _check_header(entry: object, file: Path, line: int) -> None:
    if not isinstance(entry, dict) or entry.get("format") != FORMAT:
        raise InputError(
            "this is not a log of kgweld's decisions.",
            file=file,
            line=line,
            remedy=f"Move it away or, if it is one, put this line first: {json.dumps(HEADER)}",
        )
    if (version := entry.get("format_version")) != FORMAT_VERSION:
        raise InputError(
            f"this log has format {version}, and this kgweld knows {FORMAT_VERSION}.",
            file=file,
            remedy="Use the kgweld that wrote it.",
        )


def _damaged(reason: str, file: Path, line: int) -> InputError:
    return InputError(
        f"this entry cannot be read: {reason}.", file=file, line=line, remedy="Mend or delete it."
    )
