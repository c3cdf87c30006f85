"""Give each row of a table its id."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.nested.trees import ID_NAMES
from kgweld.formats.tables.shapes import JOINER, Cells

HASH_BYTES = 8
# A key that other files have may repeat a little in one of them.
NEARLY_UNIQUE = 0.95


def choose_keys(tables: Sequence[Cells]) -> list[str]:
    """The key of each table of a source, or "" where it has none."""
    named = [named_key(table) for table in tables]
    keys = [next(unique_columns(t), "") if key is None else key for t, key in zip(tables, named, strict=True)]
    if len(tables) == 1 or None not in named:
        return keys
    shared = _shared_keys(tables)
    for index, table in enumerate(tables):
        # A key called order_id is not given up for a customer_id that happens to be unique too.
        if named[index] is None and not keys[index].lower().endswith("id"):
            usable = [name for name in table.columns if table in shared.get(name, ())]
            keys[index] = max(usable, key=lambda name: len(shared[name]), default=keys[index])
    return keys


def named_key(table: Cells) -> str | None:
    """The key that the user set ("" for none) or the format states, else the column called id."""
    given = None if table.nested else table.file.options.key
    if table.declared and table.declared.key and given in (None, JOINER.join(table.declared.key)):
        return table.compose(table.declared.key)
    if given and given not in table.columns:
        if set(given.split(JOINER)) <= set(table.columns):
            return table.compose(given.split(JOINER))
        raise table.file.error(
            f'there is no column "{given}".', f"Set `key` to one of: {', '.join(table.columns)}."
        )
    if given is not None:
        return given
    return table.key or next(
        (c for name in ID_NAMES if (c := table.named(name)) and table.column(c).height), None
    )


def unique_columns(table: Cells) -> Iterator[str]:
    """The columns that are unique and never empty, from the left."""
    return (name for name in table.columns if _uniqueness(table, name) == 1)


def _uniqueness(table: Cells, name: str) -> float:
    """The share of distinct values in a column that has one value in every row, else 0."""
    column = table.column(name)
    if (
        name in table.links
        or name in table.referring
        or not 0 < column.height == table.height == column["row"].n_unique()
    ):
        return 0
    return column["value"].n_unique() / column.height


def _shared_keys(tables: Sequence[Cells]) -> dict[str, list[Cells]]:
    """The columns that could be the key of several tables, with those tables."""
    shared = {}
    for name, count in Counter(name for table in tables for name in table.columns).items():
        having = (
            [table for table in tables if name in table.columns and not table.nested] if count > 1 else []
        )
        scores = [_uniqueness(table, name) for table in having]
        usable = [table for table, score in zip(having, scores, strict=True) if score >= NEARLY_UNIQUE]
        if len(usable) < 2 or max(scores) < 1:
            continue
        values = [table.column(name)["value"] for table in usable]
        repeats = sum(map(len, values)) - pl.concat(values).n_unique()
        # Pieces of one table have the same columns and need have no row in common.
        if 2 * repeats >= min(map(len, values)) or all(t.columns == usable[0].columns for t in usable):
            shared[name] = usable
    return shared


def row_ids(table: Cells, key: str) -> pl.DataFrame:
    """`row` and `id`: the key as written, or a hash for a row that has none."""
    keyed, hashed = keys_and_hashes(table, key)
    if key and not table.nested:
        note_ids(table.file, key, hashed.height, keyed.height - keyed["id"].n_unique())
    return pl.concat([keyed, told_apart(hashed)])


def keys_and_hashes(table: Cells, key: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`row` and `id` of the rows that have the key, and of the others, where equal rows have one hash."""
    keyed = (table.column(key) if key else table.cells.clear()).select("row", id="value")
    keyed = keyed.unique("row", keep="first", maintain_order=True)
    return keyed, _hashes(table.cells.join(keyed, on="row", how="anti"))


def note_ids(file: File, key: str, missing: int, repeats: int) -> None:
    if missing:
        file.notes.append(f'{missing:,} rows have no "{key}", so a hash of the row is their id.')
    if repeats:
        file.notes.append(
            f'{repeats:,} rows repeat the "{key}" of another and form one record with it. '
            "If they are different things, set `key`."
        )


def told_apart(hashed: pl.DataFrame) -> pl.DataFrame:
    """Rows that are exactly alike stay apart: the second one's hash ends in -2."""
    copy = pl.int_range(1, pl.len() + 1).over("id")
    return hashed.with_columns(id=pl.when(copy > 1).then(pl.format("{}-{}", "id", copy)).otherwise("id"))


def _hashes(cells: pl.DataFrame) -> pl.DataFrame:
    cell = pl.concat_str(pl.col("column").cast(pl.String), "value", separator="\x1f")
    rows = cells.group_by("row").agg(text=cell.sort()).sort("row")
    # Polars' own hash may change between its releases, and ids must not.
    texts = rows["text"].list.join("\x1e")
    digests = [hashlib.blake2b(text.encode(), digest_size=HASH_BYTES).hexdigest() for text in texts]
    return rows.select("row", id=pl.Series(digests, dtype=pl.String))
