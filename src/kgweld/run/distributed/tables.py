"""The statements of a table that is read in parts.

The rules for keys and links are the local reader's. They look at the first rows, and the engine tells them
what only the whole can: whether a column is unique, and which cells are the id of some row.
"""

from collections.abc import Sequence
from dataclasses import replace

import narwhals as nw
import polars as pl

from kgweld.engines import PART, PartEngine, Table, union
from kgweld.engines.parted import Types
from kgweld.formats import LINE
from kgweld.formats.files import File
from kgweld.formats.lifting.id_spaces import Keyed, Space
from kgweld.formats.lifting.keys import keys_and_hashes, named_key, note_ids, told_apart, unique_columns
from kgweld.formats.lifting.property_graphs import split_edges
from kgweld.formats.lifting.references import find_links
from kgweld.formats.lifting.tabular import report_choices, row_part
from kgweld.formats.lifting.triple_tables import is_triple_table
from kgweld.formats.tables.shapes import JOINER, Cells, to_cells
from kgweld.run.distributed.blocks import anywhere
from kgweld.run.distributed.dictionary import OWN_STATEMENTS, OWN_TERMS, own_tables
from kgweld.run.distributed.listing import Listed
from kgweld.run.distributed.rows import PLACE, Rows, UnsplittableError, named, read_rows_in_parts
from kgweld.run.distributed.stretches import ACCOUNTS, account

HEAD_CELLS = 100_000
_IDS = {**dict.fromkeys(["origin", *PLACE], pl.Int32), "id": pl.String, "hash": pl.Int64}
_HASHED = {**dict.fromkeys([PART, *PLACE], pl.Int32), "id": pl.String}
_COUNTS = dict.fromkeys(["file", "rows", "missing", "repeats", "shared"], pl.Int64)


def read_table_in_parts(
    engine: PartEngine, source: Listed, number: int, first: int
) -> tuple[list[Table], int]:
    """OWN_TERMS, OWN_STATEMENTS and ACCOUNTS of the source with this number, and how many parts they have."""
    rows = read_rows_in_parts(engine, source, first)
    head = _head(engine, rows, source.files, first)
    key, ids, hashed = _key(engine, rows, head, source.files)
    links = _links(engine, head, key, ids, source.files)
    cells = [rows.table.select(PART, id=nw.col(rows.field(name))).drop_nulls() for name in links]
    linked = union(cells).unique().join(ids, on="id", how="semi") if links else hashed.head(0).drop(PLACE)
    files, names, mint = [anywhere(file) for file in source.files], rows.names, source.reader.mint

    def encode(
        part: int, own: pl.DataFrame, hashes: pl.DataFrame, targets: pl.DataFrame
    ) -> list[pl.DataFrame]:
        parts, accounts = [], []
        for (file,), of_file in own.sort(PLACE).partition_by("file", as_dict=True).items():
            table = _cells(named(of_file, names), files[file], key)
            lines = table.cells.select("row", "line").unique()
            others = lines.join(hashes.filter(file=file), on="line").select("row", "id")
            keyed = Keyed(table, key, pl.concat([table.column(key).select("row", id="value"), others]))
            space = _space(keyed, targets["id"])
            parts.append((file, row_part(keyed, space, dict.fromkeys(links, space), [space], mint)))
            accounts.append(account(part, file, files[file], table.cells.height))
        return [*own_tables(part, number, parts, {}), pl.concat(accounts)]

    inputs = [rows.table, hashed, linked]
    return engine.each_part(encode, inputs, [OWN_TERMS, OWN_STATEMENTS, ACCOUNTS]), rows.parts


def _head(engine: PartEngine, rows: Rows, files: Sequence[File], first: int) -> Cells:
    lines = int(files[0].options.header or 0) + HEAD_CELLS // len(rows.names) + 1
    own = rows.table.filter(nw.col(PART) == first, nw.col("file") == 0, nw.col("line") <= lines)
    head = to_cells(named(engine.collect(own), rows.names), replace(files[0], notes=[]))
    if not head.height:
        raise UnsplittableError("starts without rows")
    if is_triple_table(head):
        raise UnsplittableError("is a table of triples")
    if split_edges([head]) != ([head], []):
        raise UnsplittableError("is a property graph")
    if len({(file.options.key, file.options.entity, file.options.links) for file in files}) > 1:
        raise UnsplittableError("holds tables with different settings")
    return head


