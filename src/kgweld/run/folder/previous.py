"""The run that a new one is about to replace."""

import logging
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path

import polars as pl

from kgweld.errors import InputError
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.folder.digests import sha256
from kgweld.run.folder.layout import CLUSTERS, REDIRECTS, STATE, read_manifest
from kgweld.run.folder.state import State

# `record` is the one that an old id follows, where that is known.
REDIRECT_SCHEMA = pl.Schema({"old": pl.String, "new": pl.String, "reason": pl.String, "record": pl.Int32})
_ENTITY_ID = r"^e[0-9a-f]+$"


class Previous(RunFolder):
    """Its user may have edited or deleted any of its files, and that must not stop the next run."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.intact = cache(self._intact)
        # Of files that were hashed elsewhere.
        self.hashes: Mapping[Path, str] = {}

    @classmethod
    def at(cls, folder: Path) -> "Previous | None":
        return cls(folder) if read_manifest(folder) else None

    def require_whole(self, name: str, *, however_large: bool = False) -> None:
        """What is left of a file is still worth salvaging."""

    def _intact(self, name: str) -> bool:
        path = self.folder / name
        return path.exists() and sha256(path, self.hashes) == self.manifest["files"].get(name)

    @cached_property
    def state(self) -> State:
        return State.read(self.folder / STATE) if self.intact(STATE) else State()

    @cached_property
    def records(self) -> pl.DataFrame:
        """`entity`, `source` and `id`."""
        if "records" in self.state.tables:
            records = self.state.tables["records"]
            return records.sort("record").drop("record") if "record" in records else records
        schema = dict.fromkeys(("entity", "source", "id"), pl.String)
        records = self._salvaged(CLUSTERS, pl.DataFrame(schema=schema))
        return records.drop_nulls().filter(pl.col("entity").str.contains(_ENTITY_ID)).unique(["source", "id"])

    @cached_property
    def retired(self) -> pl.DataFrame:
        """The redirects so far."""
        if "redirects" in self.state.tables:
            return self.state.tables["redirects"]
        redirects = REDIRECT_SCHEMA.to_frame().drop("record")
        if REDIRECTS in self.manifest["files"]:
            redirects = self._salvaged(REDIRECTS, redirects)
        return redirects.with_columns(record=pl.lit(None, pl.Int32))

    def _salvaged(self, name: str, empty: pl.DataFrame) -> pl.DataFrame:
        try:
            return self.read(name, lambda table: table.select(empty.columns))
        except InputError:
            logging.getLogger("kgweld").warning(
                f"{self.folder / name} and {STATE} are missing or were changed, so entity ids may not last."
            )
            return empty
