"""Reading kgweld.toml."""

import datetime
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from kgweld.conflicts import Policy
from kgweld.errors import InputError, KgweldError
from kgweld.formats import ReadOptions
from kgweld.formats.files import File
from kgweld.formats.sources import require
from kgweld.run.claims import ClaimSettings
from kgweld.run.config.settings import ARRAYS, SECTIONS, Settings
from kgweld.run.config.vocabulary import suggest
from kgweld.run.folder.output import PathLike
from kgweld.schema import FixedGroup, Member
from kgweld.values import ValueOptions

MOST_BYTES = 50_000_000
MOST_PROBLEMS = 10

T = TypeVar("T")
Table = dict[str, Any]

_TABLES = ("sources", "mappings", "policies", "match", *SECTIONS, *ARRAYS)
_WORDS: dict[object, str] = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    Mapping[str, object]: "a table such as { name = value }",
    datetime.date: "a date such as 2024-05-31",
}


@dataclass
class _Top:
    base_iri: str | None = None
    skip_bad_rows: bool | None = None
    min_probability: float | None = None
    hide: tuple[str, ...] | None = None
    text_model: str | None = None
    infer: bool | None = None
    rules: str | None = None
    target_schema: str | None = None


@dataclass
class _Dated:
    as_of: datetime.date | str | None = None


@dataclass
class _Group:
    name: str | None = None
    closed: bool = False


def gather_settings(
    config: PathLike | None,
    *,
    hide: Sequence[str] | None = None,
    method: str | None = None,
    settings: Mapping[str, object] | None = None,
    **given: Any,
) -> Settings:
    """The settings of a config file, if there is one, overruled by those given beside it."""
    read = Settings() if config is None else read_config(Path(config))
    hidden = (hide,) if isinstance(hide, str) else tuple(hide or ())
    return read.overridden(hide=hidden or None, align=read.align.changed(method, settings or {}), **given)


def read_config(path: Path) -> Settings:
    """The settings in a file. Every problem in it is reported at once."""
    reader = _Reader()
    settings = reader.settings(_parse(path), str(path))
    reader.refuse_problems(path)
    return settings


def read_claims_config(path: Path) -> ClaimSettings:
    """The settings for `resolve`, whose one file is read as the top of the config says."""
    reader, document = _Reader(), _parse(path)
    settings = ClaimSettings(
        options=reader.build(ReadOptions, document, "", others=("sources", "values", "policies")),
        policies=reader.each(Policy, document, "policies", ""),
        dates={name: d.as_of for name, d in reader.each(_Dated, document, "sources", "").items() if d.as_of},
        values=reader.each(ValueOptions, document, "values", ""),
    )
    reader.refuse_problems(path)
    return settings


def _parse(path: Path) -> Table:
    require(path)
    if path.is_dir() or path.stat().st_size > MOST_BYTES:
        raise InputError(
            f"a config is a TOML file of at most {MOST_BYTES:,} bytes.", file=path, remedy="Check the path."
        )
    try:
        return tomllib.loads(File(path).text())
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        raise InputError(
            f"this is not TOML: {error}.",
            file=path,
            line=int(line[1]) if line else None,
            remedy='Use straight quotes and plain spaces, as in key = "text". '
            "`kgweld fuse --dry-run` writes a file to start from.",
        ) from None


