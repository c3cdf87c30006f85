"""The JSON API for reviewing: questions, decisions, and applying them."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import polars as pl
from fastapi import APIRouter
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from kgweld.api.workbench import Progress, View
from kgweld.graph.model import NAMED_PAIR
from kgweld.run.browsing.pairs import Pair, as_pairs
from kgweld.run.decisions import Decision
from kgweld.server.asking import PAGE, Bench, Limit, Offset, Seen
from kgweld.server.reading import Listing, listing, resolve

router = APIRouter(tags=["Deciding"])

MOST_AT_ONCE = 1000

# Encoding refuses the halves of characters that JSON can spell.
Text = Annotated[str, Field(max_length=100_000), AfterValidator(lambda text: text.encode().decode())]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Reference(_Strict):
    """A record by its id, or in a mapping a column or property by its header or IRI."""

    source: Text
    id: Text


class OnPair(_Strict):
    """Each side may also be `SOURCE:ID`, or an IRI."""

    decision: Literal["same", "different", "wrong mapping"]
    left: Reference | Text
    right: Reference | Text

    def checked(self, view: View) -> Decision:
        decider = view.decider
        make = {"same": decider.same, "different": decider.different, "wrong mapping": decider.wrong_mapping}
        left, right = (
            end if isinstance(end, str) else (end.source, end.id) for end in (self.left, self.right)
        )
        return make[self.decision](left, right)


class OnValue(_Strict):
    """The true value, spelled as the conflict spells it."""

    decision: Literal["value"]
    entity: Text
    property: Text
    value: Text

    def checked(self, view: View) -> Decision:
        return view.decider.value(
            view.record(self.entity, resolve(view, self.entity)), self.property, self.value
        )


class Change(_Strict):
    """`undo` holds the numbers of earlier decisions."""

    decisions: list[Annotated[OnPair | OnValue, Field(discriminator="decision")]] = Field(
        [], max_length=MOST_AT_ONCE
    )
    undo: list[int] = Field([], max_length=MOST_AT_ONCE)
    by: Text = "workbench"
    note: Text | None = None


class Logged(BaseModel):
    """A decision in the log, and what it says in words."""

    number: int
    decision: str
    text: str

    @classmethod
    def of(cls, decision: Decision) -> Self:
        return cls(number=decision.number, decision=decision.kind, text=decision.claim())


@dataclass(frozen=True)
class Question:
    """`why` says what an answer would teach."""

    pair: Pair
    why: str


@router.get("/review")
def review(view: Seen, offset: Offset = 0, limit: Limit = PAGE) -> Listing[Question]:
    """The pairs of records that wait for an answer, the most instructive first."""
    queue = view.questions()
    shown = queue.slice(offset, limit)
    pairs = as_pairs(
        view.index, shown[NAMED_PAIR].with_columns(shown["probability"], basis=pl.lit("evidence"))
    )
    return listing(queue.height, list(map(Question, pairs, shown["why"])), offset)


@router.get("/decisions")
def decisions(view: Seen, offset: Offset = 0, limit: Limit = PAGE) -> Listing[dict[str, Any]]:
    """The log, newest first. A `state` is pending, applied, undone, or dormant if the record is gone."""
    table = view.decider.table()
    return listing(table.height, table.reverse().slice(offset, limit).to_dicts(), offset)


@router.post("/decisions", responses={409: {"description": "It contradicts the decisions in `chain`."}})
def decide(view: Seen, change: Change) -> list[Logged]:
    """Save `decisions` and `undo` others, all or none.

    For example: `{"decisions": [{"decision": "same", "left": "a:1", "right": "b:7"}]}`.
    """
    checked = [decision.checked(view) for decision in change.decisions]
    return list(
        map(Logged.of, view.decider.append(checked, undo=change.undo, by=change.by, note=change.note))
    )


@router.delete("/decisions/{number}", status_code=204)
def undo(view: Seen, number: int) -> None:
    """Undo one decision."""
    view.decider.append([], undo=[number], by="workbench")


@router.post("/apply", status_code=202)
def apply(bench: Bench) -> Progress:
    """Start fusing the same sources again, with the decisions. The old run is served until that is done."""
    bench.apply()
    return bench.progress()


@router.get("/apply")
def progress(bench: Bench) -> Progress:
    """How many decisions wait, and how far applying has come."""
    return bench.progress()
