"""What `fuse` was asked to do, in a form that the run folder can keep and give back."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from kgweld.errors import InputError, without_password
from kgweld.formats import SourceLike
from kgweld.formats.databases.address import as_address
from kgweld.formats.graph_pairs import Side
from kgweld.formats.sources import is_path, name_sources
from kgweld.run.config.reading import gather_settings
from kgweld.run.config.settings import Settings
from kgweld.run.folder.output import PathLike
from kgweld.run.gates.limits import Gates
from kgweld.run.stages.linking import Sources

_GATES = {each.name for each in fields(Gates)}
_TEXT_PATHS = ("examples", "triples", "entity_model")


# No repr: a source may be a URL with a password.
@dataclass(frozen=True, repr=False)
class Job:
    """`options` overrule the `config`, except where they are None.

    The paths in both start from the folder `base`, if that is not the current one.
    `running` has those of `engine`, `master`, `memory_limit` and `parts` that were given.
    """

    sources: Sources
    seeds: SourceLike | None
    known: SourceLike | None
    config: PathLike | None
    options: Mapping[str, Any]
    base: str | None = None
    running: Mapping[str, Any] = field(default_factory=dict)

    def settings(self) -> Settings:
        given = self._given()
        gates = {name: given.pop(name) for name in _GATES & set(given)}
        settings = gather_settings(self.config, **given)
        limits = replace(settings.gates, **gates)
        paths = {name: self._found(getattr(settings.text, name)) for name in _TEXT_PATHS}
        # A target may also be a source's name, and a model a hub's.
        return replace(
            settings,
            rules=self._found(settings.rules),
            target_schema=self._found(settings.target_schema),
            text_model=self._found(settings.text_model),
            text=replace(settings.text, **paths),  # type: ignore[arg-type]
            gates=replace(limits, shapes=self._found(limits.shapes)),
        )

    def _found(self, place: str | None) -> str | None:
        if place and self.base and self.base != str(Path.cwd()) and Path(self.base, place).exists():
            return str(Path(self.base, place))
        return place

    def _given(self) -> dict[str, Any]:
        given = {name: value for name, value in self.options.items() if value is not None}
        return {name: os.fspath(value) if is_path(value) else value for name, value in given.items()}

    def described(self) -> dict[str, Any] | None:
        """As JSON, with absolute paths and no password. None if some of it was only in memory."""
        sources = self._addresses()
        files = {"seeds": self.seeds, "known": self.known, "config": self.config}
        if sources is None or not all(file is None or is_path(file) for file in files.values()):
            return None
        return {
            "sources": sources,
            **{name: file and str(as_address(file) or Path(file).absolute()) for name, file in files.items()},
            "options": self._given(),
            "base": self.base or str(Path.cwd()),
            **({"running": self._running()} if self.running else {}),
        }

    def _addresses(self) -> Sources | None:
        if has_remote(self.sources):
            given = _listed(self.sources)
            spelled = [without_password(os.fspath(source)) for source in given if is_path(source)]
            if len(spelled) < len(given):
                return None
            return (
                dict(zip(self.sources, spelled, strict=True))
                if isinstance(self.sources, Mapping)
                else spelled
            )
        sources = {
            named.name.rpartition("-")[0] if isinstance(named.content, Side) else named.name: named.address
            for named in name_sources(self.sources)
        }
        return None if None in sources.values() else sources

    def _running(self) -> dict[str, Any]:
        """An engine that was given open goes by its kind."""
        engine = self.running.get("engine", "local")
        return {
            **self.running,
            "engine": engine if isinstance(engine, str) else getattr(engine, "name", "spark"),
        }

    @classmethod
    def of_run(cls, manifest: Mapping[str, Any], folder: Path) -> "Job":
        if not manifest.get("job"):
            raise InputError(
                "this run was given data in memory, so it cannot be run again from its folder.",
                file=folder,
                remedy="Call kgweld.fuse with that data and this folder.",
            )
        return cls(**manifest["job"])


def has_remote(sources: Sources) -> bool:
    """Whether a source is given by a URL that only Spark can read."""
    paths = (os.fspath(source) for source in _listed(sources) if is_path(source))
    return any(
        "://" in path and not (as_address(path.partition("=")[2]) or as_address(path)) for path in paths
    )


def _listed(sources: Sources) -> list[SourceLike]:
    if isinstance(sources, Mapping):
        return list(sources.values())
    return list(sources) if isinstance(sources, list | tuple) else [sources]
