"""`explain`: why two records were or were not joined, where each value came from, and why a fact follows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import polars as pl

from kgweld.errors import InputError, UsageError
from kgweld.formats.writers.notebook import Shown
from kgweld.run.documents.lookup import facts_of_new_entity
from kgweld.run.documents.telling import from_text
from kgweld.run.explain.explanation import Inquiry
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.folder.output import PathLike

if TYPE_CHECKING:
    from kgweld.formats import SourceLike
    from kgweld.reasoning import Proof
    from kgweld.run.stages.linking import Sources


@dataclass(frozen=True)
class Explanation(Shown):
    """The rows of a run's files that bear on one or two entities, and what they say.

    joined: whether the two ids are one entity; None if only one was given.
    extracted: what texts among the sources say of them.
    """

    joined: bool | None
    records: pl.DataFrame = field(repr=False)
    pairs: pl.DataFrame = field(repr=False)
    evidence: pl.DataFrame = field(repr=False)
    facts: pl.DataFrame = field(repr=False)
    extracted: pl.DataFrame = field(repr=False)
    lines: tuple[str, ...] = field(repr=False)

    def summary(self) -> str:
        """What the command prints."""
        return "\n".join(self.lines)


@dataclass(frozen=True)
class Proved:
    """Why a fact holds. `proof` is None if it does not follow."""

    proof: "Proof | None"
    _text: str = field(repr=False)

    def summary(self) -> str:
        """What the command prints."""
        return self._text


@overload
def explain(run: PathLike, id: str, other: str | None = None) -> Explanation: ...
@overload
def explain(
    run: "Sources | SourceLike",
    *,
    fact: Sequence[str],
    rules: PathLike | None = None,
    profile: str = "owl-rl",
) -> Proved: ...
def explain(
    run: Any,
    id: str | None = None,
    other: str | None = None,
    *,
    fact: Sequence[str] | None = None,
    rules: PathLike | None = None,
    profile: str = "owl-rl",
) -> Explanation | Proved:
    """Explain one entity of the run folder `run`, why two records are or are not one, or why a fact follows.

    Args:
        id, other: a record's id or IRI, `SOURCE:ID` where ids repeat, or an entity's id, IRI or name.
        fact: a subject, predicate and object to prove, from a run or from any sources. Each is an id as
            above, an IRI or its last part, `a`, or a literal.
        rules, profile: what the proof may use, as in `reason`.
    """
    if fact is not None and id is None:
        from kgweld.run.explain.proving import prove
        from kgweld.run.query.dataset import Dataset

        return Proved(*prove(Dataset(run), fact, rules, profile))
    if id is None or fact is not None or rules is not None:
        raise UsageError("Give a run folder and one or two ids, or else sources and a fact to prove.")
    folder = RunFolder(Path(run))
    try:
        inquiry = Inquiry(folder, [folder.find(str(given)) for given in (id, other) if given is not None])
    except InputError:
        if other is not None or (extracted := facts_of_new_entity(folder, str(id))).is_empty():
            raise
        nothing, lines = pl.DataFrame(), ("Only texts name this entity.", *from_text(extracted))
        return Explanation(None, nothing, nothing, nothing, nothing, extracted, lines)
    joined = None if other is None else len(inquiry.entities) == 1
    return Explanation(
        joined,
        inquiry.records,
        inquiry.pairs,
        inquiry.evidence,
        inquiry.facts,
        inquiry.extracted,
        tuple(inquiry.lines()),
    )
