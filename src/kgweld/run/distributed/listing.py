"""The files of each source. One on another file system is looked at through copies of its files' starts."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kgweld.engines import PartEngine
from kgweld.errors import InputError
from kgweld.formats import ReadOptions, SourceLike
from kgweld.formats.databases.address import as_address
from kgweld.formats.detection import detect_format
from kgweld.formats.files import COMPRESSIONS, File
from kgweld.formats.lifting.minting import Mint
from kgweld.formats.reading import SourceReader
from kgweld.formats.sources import is_path, name_sources

# What is read of a file to tell its format and its dialect. A compressor needs more than it gives.
HEAD_BYTES = 1 << 17
_COPIED_BYTES = {**dict.fromkeys(COMPRESSIONS, 1 << 21), ".gz": 2 * HEAD_BYTES, ".parquet": 16}
_NAMED = re.compile(r"(?:([^/=]+)=)?(.*)", re.DOTALL)


@dataclass(frozen=True)
class Listed:
    """A source with its data files, their formats found, and their `sizes`. What is no path has none."""

    reader: SourceReader
    files: list[File]
    sizes: list[int]
    notes: list[str]

    @property
    def place(self) -> str:
        return self.reader.url or str(self.reader.source.place)


def list_sources(
    engine: PartEngine,
    sources: Sequence[SourceLike] | Mapping[str, SourceLike],
    options: Mapping[str, ReadOptions],
    copies: Path,
    *,
    base_iri: str,
    skip_bad_rows: bool,
) -> list[Listed]:
    """In the order of their names. `copies` is a folder that lasts until they have been read."""
    urls: dict[Path, str] = {}

    def at_hand(source: SourceLike, *, may_be_named: bool) -> SourceLike:
        if not is_path(source) or as_address(source) or Path(source).exists():
            return source
        name, path = _NAMED.findall(os.fspath(source))[0] if may_be_named else ("", os.fspath(source))
        if as_address(path):
            return source
        if (local := engine.storage.local(path)) is None:
            local = copies.joinpath(*(step for step in re.split("[/:]", path) if step.strip(".")))
            urls[local] = path.rstrip("/")
            _copy_heads(engine, urls[local], local)
        elif not path.startswith("file:"):
            return source
        return f"{name}={local}" if name else local

    if isinstance(sources, Mapping):
        named = name_sources({name: at_hand(each, may_be_named=False) for name, each in sources.items()})
    else:
        given = sources if isinstance(sources, list | tuple) else [sources]
        named = name_sources([at_hand(each, may_be_named=True) for each in given])
    listed = []
    for source in sorted(named, key=lambda source: source.name):
        reader = SourceReader(source, Mint(base_iri, source.name), dict(options), skip_bad_rows)
        listed.append(_listed(engine, replace(reader, url=urls.get(source.place, ""))))
    return listed


def _copy_heads(engine: PartEngine, url: str, copy: Path) -> None:
    try:
        if not engine.storage.exists(url):
            raise InputError("no such file or folder.", file=url, remedy="Check the path.")
        for path in engine.storage.files(url):
            target = Path(str(copy) + path.removeprefix(url))
            size = _COPIED_BYTES.get(target.suffix.lower(), HEAD_BYTES + 1)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(engine.storage.read(path, size))
    except OSError as error:
        remedy = "Check the path, and that Spark has the connector and the credentials for it."
        raise InputError(f"Spark cannot read this: {error}.", file=url, remedy=remedy) from None


def _listed(engine: PartEngine, reader: SourceReader) -> Listed:
    content = reader.source.content
    if not isinstance(content, Path):
        return Listed(reader, [], [], [])
    files, notes = reader.listed(content)
    for file in files:
        if reader.url and file.path.name.startswith(("_", ".")):
            raise file.error("Spark passes over a file whose name starts like this one's.", "Rename it.")
        file.infer(format=detect_format(file))
    known = engine.storage.files(reader.url) if reader.url else {}
    return Listed(reader, files, [known.get(f.label) or f.path.stat().st_size for f in files], notes)
