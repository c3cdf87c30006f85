"""What conflict resolution hands on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import polars as pl

from kgweld.formats.writers.notebook import Shown


class Status(StrEnum):
    """What became of a claim."""

    ACCEPTED = "accepted"
    UNRESOLVED = "unresolved"
    SUPERSEDED = "superseded"
    REJECTED = "rejected"


STATUS = pl.Enum([status.value for status in Status])


@dataclass(frozen=True)
class Resolution(Shown):
    """The verdict on every claim.

    claims: the input's rows in order, with `status`, `probability` and `chosen` (this row spells a truth).
        A rounding or a part of a truth is accepted with it. A placeholder is rejected, and has no
        probability.
    truths: `entity`, `attribute`, `value`, `key`, `probability`, `status`, and `language` if the claims have
        it; each accepted value once, and the best guess of a tie. A method may add columns of its own.
    conflicts: `entity`, `attribute`, `value`, `status`, `probability`, `sources`, `kind`, `reason`; a row for
        each value of a disputed fact, real conflicts first. `kind` is real, outdated, rounding or format.
    trust: `source`, `attribute` (null for the source as a whole), `accuracy`, `claims`, and `compared`: how
        many of them another source could check. With none compared, the accuracy is only the prior.
    copying: `source`, `other`, `attribute`, `dependence` (0 to 1); each pair once, the strongest first.
        `original` is the one that the other copies, where the data shows it, and `reason` says how.
    attributes: `attribute`, `many_valued`, `basis` (learned or given), `rule`, `facts`, and `disputed`:
        the facts of which some value was not accepted.
    learned: what `resolve_claims` needs to judge further claims of these sources alike.
    """

    _shown = ("truths", "trust")

    claims: pl.DataFrame
    truths: pl.DataFrame
    trust: pl.DataFrame
    attributes: pl.DataFrame
    learned: dict[str, pl.DataFrame] = field(repr=False)
    list_conflicts: Callable[[], pl.DataFrame] = field(repr=False)
    list_copying: Callable[[], pl.DataFrame] = field(repr=False)

    @cached_property
    def conflicts(self) -> pl.DataFrame:
        """Written on first use: at millions of claims, the sentences cost as much as the decisions."""
        return self.list_conflicts()

    @cached_property
    def copying(self) -> pl.DataFrame:
        """Traced on first use."""
        return self.list_copying()

    def summary(self) -> str:
        """What was decided, in a line."""
        unresolved = (self.truths["status"] == Status.UNRESOLVED.value).sum()
        return summarised(len(self.truths), len(self.claims), self.attributes, int(unresolved))


def summarised(truths: int, claims: int, attributes: pl.DataFrame, unresolved: int) -> str:
    disputed = attributes["disputed"].sum()
    return f"Truths: {truths:,}, from {claims:,} claims. Disputed: {disputed:,}. Unresolved: {unresolved:,}."
