"""What counts as a source, what it is called, and which files it has."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeGuard

import polars as pl

from kgweld.errors import InputError, UsageError
from kgweld.formats.databases.address import Address, as_address, refuse_url
from kgweld.formats.detection import is_sqlite
from kgweld.formats.graph_pairs import Side, find_sides

# A path or a database's URL, perhaps after "NAME="; a Polars or pandas frame; or an rdflib graph.
# The last two libraries are never imported.
SourceLike: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | Any


@dataclass(frozen=True)
class Named:
    """A source with its name. `content` is a Path, an Address, a Side of a pair, or an object in memory."""

    name: str
    content: Any

    @property
    def place(self) -> Path:
        """Its file or folder. What has none goes by its name."""
        if isinstance(self.content, Address):
            return self.content.path or Path(f"{self.content.engine}:{self.name}")
        if isinstance(self.content, Side):
            return self.content.folder
        return self.content if isinstance(self.content, Path) else Path(self.name)

    @property
    def address(self) -> str | None:
        """How to find it again, from any folder and with no password; None if it is in memory."""
        if isinstance(self.content, Address):
            return str(self.content)
        return str(self.place.absolute()) if isinstance(self.content, Path | Side) else None


def is_path(source: SourceLike) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike)


def name_sources(sources: Sequence[SourceLike] | Mapping[str, SourceLike]) -> list[Named]:
    """Name each source: as told, else by its file, with folders in front until names differ."""
    if isinstance(sources, Mapping):
        given = [(str(name), _content(s)) for name, s in sources.items()]
    else:
        given = [_split_name(s) for s in (sources if isinstance(sources, list | tuple) else [sources])]
    if not given:
        raise UsageError("No source was given.")
    for _, content in given:
        if path := path_of(content):
            require(path)
    if repeated := [name for name, count in Counter(name for name, _ in given).items() if name and count > 1]:
        raise UsageError(f'Two sources are named "{repeated[0]}". Give each NAME=PATH a name of its own.')
    choices = [[name] if name else _names(content, index) for index, (name, content) in enumerate(given, 1)]
    while clashing := [c for c in choices if len(c) > 1 and sum(c[0] == other[0] for other in choices) > 1]:
        for names in clashing:
            names.pop(0)
    for name, count in Counter(names[0] for names in choices).items():
        if count > 1:
            raise UsageError(f'Two sources would both be named "{name}". Name one of them with NAME=PATH.')
    return [s for names, (_, content) in zip(choices, given, strict=True) for s in _halves(names[0], content)]


def _halves(name: str, content: Any) -> list[Named]:
    sides = find_sides(content) if isinstance(content, Path) and content.is_dir() else {}
    return [Named(f"{name}-{mark}", side) for mark, side in sides.items()] or [Named(name, content)]


def path_of(content: object) -> Path | None:
    """The file or folder that holds a source's content, if one does."""
    path = content.path if isinstance(content, Address) else content
    return path if isinstance(path, Path) else None


def require(path: Path) -> None:
    refuse_url(path)
    if not path.exists():
        raise InputError("no such file or folder.", file=path, remedy="Check the path.")
    if path.is_fifo():
        raise InputError(
            "this is a pipe, which can be read only once.", file=path, remedy="Save it to a file."
        )


def _split_name(source: SourceLike) -> tuple[str, Any]:
    if not is_path(source) or as_address(source):
        return "", _content(source)
    name, _, rest = os.fspath(source).partition("=")
    if name and rest and "/" not in name and os.sep not in name and not os.path.exists(source):  # noqa: PTH110 (never raises)
        if address := as_address(rest):
            return name, address
        refuse_url(source)
        return name, Path(rest).expanduser()
    return "", Path(source)


def _content(source: SourceLike) -> Any:
    return as_address(source) or (Path(source) if is_path(source) else source)


def _names(content: Any, position: int) -> list[str]:
    """The names that a source could have, best first."""
    if not (path := path_of(content)):
        return content.names() if isinstance(content, Address) else [f"source{position}"]
    path = Path(os.path.normpath(path.absolute()))
    stem = path.name.lstrip(".").split(".")[0] or f"source{position}"
    folders = path.parts[1:-1]
    names = ["-".join([*folders[start:], stem]) for start in range(len(folders), -1, -1)]
    return [*names, path.name.replace(".", "-")]


def files_in(folder: Path) -> list[Path]:
    """Every file under a folder that is not hidden or a database's journal, in order of name."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
        and not _is_journal(path)
    )


def _is_journal(path: Path) -> bool:
    database, _, ending = path.name.rpartition("-")
    return bool(database) and ending in ("wal", "shm", "journal") and is_sqlite(path.with_name(database))
