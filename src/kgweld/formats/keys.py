"""Give each row of a table its id."""

import hashlib

import polars as pl

from kgweld.formats.tables import Cells

ID_NAMES = ("id", "~id")
HASH_BYTES = 8


def named_key(table: Cells) -> str | None:
    """The key that the user set ("" for none), else the column called id."""
    given = None if table.nested else table.file.options.key
    if given and given not in table.columns:
        raise table.file.error(
            f'there is no column "{given}".', f"Set `key` to one of: {', '.join(table.columns)}."
        )
    if given is not None:
        return given
    filled = set(table.cells["column"].unique())
    return next((name for name in table.columns if name.lower() in ID_NAMES and name in filled), None)


def unique_key(table: Cells) -> str:
    """The leftmost column that is unique and never empty, or ""."""
    height = table.height
    counts = dict(table.cells["column"].value_counts().iter_rows())
    for name in table.columns:
        if counts.get(name) == height:
            column = table.column(name)
            if column["value"].n_unique() == height == column["row"].n_unique():
                return name
    return ""


def row_ids(table: Cells, key: str) -> pl.DataFrame:
    """`row` and `id`: the key as written, or a hash for a row that has none."""
    keyed = (table.column(key) if key else table.cells.clear()).select("row", id="value")
    keyed = keyed.unique("row", keep="first", maintain_order=True)
    hashed = _hashes(table.cells.join(keyed, on="row", how="anti"))
    if key and not table.nested:
        if hashed.height:
            table.file.notes.append(
                f'{hashed.height:,} rows have no "{key}", so a hash of the row is their id.'
            )
        if repeats := keyed.height - keyed["id"].n_unique():
            table.file.notes.append(
                f'{repeats:,} rows repeat the "{key}" of another and form one record with it. '
                "If they are different things, set `key`."
            )
    return pl.concat([keyed, hashed])


def _hashes(cells: pl.DataFrame) -> pl.DataFrame:
    """Rows that are exactly alike stay apart: the second one's hash ends in -2."""
    cell = pl.concat_str(pl.col("column").cast(pl.String), "value", separator="\x1f")
    rows = cells.group_by("row").agg(text=cell.sort()).sort("row")
    # Polars' own hash may change between its releases, and ids must not.
    texts = rows["text"].list.join("\x1e")
    digests = [hashlib.blake2b(text.encode(), digest_size=HASH_BYTES).hexdigest() for text in texts]
    copy = pl.int_range(1, pl.len() + 1).over("id")
    return rows.select("row", id=pl.Series(digests, dtype=pl.String)).with_columns(
        id=pl.when(copy > 1).then(pl.format("{}-{}", "id", copy)).otherwise("id")
    )
