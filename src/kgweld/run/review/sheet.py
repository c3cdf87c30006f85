"""The review sheet: a row for each question, and a column to answer in.

A spreadsheet rewrites what looks like a number or a date, so a row's meaning is kept in its `key`: JSON, in
ASCII, which survives any locale and encoding.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from kgweld.formats.writers.spreadsheet import as_written, inert
from kgweld.formats.writers.workbook import write_workbook
from kgweld.report.wording import percent, shortened
from kgweld.run.decisions.deciding import Decider
from kgweld.run.decisions.model import SAME, VALUE, WRONG_MAPPING, Name, erased
from kgweld.run.decisions.naming import with_entities
from kgweld.run.folder.layout import CONFLICTS

TITLE = "Review"
MAPPING = "mapping"
QUESTIONS = {SAME: "Same thing?", VALUE: "Right value?", MAPPING: "Right mapping?"}
_HEADERS = ("answer", "question", "left", "left values", "right", "right values", "now", "why", "note", "key")
SHEET = pl.Schema(dict.fromkeys(_HEADERS, pl.String))
LONGEST_VALUE, LONGEST_KEY, MOST_VALUES, MOST_REASONS = 150, 1000, 12, 3
# A mapping or a value that the run is surer of than this is not asked about.
SURE = 0.99

Row = tuple[str | None, ...]


def review_sheet(decider: Decider, queue: pl.DataFrame, limit: int | None) -> pl.DataFrame:
    """The pairs of the `queue`, then disputed values, then mappings, the least sure first."""
    rows = [*_pairs(queue), *_values(decider, limit), *list(_mappings(decider))[:limit]]
    return pl.DataFrame(rows, SHEET, orient="row")


def write_sheet(sheet: pl.DataFrame, path: Path) -> None:
    if path.suffix.lower() == ".xlsx":
        write_workbook({TITLE: sheet}, path)
        return
    with path.open("wb") as file:
        # Without the mark, Excel takes the file for its own legacy encoding.
        sheet.select(inert(pl.col(name)).alias(name) for name in sheet.columns).write_csv(
            file, include_bom=True
        )


def _row(kind: str, key: list[str], *shown: str | None) -> Row:
    return None, QUESTIONS[kind], *shown, None, json.dumps([kind, *key])


def _pairs(queue: pl.DataFrame) -> Iterator[Row]:
    for pair in queue.iter_rows(named=True):
        names = [Name(pair[f"{side}_source"], pair[f"{side}_id"]) for side in ("left", "right")]
        # What both records have comes first, so that the two cells can be read against each other.
        values = sorted(pair["values"], key=lambda row: None in row.values())
        left, right = (
            [f"{row['property']}: {shortened(row[side], LONGEST_VALUE)}" for row in values if row[side]]
            for side in ("left", "right")
        )
        reasons = (f"{row['evidence']} {row['weight']:+.1f}" for row in pair["evidence"][:MOST_REASONS])
        yield _row(
            SAME,
            [*names[0], *names[1]],
            *(str(names[0]), " | ".join(left[:MOST_VALUES]), str(names[1]), " | ".join(right[:MOST_VALUES])),
            "joined" if pair["joined"] else "apart",
            f"{pair['why']} Evidence: {'; '.join(reasons)}.",
        )


def _values(decider: Decider, limit: int | None) -> Iterator[Row]:
    run, item = decider.run, ["entity", "property"]
    disputes = run.read(CONFLICTS, lambda rows: rows.filter(kind="real"))
    disputes = disputes.with_columns(as_written(pl.col(name)).alias(name) for name in disputes.columns)
    disputes = disputes.with_columns(pl.col("probability").cast(pl.Float64))
    items = disputes.group_by(item).agg(pl.max("probability")).filter(pl.col("probability") < SURE)
    items = items.join(_decided_items(decider), on=item, how="anti").sort("probability", *item)
    asked = items.slice(0, limit).select(item).join(disputes, on=item, maintain_order="left_right")
    for row in asked.drop_nulls("value").iter_rows(named=True):
        value = row["value"]
        yield _row(
            VALUE,
            [row["entity"], row["property"], value if len(value) <= LONGEST_KEY else erased(value.strip())],
            *(row["entity"], row["name"], row["property"]),
            f"{shortened(value, LONGEST_KEY)} (from {row['sources']})",
            *(row["status"], row["reason"]),
        )


def _decided_items(decider: Decider) -> pl.DataFrame:
    """`entity` and `property` of the values that have been decided."""
    about = [decision for decision in decider.log.standing() if decision.kind == VALUE]
    said = pl.DataFrame(
        [(*d.left, d.property) for d in about],
        dict.fromkeys(("source", "id", "source_property"), pl.String),
        orient="row",
    )
    entities = with_entities({decision.left for decision in about}, decider.run.clusters)
    facts = decider.run.facts(set(entities.values())).join(said, on=said.columns)
    return facts.select("entity", property="property_name")


def _mappings(decider: Decider) -> Iterator[Row]:
    wrong = {frozenset(d.names()) for d in decider.log.standing() if d.kind == WRONG_MAPPING}
    for left, right, confidence in sorted(decider.names.mappings(), key=lambda mapping: mapping[2]):
        if confidence < SURE and frozenset((left, right)) not in wrong:
            why = f"{percent(confidence)} sure that they mean the same."
            yield _row(MAPPING, [*left, *right], str(left), None, str(right), None, "mapped", why)
