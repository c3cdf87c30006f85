"""Values that the user knows to be true, found among a job's claims."""

import os

import polars as pl

from kgweld.errors import InputError
from kgweld.formats import LINE, SourceLike, read_table
from kgweld.run.stages.merge import Merged
from kgweld.values.text import tidy

_HEADERS = {"entity": ("entity",), "attribute": ("property", "attribute"), "value": ("value",)}


def read_known(known: SourceLike) -> pl.DataFrame:
    """`entity`, `attribute`, `value` and `line`."""
    table = read_table(known)
    headers = {header.strip().lower(): header for header in table.columns}
    columns = {
        name: next((headers[s] for s in names if s in headers), "") for name, names in _HEADERS.items()
    }
    if not all(columns.values()):
        raise InputError(
            "known truths need the columns entity, property and value.",
            file=_file(known),
            remedy="Copy the header and the true rows from conflicts.csv.",
        )
    wanted = pl.DataFrame(
        {name: tidy(table[header]) for name, header in columns.items()} | {"line": table[LINE]}
    )
    return wanted.with_columns(pl.col("value").str.strip_prefix("'"))


def known_claims(known: SourceLike, merged: Merged, claims: pl.DataFrame) -> pl.DataFrame:
    """One claim for each row of `known`, which spells its entity, property and value as conflicts.csv does.

    The fused graph holds only what some source says, so a value that none gives is refused.
    """
    wanted = read_known(known)
    ids = merged.entities.table["id"].gather(claims["entity"])
    near = claims.filter(ids.is_in(wanted["entity"].implode()))
    spelled = near.select(
        entity=merged.entities.table["id"].gather(near["entity"]),
        attribute=pl.col("attribute").cast(pl.String),
        value=tidy(near["value"]).str.strip_prefix("'"),
    ).with_row_index("row")
    found = wanted.join(spelled, on=list(_HEADERS), how="left", maintain_order="left_right")
    if len(missing := found.filter(pl.col("row").is_null())):
        entity, attribute, value, line, _ = missing.row(0)
        raise InputError(
            f'no source gives "{value}" as the {attribute} of the entity {entity}.',
            file=_file(known),
            line=line,
            remedy="Spell the entity's id, the property and the value as conflicts.csv does.",
        )
    return near[found.filter(pl.col("line").is_first_distinct())["row"]].drop("source")


def _file(known: SourceLike) -> str | os.PathLike[str] | None:
    return known if isinstance(known, str | os.PathLike) else None
