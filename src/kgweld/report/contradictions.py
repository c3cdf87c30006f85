"""The contradictions that an ontology brought to light, and what was done about each."""

from pathlib import PurePath
from typing import Any

import polars as pl

from kgweld.report.subject import Subject

MOST_OF_AN_OUTCOME = 6
MOST_STATEMENTS = 8


def cases(run: Subject) -> list[dict[str, Any]]:
    """The first few of each outcome, with their statements. Those that stand come first."""
    if run.contradictions.is_empty():
        return []
    shown = run.contradictions.filter(
        pl.col("contradiction").rank("dense").over("outcome") <= MOST_OF_AN_OUTCOME
    )
    ordered = shown.sort(pl.col("outcome") != "stands", maintain_order=True)
    return [
        rows[0]
        | {"statements": list(map(_statement, rows[:MOST_STATEMENTS])), "more": len(rows[MOST_STATEMENTS:])}
        for rows in ordered.rows_by_key("contradiction", named=True).values()
    ]


def _statement(row: dict[str, Any]) -> dict[str, Any]:
    return row | {"file": PurePath(row["file"]).name}
