"""What counts as a source, what it is called, and which files it has."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeGuard

import polars as pl

from kgweld.errors import InputError, UsageError
from kgweld.formats.graph_pairs import find_sides

# A path, "NAME=PATH", a Polars or pandas frame, or an rdflib graph. The last two are never imported.
SourceLike: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | Any


@dataclass(frozen=True)
class Named:
    """A source with its name. `content` is a Path, one side of a pair of graphs, or an object in memory."""

    name: str
    content: Any


def is_path(source: SourceLike) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike)


def name_sources(sources: Sequence[SourceLike] | Mapping[str, SourceLike]) -> list[Named]:
    """Name each source: as told, else by its file, with folders in front until names differ."""
    if isinstance(sources, Mapping):
        given = [(str(name), Path(s) if is_path(s) else s) for name, s in sources.items()]
    else:
        given = [_split_name(s) for s in (sources if isinstance(sources, list | tuple) else [sources])]
    if not given:
        raise UsageError("No source was given.")
    for _, content in given:
        if isinstance(content, Path):
            require(content)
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


def require(path: Path) -> None:
    if not path.exists():
        raise InputError("no such file or folder.", file=path, remedy="Check the path.")
    if path.is_fifo():
        raise InputError(
            "this is a pipe, which can be read only once.", file=path, remedy="Save it to a file."
        )


def _split_name(source: SourceLike) -> tuple[str, Any]:
    if not is_path(source):
        return "", source
    name, equals, rest = os.fspath(source).partition("=")
    if equals and name and rest and os.sep not in name and not Path(source).exists():
        return name, Path(rest).expanduser()
    return "", Path(source)


def _names(content: Any, position: int) -> list[str]:
    """The names that a source could have, best first."""
    if not isinstance(content, Path):
        return [f"source{position}"]
    path = Path(os.path.normpath(content.absolute()))
    stem = path.name.lstrip(".").split(".")[0] or f"source{position}"
    folders = path.parts[1:-1]
    names = ["-".join([*folders[start:], stem]) for start in range(len(folders), -1, -1)]
    return [*names, path.name.replace(".", "-")]


def files_in(folder: Path) -> list[Path]:
    """Every file under a folder that is not hidden, in order of name."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
    )
