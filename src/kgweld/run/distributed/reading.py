"""Read sources into a graph that an engine holds, with the same ids and lines as `read_sources` gives."""

import pickle
import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

import polars as pl

from kgweld.engines import PartEngine, Table, union
from kgweld.engines.held import HeldGraph
from kgweld.formats import ReadOptions, SourceLike
from kgweld.formats.rdf import ntriples
from kgweld.formats.rdf.parsing import LINE_FORMATS
from kgweld.formats.reading import check_base, refuse_empty
from kgweld.graph import Source
from kgweld.graph.building import blank_homes
from kgweld.graph.parts import Part
from kgweld.graph.vocabulary import DEFAULT_BASE
from kgweld.progress import step
from kgweld.run.distributed.blocks import anywhere, block_bytes, is_packed, unpacked_size
from kgweld.run.distributed.dictionary import OWN_STATEMENTS, OWN_TERMS, build_graph, own_tables
from kgweld.run.distributed.listing import Listed, list_sources
from kgweld.run.distributed.rows import UnsplittableError, head_of
from kgweld.run.distributed.stretches import ACCOUNTS, account, cut, gather
from kgweld.run.distributed.tables import read_table_in_parts
from kgweld.run.distributed.wholes import Whole, check_fits, read_wholes
from kgweld.scratch import scratch_folder

_TURTLE = re.compile(rb"^\s*(?:@?prefix|@?base)\s|^[^#\n]*;\s*$", re.IGNORECASE | re.MULTILINE)
# The compressions that Hadoop undoes without a native library.
_REMOTE_COMPRESSIONS = (".gz", ".bz2")


def read_held(
    engine: PartEngine,
    sources: Sequence[SourceLike] | Mapping[str, SourceLike],
    options: Mapping[str, ReadOptions] | None = None,
    *,
    base_iri: str = DEFAULT_BASE,
    skip_bad_rows: bool = False,
) -> HeldGraph:
    """N-Triples, N-Quads, and one table as CSV or Parquet, are cut into parts. Any other source is one."""
    check_base(base_iri)
    with scratch_folder() as copies, step("Reading"):
        listed = list_sources(
            engine, sources, options or {}, copies, base_iri=base_iri, skip_bad_rows=skip_bad_rows
        )
        for source in listed:
            if why := why_whole(engine, source):
                check_fits(engine, source, why)
        tables: list[list[Table]] = []
        read, wholes, first = list[Source](), list[Whole](), 0
        for number, source in enumerate(listed):
            if found := _in_parts(engine, source, number, first):
                tables.append(found[0])
                read.append(found[1])
            else:
                wholes.append(Whole(source, number, first))
            first += found[2] if found else 1
        for *own, reports in read_wholes(engine, wholes):
            tables.append(own)
            read += map(pickle.loads, engine.collect(reports)["account"])
        terms, statements = (union(each) for each in zip(*tables, strict=True))
        return build_graph(engine, tuple(sorted(read, key=lambda source: source.name)), terms, statements)


def why_whole(engine: PartEngine, source: Listed) -> str | None:
    """Why a source is not to be cut, as far as its files' names and sizes tell."""
    formats = {file.options.format or "" for file in source.files}
    if unpacked_size(source) <= block_bytes(engine):
        return "is small"
    if not (formats <= set(LINE_FORMATS) or formats in ({"csv"}, {"parquet"})):
        return f"is {' and '.join(sorted(formats))}"
    for file in source.files if source.reader.url else ():
        if is_packed(file) and (file.path.suffix not in _REMOTE_COMPRESSIONS or formats == {"parquet"}):
            return f"is packed as {file.path.suffix}"
    return None


def _in_parts(
    engine: PartEngine, source: Listed, number: int, first: int
) -> tuple[list[Table], Source, int] | None:
    """A source's own terms and statements, its report, and its number of parts; None if it must be whole."""
    if why_whole(engine, source):
        return None
    source = replace(source, files=deepcopy(source.files))
    read = _read_lines if source.files[0].options.format in LINE_FORMATS else read_table_in_parts
    try:
        (*tables, accounts), parts = read(engine, source, number, first)
    except UnsplittableError as error:
        check_fits(engine, source, str(error))
        return None
    counts = gather(engine, accounts, source.files)[0]
    source.files[0].notes += source.notes
    reports = [
        replace(file, digest=digest, is_stretch=True).report(count)
        for file, digest, count in zip(source.files, _digests(engine, source), counts, strict=True)
    ]
    return tables, refuse_empty(Source(source.reader.source.name, tuple(reports)), source.place), parts


def _read_lines(engine: PartEngine, source: Listed, number: int, first: int) -> tuple[list[Table], int]:
    if any(_TURTLE.search(head_of(file)) for file in source.files):
        raise UnsplittableError("is Turtle")
    stretches = cut(engine, source, first)
    of, homes = stretches.of, blank_homes(file.label for file in source.files)

    def parse(part: int, blocks: pl.DataFrame) -> list[pl.DataFrame]:
        parts, accounts = list[tuple[int, Part]](), []
        for place, file, pieces in of(part, blocks):
            if file.options.encoding not in (None, "utf-8"):
                pieces = [file.decode(b"".join(pieces)).encode()]
            own = ntriples.read_blocks(pieces, file)[0]
            statements = own.statements.with_columns(pl.col("line") + file.offset)
            parts.append((place, Part(own.terms, statements)))
            accounts.append(account(part, place, file, statements.height))
        return [*own_tables(part, number, parts, homes), pl.concat(accounts)]

    return engine.each_part(parse, [stretches.table], [OWN_TERMS, OWN_STATEMENTS, ACCOUNTS]), stretches.parts


def _digests(engine: PartEngine, source: Listed) -> list[str]:
    """A file on another file system has none, as no task sees all of it."""
    if source.reader.url:
        return [""] * len(source.files)
    files, count = [anywhere(file) for file in source.files], min(len(source.files), engine.slots)

    def hashed(task: int) -> list[list[pl.DataFrame]]:
        own = range(task, len(files), count)
        return [[pl.DataFrame({"file": own, "digest": [files[number].sha256 for number in own]})]]

    (found,) = engine.each_task(hashed, count, [{"file": pl.Int32, "digest": pl.String}])
    return engine.collect(found).sort("file")["digest"].to_list()
