"""The figures on what was read, and on how the sources' vocabularies were mapped."""

from typing import Any

import polars as pl

from kgweld.report.subject import Subject
from kgweld.report.tallies import Tallies

MOST_MAPPINGS = 150
MOST_COLUMNS = 150
MOST_FILES = 50
MOST_SKIPPED = 10

_SHOWN = {"\t": "tab", " ": "space", "": "none"}


def mappings(run: Subject) -> dict[str, Any]:
    """The fused properties and classes that several sources have, those of the most sources first."""
    shared = run.members.filter(pl.col("source").n_unique().over("kind", "name") > 1)
    groups = (
        shared.group_by("kind", "name")
        .agg(pl.min("confidence"), terms=pl.struct(pl.exclude("kind", "name")), size=pl.len())
        .sort("kind", "size", pl.col("name").str.to_lowercase(), descending=[True, True, False])
    )
    return {
        "groups": groups.head(MOST_MAPPINGS).to_dicts(),
        "count": groups.height,
        "alone": run.members.height - shared.height,
    }


def sources(run: Subject, tallies: Tallies) -> list[dict[str, Any]]:
    """For each source: its files with how they were read, and its columns with what they hold."""
    records = dict(tallies["members"].select("source", "records").iter_rows())
    described = []
    for source in run.sources:
        columns = run.columns.filter(pl.col("source") == source.name)
        files = [
            {
                "file": file,
                "options": [
                    (name, _option(value)) for name, value in file.options.items() if name != "format"
                ],
                "skipped": file.skipped[:MOST_SKIPPED],
            }
            for file in sorted(source.files, key=lambda file: not file.skipped)[:MOST_FILES]
        ]
        described.append(
            {
                "name": source.name,
                "records": records.get(source.name, 0),
                "statements": sum(file.statements for file in source.files),
                "file_count": len(source.files),
                "files": files,
                "column_count": columns.height,
                "columns": columns.head(MOST_COLUMNS).to_dicts(),
                "ambiguous": columns.drop_nulls("ambiguity").to_dicts(),
            }
        )
    return described


def _option(value: object) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    return _SHOWN.get(text, text)
