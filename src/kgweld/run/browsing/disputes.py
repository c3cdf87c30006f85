"""The conflicts of a run, and its contradictions."""

from dataclasses import dataclass

import polars as pl

from kgweld.report.disputes import KINDS
from kgweld.run.browsing.index import RunIndex
from kgweld.run.browsing.shelf import decoded
from kgweld.run.ontology import STANDS

MOST_VALUES = 12
MOST_PROPERTIES = 200
MOST_STATEMENTS = 40
_ITEM = ["entity", "property"]


@dataclass(frozen=True)
class Rival:
    """One of the values in a conflict, spelled as a decision must spell it."""

    value: str
    status: str
    probability: float
    sources: str
    reason: str


@dataclass(frozen=True)
class Conflict:
    """One property of one entity. `more` values are left out."""

    entity: str
    name: str
    property: str
    kind: str
    values: list[Rival]
    more: int


@dataclass(frozen=True)
class Premise:
    """A statement that a contradiction rests on. Its `role` is axiom, fact, or lost if it was overruled."""

    role: str
    said: str
    entity: str | None
    source: str
    file: str | None
    line: int | None


@dataclass(frozen=True)
class Contradiction:
    """The `premises` lead by `rule` to the `problem`. `more` of them are left out."""

    number: int
    problem: str
    outcome: str
    rule: str
    premises: list[Premise]
    more: int


class Conflicts:
    """The real ones first, and of those the undecided. Properties take turns, so that none crowds out."""

    def __init__(self, index: RunIndex) -> None:
        self._index = index
        gravity = pl.col("kind").cast(pl.String).replace_strict(KINDS, range(len(KINDS)), default=0)
        items = index.conflicts.frame.with_columns(gravity=gravity)
        items = items.group_by(_ITEM, maintain_order=True).agg(
            pl.min("gravity"), values=pl.len(), decided=(pl.col("status") != "unresolved").all()
        )
        items = items.sort("values", descending=True, maintain_order=True)
        turn = pl.int_range(pl.len()).over("gravity", "decided", "property")
        self._items = items.sort("gravity", "decided", turn, maintain_order=True)
        self.kinds = {
            KINDS[rank]: count for rank, count in items.group_by("gravity").len().sort("gravity").rows()
        }
        counted = items.group_by("property").len().sort("len", "property", descending=[True, False])
        self.properties = counted.head(MOST_PROPERTIES).rows()

    def page(
        self, kind: str | None, property: str | None, undecided: bool, offset: int, limit: int
    ) -> tuple[int, list[Conflict]]:
        """How many there are of this sort, and some of them."""
        items = self._items.filter(
            pl.col("gravity") == KINDS.index(kind) if kind else pl.lit(True),
            pl.col("property") == property if property else pl.lit(True),
            ~pl.col("decided") if undecided else pl.lit(True),
        )
        shown = decoded(items.slice(offset, limit)[_ITEM])
        rows = shown.join(self._index.conflicts.rows(shown["entity"]), on=_ITEM, maintain_order="left_right")
        return items.height, as_conflicts(rows)


def as_conflicts(rows: pl.DataFrame) -> list[Conflict]:
    """Rows of conflicts.csv."""
    return [
        Conflict(
            entity,
            values[0]["name"] or entity,
            property,
            min((row["kind"] for row in values), key=KINDS.index),
            [
                Rival(row["value"] or "", row["status"], row["probability"], row["sources"], row["reason"])
                for row in values[:MOST_VALUES]
            ],
            len(values[MOST_VALUES:]),
        )
        for (entity, property), values in rows.fill_null("").rows_by_key(_ITEM, named=True).items()
    ]


def contradictions(
    index: RunIndex, outcome: str | None, offset: int, limit: int
) -> tuple[int, list[Contradiction]]:
    """How many there are with this outcome, and some of them. Those that stand come first."""
    rows = index.contradictions.filter(pl.col("outcome") == outcome if outcome else pl.lit(True))
    numbers = rows.sort(pl.col("outcome") != STANDS, "contradiction")["contradiction"].unique(
        maintain_order=True
    )
    shown = (
        numbers.slice(offset, limit).to_frame().join(rows, on="contradiction", maintain_order="left_right")
    )
    records = index.records.rows(shown["id"].drop_nulls(), "source", "id", "entity")
    shown = shown.join(records, on=["source", "id"], how="left", maintain_order="left")
    return len(numbers), [
        Contradiction(
            number,
            said[0]["problem"],
            said[0]["outcome"],
            said[0]["rule"],
            [Premise(*map(row.__getitem__, Premise.__annotations__)) for row in said[:MOST_STATEMENTS]],
            len(said[MOST_STATEMENTS:]),
        )
        for number, said in shown.rows_by_key("contradiction", named=True).items()
    ]
