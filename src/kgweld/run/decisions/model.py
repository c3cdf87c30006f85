"""A decision, and the decisions that a run is given."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import NamedTuple

import polars as pl

from kgweld.graph.vocabulary import local_name

SAME, DIFFERENT, VALUE, WRONG_MAPPING = KINDS = "same", "different", "value", "wrong mapping"

_ERASED = re.compile(r"erased:[0-9a-f]{24}")


def is_erased(text: str) -> bool:
    return bool(_ERASED.fullmatch(text))


def erased(text: str) -> str:
    """What stands for a removed record's id or value: enough to know it again, should it come back."""
    if is_erased(text):
        return text
    return "erased:" + blake2b(text.encode(), digest_size=12, person=b"kgweld-log").hexdigest()


class Name(NamedTuple):
    """A record of a source or, in a mapping, one of its terms."""

    source: str
    id: str

    def __str__(self) -> str:
        return f"{self.source}:{'(removed)' if is_erased(self.id) else self.id}"


def names_frame(names: Iterable[Name]) -> pl.DataFrame:
    return pl.DataFrame(sorted(set(names)), {"source": pl.String, "id": pl.String}, orient="row")


@dataclass(frozen=True)
class Decision:
    """A value is named as a source states it: the record `left` gives `value` for its own `property`.

    Decisions are equal if they say the same in the same words, whoever made them and when.
    """

    kind: str
    left: Name
    right: Name | None = None
    property: str | None = None
    value: str | None = None
    number: int = field(default=0, compare=False)
    time: str | None = field(default=None, compare=False)
    by: str | None = field(default=None, compare=False)
    note: str | None = field(default=None, compare=False)

    def names(self) -> tuple[Name, ...]:
        return (self.left, self.right) if self.right else (self.left,)

    def records(self) -> tuple[Name, ...]:
        return () if self.kind == WRONG_MAPPING else self.names()

    def meaning(self) -> tuple[object, ...]:
        """Equal for two decisions that differ only in which side comes first."""
        return self.kind, frozenset(self.names()), self.property, self.value

    def with_names(self, change: Callable[[Name], Name]) -> "Decision":
        return replace(self, left=change(self.left), right=self.right and change(self.right))

    def claim(self) -> str:
        """What it says, in words."""
        if self.kind == VALUE:
            value = "a value" if is_erased(self.value or "") else f'"{self.value}"'
            name = self.property or ""
            return (
                f"{value} is the right {local_name(name) if '://' in name else name}, as {self.left} gives it"
            )
        verb = {SAME: "is the same as", DIFFERENT: "is not the same as", WRONG_MAPPING: "does not map to"}
        return f"{self.left} {verb[self.kind]} {self.right}"

    def __str__(self) -> str:
        made = ", ".join(filter(None, [self.by, (self.time or "")[:10]]))
        remark = ": ".join(filter(None, [made, self.note]))
        return (f"#{self.number} " if self.number else "") + self.claim() + (f" ({remark})" if remark else "")


@dataclass(frozen=True)
class Decisions:
    """The log as a run found it. `last` is the number of its last entry."""

    standing: tuple[Decision, ...] = ()
    last: int = 0

    def of(self, *kinds: str) -> list[Decision]:
        return [decision for decision in self.standing if decision.kind in kinds]

    def records(self) -> pl.DataFrame:
        """`source` and `id` of each record that is named."""
        return names_frame(name for decision in self.standing for name in decision.records())