class _Reader:
    """Checks each table against the fields of the dataclass that it fills."""

    def __init__(self) -> None:
        self.problems: list[str] = []

    def refuse_problems(self, path: Path) -> None:
        if count := len(self.problems):
            listed = "\n".join(self.problems[:MOST_PROBLEMS])
            raise InputError(listed if count == 1 else f"{count} problems.\n{listed}", file=path)

    def settings(self, document: Table, file: str) -> Settings:
        top = self.build(_Top, document, "", others=_TABLES) or _Top()
        sections: Table = {
            name: self.build(kind, self.table(document, name), name)
            for name, kind in SECTIONS.items()
            if name in document
        }
        for name, kind in ARRAYS.items():
            built: list[object] = [
                self.build(kind, table, at) for at, table in self.array(document, name, "")
            ]
            sections[name] = tuple(filter(None, built))
        reading: dict[str, ReadOptions] = {}
        files: dict[tuple[str, str], ReadOptions] = {}
        columns: dict[tuple[str, str], ValueOptions] = {}
        dates: dict[str, datetime.date | str] = {}
        for name, source in self.tables(document, "sources", "").items():
            place = f"sources.{name}"
            reading[name] = (
                self.build(ReadOptions, source, place, others=("as_of", "files", "values")) or ReadOptions()
            )
            dated = self.build(_Dated, {key: source[key] for key in source if key == "as_of"}, place)
            dates |= {name: dated.as_of} if dated and dated.as_of else {}
            files |= {(name, file): o for file, o in self.each(ReadOptions, source, "files", place).items()}
            columns |= {
                (name, column): o for column, o in self.each(ValueOptions, source, "values", place).items()
            }
        groups = [self.group(table, place) for place, table in self.array(document, "mappings", "")]
        try:
            return Settings(
                file=file,
                match=self.table(document, "match"),
                reading=reading,
                files=files,
                columns=columns,
                as_of=dates,
                mappings=tuple(filter(None, groups)),
                policies=self.each(Policy, document, "policies", ""),
            ).overridden(**vars(top), **sections)
        except KgweldError as error:
            self.problems.append(str(error))
            return Settings()

    def group(self, table: Table, place: str) -> FixedGroup | None:
        head = self.build(_Group, table, place, others=("terms",))
        members = [self.build(Member, member, at) for at, member in self.array(table, "terms", place)]
        if not members:
            self.problems.append(f'{place} needs terms = [{{ source = "a", term = "column" }}, ...].')
        return (
            FixedGroup(list(filter(None, members)), head.name, head.closed) if head and any(members) else None
        )

    def each(self, kind: type[T], parent: Table, key: str, place: str) -> dict[str, T]:
        built = {
            name: self.build(kind, table, _at(place, key, name))
            for name, table in self.tables(parent, key, place).items()
        }
        return {name: value for name, value in built.items() if value is not None}

    def table(self, parent: Table, key: str) -> Table:
        if isinstance(found := parent.get(key, {}), dict):
            return found
        self.problems.append(f"{key} must be a table, as in [{key}].")
        return {}

    def tables(self, parent: Table, key: str, place: str) -> dict[str, Table]:
        found = parent.get(key, {})
        if isinstance(found, dict) and all(isinstance(table, dict) for table in found.values()):
            return found
        self.problems.append(f"{_at(place, key)} must hold tables, as in [{_at(place, key)}.NAME].")
        return {}

    def array(self, parent: Table, key: str, place: str) -> list[tuple[str, Table]]:
        found = parent.get(key, [])
        if isinstance(found, list) and all(isinstance(table, dict) for table in found):
            return [(f"{_at(place, key)} #{number}", table) for number, table in enumerate(found, 1)]
        self.problems.append(
            f"{_at(place, key)} must be a list of tables, as in [[{key}]] or {key} = [{{ ... }}]."
        )
        return []

    def build(
        self, kind: type[T], table: Mapping[str, Any], place: str, others: tuple[str, ...] = ()
    ) -> T | None:
        hints, before = get_type_hints(kind), len(self.problems)
        within = f" in {place}" if place else ""
        for key, value in table.items():
            if key not in hints and key not in others:
                self.problems.append(f'unknown key "{key}"{within}. {suggest(key, [*hints, *others])}')
            elif key in hints and not _fits(value, hints[key]):
                self.problems.append(f"{key}{within} must be {_describe(hints[key])}, not {value!r}.")
        for field in fields(kind):  # type: ignore[arg-type]
            if field.default is MISSING and field.default_factory is MISSING and field.name not in table:
                self.problems.append(f"{field.name} is missing{within}.")
        if len(self.problems) > before:
            return None
        try:
            return kind(
                **{key: tuple(v) if isinstance(v, list) else v for key, v in table.items() if key in hints}
            )
        except KgweldError as error:
            self.problems.append(f"in {place}: {' '.join(str(error).splitlines())}")
            return None


def _at(*keys: str) -> str:
    return ".".join(filter(None, keys))


def _fits(value: object, hint: Any) -> bool:
    if isinstance(hint, UnionType):
        return any(_fits(value, choice) for choice in get_args(hint))
    if get_origin(hint) in (tuple, Sequence):
        return isinstance(value, list) and all(_fits(item, get_args(hint)[0]) for item in value)
    if get_origin(hint) is Mapping:
        return isinstance(value, dict)
    return type(value) is hint or (hint is float and type(value) is int)


def _describe(hint: Any) -> str:
    if isinstance(hint, UnionType):
        return " or ".join(_describe(choice) for choice in get_args(hint) if choice is not NoneType)
    return (
        f"a list of {_describe(get_args(hint)[0])}" if get_origin(hint) in (tuple, Sequence) else _WORDS[hint]
    )