def _cells(table: pl.DataFrame, file: File, key: str) -> Cells:
    cells = to_cells(table, file)
    if key and key not in cells.columns:
        cells.compose(key.split(JOINER))
    return cells


def _key(engine: PartEngine, rows: Rows, head: Cells, files: Sequence[File]) -> tuple[str, Table, Table]:
    """The key, every row's `id`, and the place and `id` of each row that has a hash for one."""
    stated = named_key(head)
    for key in [*unique_columns(head), ""] if stated is None else [stated]:
        ids, hashed, counts = _ids(engine, rows, files[0], key)
        if stated is not None or not key or not (counts["missing"] + counts["repeats"]).sum():
            break
    if counts["shared"].sum() and not files[0].options.entity:
        raise UnsplittableError(f'has files that share some "{key}", and may not mean the same by it')
    for file, missing, repeats in counts["file", "missing", "repeats"].iter_rows() if key else ():
        note_ids(files[file], key, missing, repeats)
    return key, ids, hashed


def _ids(engine: PartEngine, rows: Rows, file: File, key: str) -> tuple[Table, Table, pl.DataFrame]:
    names, file, parts = rows.names, anywhere(file), engine.parts_for(engine.count(rows.table))

    def identify(batch: pl.DataFrame) -> pl.DataFrame:
        table = batch.drop(PART, "file").select(pl.exclude("line"), "line")
        table.columns = [*names, LINE]
        keyed, hashed = keys_and_hashes(_cells(table, file, key), key)
        ids = pl.concat([keyed.with_columns(is_hash=False), hashed.with_columns(is_hash=True)])
        places = batch.select(*PLACE, origin=PART)[ids["row"]]
        return ids.hstack(places).with_columns(hash=pl.col("id").hash(seed=0) // 2)

    found = engine.each_batch(identify, rows.table, {**_IDS, "is_hash": pl.Boolean})
    outputs: list[Types] = [{"id": pl.String}, _HASHED, _COUNTS]
    ids, hashed, counts = engine.each_part(_judge, [engine.repartition(found, "hash", parts)], outputs)
    return ids, hashed, engine.collect(counts).group_by("file").sum().sort("file")


def _judge(_: int, rows: pl.DataFrame) -> list[pl.DataFrame]:
    """All the rows that have an id are here."""
    rows = rows.sort(PLACE).rename({"origin": PART})
    hashed, is_keyed = told_apart(rows.filter("is_hash")), ~pl.col("is_hash")
    is_first = pl.struct("file", "id").is_first_distinct()
    counts = rows.with_columns(
        repeats=is_keyed & ~is_first, shared=is_keyed & is_first & ~pl.col("id").is_first_distinct()
    )
    counts = counts.group_by("file").agg(
        pl.col("repeats", "shared").sum(), rows=pl.len(), missing=pl.col("is_hash").sum()
    )
    return [pl.concat([rows.filter(is_keyed), hashed]).select("id").unique(), hashed, counts]


def _links(engine: PartEngine, head: Cells, key: str, ids: Table, files: Sequence[File]) -> list[str]:
    keyed = Keyed(head, key, pl.concat(keys_and_hashes(head, key)))
    values = engine.load(head.cells.select(id=pl.col("value").unique()))
    space = _space(keyed, engine.collect(ids.join(values, on="id", how="semi"))["id"])
    links = find_links(keyed, [space])
    for file in files:
        report_choices(replace(keyed, table=replace(head, file=file)), space, links, several=len(files) > 1)
    return list(links)


def _space(keyed: Keyed, ids: pl.Series) -> Space:
    """Of all the table's ids, only these are asked for."""
    space = Space([keyed], name=keyed.entity or keyed.table.name)
    space.ids = ids
    return space
