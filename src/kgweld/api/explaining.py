"""`explain`: why two records were or were not joined, and where each value came from."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from kgweld.run.explanation import Inquiry
from kgweld.run.lookup import RunFolder
from kgweld.run.output import PathLike


@dataclass(frozen=True)
class Explanation:
    """The rows of a run's files that bear on one or two entities, and what they say.

    joined: whether the two ids are one entity; None if only one was given.
    """

    joined: bool | None
    records: pl.DataFrame = field(repr=False)
    pairs: pl.DataFrame = field(repr=False)
    evidence: pl.DataFrame = field(repr=False)
    facts: pl.DataFrame = field(repr=False)
    lines: tuple[str, ...] = field(repr=False)

    def summary(self) -> str:
        """What the command prints."""
        return "\n".join(self.lines)


def explain(run: PathLike, id: str, other: str | None = None) -> Explanation:
    """Explain one entity of the run folder `run`, or why two records are or are not one.

    An id is a record's id or IRI, `SOURCE:ID` where ids repeat, or an entity's id, IRI or name.
    """
    folder = RunFolder(Path(run))
    inquiry = Inquiry(folder, [folder.find(str(given)) for given in (id, other) if given is not None])
    joined = None if other is None else len(inquiry.entities) == 1
    return Explanation(
        joined, inquiry.records, inquiry.pairs, inquiry.evidence, inquiry.facts, tuple(inquiry.lines())
    )
