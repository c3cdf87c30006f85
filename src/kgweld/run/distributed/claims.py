"""A table of claims of any size, read into an engine."""

from pathlib import Path

import polars as pl

from kgweld.conflicts.distributed.cutting import DRAWS, with_draws
from kgweld.engines import PartEngine, Table
from kgweld.engines.parted import Types, fitted, types_of
from kgweld.formats import ReadOptions, SourceLike, read_table
from kgweld.graph.vocabulary import DEFAULT_BASE
from kgweld.progress import step
from kgweld.run.claims import CLAIM, OPTIONAL, claims_of, name_of
from kgweld.run.distributed.listing import Listed, list_sources
from kgweld.run.distributed.reading import why_whole
from kgweld.run.distributed.rows import PLACE, UnsplittableError, named, read_rows_in_parts
from kgweld.run.distributed.wholes import check_fits, on_copy
from kgweld.scratch import scratch_folder

_NAME = "claims"
_ALL = pl.Schema(
    {**dict.fromkeys([*CLAIM, *OPTIONAL], pl.String()), **dict.fromkeys(PLACE, pl.Int32()), **DRAWS}
)


def read_held_claims(engine: PartEngine, claims: SourceLike, options: ReadOptions | None) -> Table:
    """As `read_claims`, with `file` and DRAWS. A folder of CSV or Parquet files is one table."""
    with scratch_folder() as copies, step("Reading"):
        given = {_NAME: options or ReadOptions()}
        (source,) = list_sources(
            engine, {_NAME: claims}, given, copies, base_iri=DEFAULT_BASE, skip_bad_rows=False
        )
        why = why_whole(engine, source)
        if {file.options.format for file in source.files} in ({"csv"}, {"parquet"}) and (
            not why or (why == "is small" and len(source.files) > 1)
        ):
            try:
                return _in_parts(engine, source)
            except UnsplittableError as error:
                why = str(error)
        check_fits(engine, source, why or "is no table")
        return _whole(engine, source, claims, options)


def load_claims(engine: PartEngine, claims: pl.DataFrame, like: Table) -> Table:
    """Further claims that are in memory, with the columns of those that were read."""
    return engine.load(fitted(_with_all(claims), types_of(like)))


def _in_parts(engine: PartEngine, source: Listed) -> Table:
    rows, labels = read_rows_in_parts(engine, source), [file.label for file in source.files]
    names = rows.names
    columns = claims_of(named(types_of(rows.table).to_frame(), names), CLAIM, source.place).columns

    def read(batch: pl.DataFrame) -> pl.DataFrame:
        files = batch.partition_by("file", as_dict=True).items()
        found = (claims_of(named(own, names), CLAIM, labels[n]).with_columns(file=n) for (n,), own in files)
        return pl.concat([_ALL.to_frame(), *map(_with_all, found)])

    return engine.each_batch(read, rows.table, {name: _ALL[name] for name in _kept(columns)})


def _whole(engine: PartEngine, source: Listed, claims: SourceLike, options: ReadOptions | None) -> Table:
    file = name_of(claims)

    def read(given: SourceLike) -> list[pl.DataFrame]:
        table = claims_of(read_table(given, options), CLAIM, file)
        return [_with_all(table), pl.DataFrame({"name": table.columns})]

    outputs: list[Types] = [_ALL, {"name": pl.String}]
    if source.reader.url:
        table, names = on_copy(engine, source, read, outputs)
    elif isinstance(content := source.reader.source.content, Path):
        path = content.absolute()
        table, names = engine.each_task(lambda _: [read(path)], 1, outputs)
    else:
        table, names = map(engine.load, read(claims))
    return table.select(_kept(engine.collect(names)["name"].to_list()))


def _kept(columns: list[str]) -> list[str]:
    return [name for name in _ALL if name in columns or name not in OPTIONAL]


def _with_all(claims: pl.DataFrame) -> pl.DataFrame:
    lacking = (pl.lit(None).alias(name) for name in _ALL if name not in claims)
    return fitted(with_draws(claims.with_columns(lacking)), _ALL)
