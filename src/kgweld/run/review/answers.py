"""Reading a review sheet back, as a spreadsheet has saved it."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from kgweld.errors import InputError
from kgweld.formats import LINE, ReadOptions, SourceLike, read_table
from kgweld.formats.sources import is_path
from kgweld.formats.writers.spreadsheet import as_written
from kgweld.run.decisions.deciding import Decider
from kgweld.run.decisions.model import SAME, VALUE, Decision, Name
from kgweld.run.explain.lookup import reference
from kgweld.run.review.sheet import MAPPING, QUESTIONS, TITLE

# Excel saves a truth value in its own language.
_YES = "yes y true 1 1.0 same right correct ✓ ✔ ja oui si sí sim wahr vrai verdadero vero verdadeiro waar"
_NO = "no n false 0 0.0 different wrong nein non não nee falsch faux falso onwaar"
_ANSWERS: dict[str, bool | None] = {
    **dict.fromkeys(_YES.split(), True),
    **dict.fromkeys([*_NO.split(), "not same", "not the same"], False),
    **dict.fromkeys(["", "?", "skip", "unsure", "maybe"]),
}
_COLUMNS = ("answer", "question", "left", "right", "note", "key")
_KEY_LENGTHS = {SAME: 4, VALUE: 3, MAPPING: 4}


@dataclass
class Answered:
    """`idle` counts the answers that decide nothing: no to a value, and yes to a mapping."""

    decisions: list[Decision] = field(default_factory=list)
    idle: int = 0


def read_answers(sheet: SourceLike, decider: Decider) -> Answered:
    """Every row is checked before anything is saved."""
    file = Path(sheet) if is_path(sheet) else None
    rows, answered = _rows(sheet, file), Answered()
    reader = _Reader(decider, rows)
    for row in rows.iter_rows(named=True):
        try:
            if (answer := _answer(row["answer"])) is None:
                continue
            if decision := reader.decision(row, answer):
                answered.decisions.append(replace(decision, note=row["note"] or None))
            else:
                answered.idle += 1
        except InputError as error:
            raise InputError(error.problem, file=file, line=row[LINE], remedy=error.remedy) from None
    return answered


def _rows(sheet: SourceLike, file: Path | None) -> pl.DataFrame:
    """The rows with something in `answer`, with `_COLUMNS` and their line."""
    table = None
    if file and file.suffix.lower() == ".xlsx":
        # People add sheets of their own beside it.
        with suppress(InputError):
            table = read_table(file, ReadOptions(sheet=TITLE))
    table = read_table(sheet) if table is None else table
    headers = {header.strip().casefold(): header for header in table.columns}
    if "answer" not in headers or not ("key" in headers or {"left", "right"} <= headers.keys()):
        raise InputError(
            "a review sheet needs the column answer, and either key or left and right.",
            file=file,
            remedy="`kgweld review RUN -o sheet.xlsx` writes one.",
        )
    cells = {name: pl.col(headers[name]) if name in headers else pl.lit("") for name in _COLUMNS}
    table = table.select(
        LINE,
        **{
            name: as_written(cell.cast(pl.String).fill_null("")).str.strip_chars()
            for name, cell in cells.items()
        },
    )
    return table.filter(pl.col("answer") != "")


def _answer(text: str) -> bool | None:
    if (word := " ".join(text.casefold().strip(".!").split())) not in _ANSWERS:
        raise InputError(f'"{text}" is no answer.', remedy="Write yes or no, or leave the cell empty.")
    return _ANSWERS[word]


def _key(text: str) -> list[str]:
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        kind, *parts = json.loads(text)
        if len(parts) == _KEY_LENGTHS[kind] and all(isinstance(part, str) for part in parts):
            return [kind, *parts]
    raise InputError(
        "the key of this row was changed.",
        remedy="Restore it or, to ask a question of your own, clear it and fill in left and right.",
    )


class _Reader:
    def __init__(self, decider: Decider, rows: pl.DataFrame) -> None:
        self.decider, clusters = decider, decider.run.clusters
        shown = clusters.filter(reference().is_in(pl.concat([rows["left"], rows["right"]]).implode()))
        self.shown = {
            f"{source}:{id_}": Name(source, id_) for source, id_ in shown["source", "id"].iter_rows()
        }
        self.present = set(self.shown.values())

    def decision(self, row: dict[str, str], yes: bool) -> Decision | None:
        kind, *parts = _key(row["key"]) if row["key"] else [self._kind(row)]
        if kind == VALUE:
            return self.decider.value(*parts) if yes else None
        names = [Name(*parts[:2]), Name(*parts[2:])] if parts else []
        typed = [self.shown.get(row[side]) or row[side] for side in ("left", "right")]
        left, right = names or typed
        if kind == MAPPING:
            return None if yes else self.decider.wrong_mapping(left, right)
        for name, side in zip(names, ("left", "right"), strict=False):
            self._check(name, row[side])
        return self.decider.same(left, right) if yes else self.decider.different(left, right)

    def _kind(self, row: dict[str, str]) -> str:
        """Of a row that the user added."""
        if row["question"] == QUESTIONS[VALUE] or not (row["left"] and row["right"]):
            raise InputError(
                "this answer is to no question: the row has no key.",
                remedy="To add a pair of your own, write two records as SOURCE:ID under left and right.",
            )
        return MAPPING if row["question"] == QUESTIONS[MAPPING] else SAME

    def _check(self, name: Name, cell: str) -> None:
        """Rows that were sorted without their keys must not answer each other's questions."""
        if self.shown.get(cell, name) != name:
            raise InputError(
                f"this row shows {cell}, but its key is about {name}.",
                remedy="If you mean the record that is shown, clear the key.",
            )
        if name not in self.present:
            self.decider.names.entities([name])
