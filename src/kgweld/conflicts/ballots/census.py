"""The counts of a whole ballot that learning from a sample of it needs."""

from dataclasses import dataclass

import polars as pl

from kgweld.conflicts.ballots.ballot import Ballot
from kgweld.conflicts.sources.reliability import VOICE

MOST_LABELS = 10


@dataclass(frozen=True)
class Census:
    """`sources` is the ballot's.

    voices: `source`, `attribute`, and the `size` of its vote.
    attributes: `attribute`, its number of `items`, and its `labels` up to one more than the most.
    """

    voices: pl.DataFrame
    attributes: pl.DataFrame
    sources: pl.DataFrame

    @property
    def votes(self) -> int:
        return int(self.voices["size"].cast(pl.Int64).sum())


def take_census(ballot: Ballot) -> Census:
    attributes = ballot.values.group_by("attribute").agg(
        items=pl.col("item").n_unique(), labels=_some(pl.col("label"))
    )
    return Census(ballot.votes.group_by(VOICE).len("size"), attributes, ballot.sources)


def pooled(parts: Census) -> Census:
    """One census from the rows of several, whose ballots share no item."""
    attributes = parts.attributes.group_by("attribute")
    return Census(
        parts.voices.group_by(VOICE).sum(),
        attributes.agg(pl.col("items").sum(), _some(pl.col("labels").explode())),
        parts.sources.group_by("source").sum(),
    )


def _some(labels: pl.Expr) -> pl.Expr:
    return labels.unique().head(MOST_LABELS + 1)
