"""Read sources of any format into one graph."""

import gc
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from kgweld.errors import EmptySourceError, InputError, UsageError
from kgweld.formats.databases.address import Address
from kgweld.formats.databases.reading import keep_databases_apart
from kgweld.formats.detection import data_files, detect_format
from kgweld.formats.files import File
from kgweld.formats.graph_pairs import Side, side_parts
from kgweld.formats.lifting.minting import Mint
from kgweld.formats.lifting.property_graphs import with_header_files
from kgweld.formats.lifting.tabular import header_part, table_parts
from kgweld.formats.options import ReadOptions
from kgweld.formats.rdf.ntriples import PLAIN_IRI, read_blocks
from kgweld.formats.rdf.parsing import RDF_FORMATS, read_rdf
from kgweld.formats.sources import Named, SourceLike, files_in, name_sources
from kgweld.formats.tables import frames
from kgweld.formats.tables.reading import address_tables, frame_tables, read_tables
from kgweld.formats.tables.shapes import Cells
from kgweld.graph import Graph, Source
from kgweld.graph.building import assemble
from kgweld.graph.parts import Part
from kgweld.graph.vocabulary import DEFAULT_BASE
from kgweld.progress import step

_EMPTY_REMEDY = "Give a source that has records, or leave this one out."


def read_sources(
    sources: Sequence[SourceLike] | Mapping[str, SourceLike],
    options: Mapping[str, ReadOptions] | None = None,
    *,
    base_iri: str = DEFAULT_BASE,
    skip_bad_rows: bool = False,
    sample: int | None = None,
    headers: bool = False,
) -> Graph:
    """Read every source into one graph.

    `options` are looked up by a source's name, then by "NAME/path inside the folder", then by a file's
    path as its report gives it; the later ones win. `sample` keeps only that many rows of each file.
    With `headers`, a table that has no rows declares its columns.
    """
    check_base(base_iri)
    named = name_sources(sources)
    read = []
    with step("Reading", len(named)) as advance, _collector_paused():
        for source in named:
            reader = SourceReader(
                source, Mint(base_iri, source.name), dict(options or {}), skip_bad_rows, sample, headers
            )
            read.append(reader.read())
            advance()
        return assemble(read)


def check_base(base_iri: str) -> None:
    if not pl.Series([f"<{base_iri}>"]).str.contains(f"^{PLAIN_IRI}$").item():
        raise UsageError(
            f'The base IRI "{base_iri}" must be absolute and without spaces, like {DEFAULT_BASE}.'
        )


def refuse_empty(source: Source, place: str | Path) -> Source:
    if any(report.statements for report in source.files):
        return source
    if any(report.skipped for report in source.files):
        raise InputError("has no row that can be read.", file=place, remedy=_EMPTY_REMEDY)
    raise EmptySourceError("has no records.", file=place, remedy=_EMPTY_REMEDY)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Parsers make millions of objects and no cycles. Looking for cycles among them would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@dataclass
class SourceReader:
    """Reads one source."""

    source: Named
    mint: Mint
    options: dict[str, ReadOptions]
    skip_bad_rows: bool
    sample: int | None = None
    headers: bool = False
    # Where the source really is, if its path is only a copy.
    url: str = ""

    def read(self) -> tuple[Source, list[list[Part]]]:
        content = self.source.content
        files: list[File] = []
        if isinstance(content, Side):
            by_role = {role: self._file(path, content.folder) for role, path in content.paths.items()}
            files, found = list(by_role.values()), list(side_parts(by_role, self.mint))
        elif isinstance(content, Path):
            found = list(self._read_paths(content, files))
        elif isinstance(content, Address):
            place = self.source.place
            tables = address_tables(content, self._file(place, place.parent), self.options)
            files, found = [table.file for table in tables], list(self._table_parts(tables))
        else:
            files.append(self._file(Path(self.source.name), Path()))
            found = list(self._read_object(content, files[0]))
        parts: dict[File, list[Part]] = {file: [] for file in files}
        for file, part in found:
            parts[file].append(part)
        reports = [file.report(sum(part.statements.height for part in parts[file])) for file in files]
        place = content if isinstance(content, Path) else Path(self.source.name)
        return refuse_empty(Source(self.source.name, tuple(reports)), self.url or place), list(parts.values())

    def listed(self, path: Path) -> tuple[list[File], list[str]]:
        """The data files at a path, and the notes on a folder's other files."""
        given, left_out = self._folder(path) if path.is_dir() else ([self._file(path, path.parent)], [])
        return given, [f"Also in the folder, but empty or not data: {', '.join(left_out)}."] * bool(left_out)

    def _file(self, path: Path, folder: Path) -> File:
        options = self.options.get(self.source.name, ReadOptions())
        label = self.url + str(path).removeprefix(str(self.source.content)) if self.url else str(path)
        for key in (f"{self.source.name}/{path.relative_to(folder).as_posix()}", str(Path(label))):
            options = options.overridden_by(self.options.get(key))
        return File(path, options, self.skip_bad_rows, self.sample, label)

    def _read_paths(self, path: Path, files: list[File]) -> Iterator[tuple[File, Part]]:
        """Add to `files` each file or sheet that is read."""
        given, notes = self.listed(path)
        tables: list[Cells] = []
        for file in given:
            is_guess = file.options.format is None
            file.infer(format=detect_format(file))
            if file.options.format in RDF_FORMATS:
                files.append(file)
                yield from ((file, part) for part in read_rdf(file, self.mint, is_guess=is_guess))
            else:
                own = read_tables(file, self.options)
                files += dict.fromkeys([table.file for table in own] or [file])
                tables += own
        keep_databases_apart(tables, path)
        yield from self._table_parts(tables)
        for file in files[:1]:
            file.notes += notes

    def _folder(self, folder: Path) -> tuple[list[File], list[str]]:
        """The data files of a folder, and the names of the others."""
        files = [self._file(path, folder) for path in files_in(folder)]
        data = dict.fromkeys(data_files(files))
        others = [file.path.relative_to(folder).as_posix() for file in files if file not in data]
        return with_header_files(list(data)), others

    def _read_object(self, content: Any, file: File) -> Iterator[tuple[File, Part]]:
        if "rdflib" in frames.library_of(content):
            data = frames.nquads_of(content)
            file.digest = hashlib.sha256(data).hexdigest()
            file.infer(format="nquads")
            for part in read_blocks([data], file) if data else []:
                yield file, Part(part.terms, part.statements.with_columns(line=pl.lit(None, pl.Int32)))
        else:
            file.infer(format="frame")
            yield from self._table_parts(frame_tables(content, file))

    def _table_parts(self, tables: Sequence[Cells]) -> Iterator[tuple[File, Part]]:
        yield from table_parts(tables, self.mint)
        for table in tables if self.headers else ():
            if table.columns and not (table.height or table.file.skipped or table.is_join):
                yield table.file, header_part(table, self.mint)
