"""What conflict resolution hands on."""

from dataclasses import dataclass
from enum import StrEnum

import polars as pl


class Status(StrEnum):
    """What became of a claim."""

    ACCEPTED = "accepted"
    UNRESOLVED = "unresolved"
    SUPERSEDED = "superseded"
    REJECTED = "rejected"


@dataclass(frozen=True)
class Resolution:
    """The verdict on every claim.

    claims: the input's rows in order, with `status`, `probability` and `chosen` (this row spells a truth).
        A rounding or a part of a truth is accepted with it. A placeholder is rejected, and has no probability.
    truths: `entity`, `attribute`, `value`, `key`, `probability`, `status`, and `language` if the claims have it;
        each accepted value once, and the best guess of a tie. A method may add columns of its own.
    conflicts: `entity`, `attribute`, `value`, `status`, `probability`, `sources`, `kind`, `reason`; a row for
        each value of a disputed fact, real conflicts first. `kind` is real, outdated, rounding or format.
    trust: `source`, `attribute` (null for the source as a whole), `accuracy`, `claims`, and `compared`: how many
        of them another source could check. With none compared, the accuracy is only the prior.
    copying: `source`, `other`, `attribute`, `dependence` (0 to 1); each pair once, the strongest first.
        Shared errors show that two sources depend on each other, not which one copied.
    attributes: `attribute`, `many_valued`, `basis` (learned or given), `rule`, `facts`, `disputed`.
    """

    claims: pl.DataFrame
    truths: pl.DataFrame
    conflicts: pl.DataFrame
    trust: pl.DataFrame
    copying: pl.DataFrame
    attributes: pl.DataFrame

    def summary(self) -> str:
        """What was decided, in a line."""
        facts = self.conflicts.unique(["entity", "attribute", "kind"])["kind"]
        unresolved = (self.truths["status"] == Status.UNRESOLVED).sum()
        return (
            f"{len(self.truths):,} truths from {len(self.claims):,} claims; sources: {self.trust['source'].n_unique():,}; "
            f"real conflicts: {(facts == 'real').sum():,}; unresolved: {unresolved:,}."
        )
