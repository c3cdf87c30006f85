"""What a run hands on to the next: tables and notes, in one archive.

A run in parts has a folder for each table, with a file for each part. On Spark the archive is a folder too.
"""

import io
import json
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from kgweld.run.folder.digests import files_under

NOTES, TABLE = "notes.json", ".parquet"


@dataclass(frozen=True)
class State:
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)

    def __or__(self, other: "State") -> "State":
        return State(self.tables | other.tables, self.notes | other.notes)

    def under(self, prefix: str) -> dict[str, pl.DataFrame]:
        """The tables whose names start so, by the rest of their names."""
        return {name.removeprefix(prefix): t for name, t in self.tables.items() if name.startswith(prefix)}

    def write(self, path: Path) -> None:
        """Members carry no date, so that equal runs give equal files."""
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(zipfile.ZipInfo(NOTES), json.dumps(self.notes))
            for name, table in self.tables.items():
                table.write_parquet(content := io.BytesIO(), compression="lz4", statistics=False)
                archive.writestr(zipfile.ZipInfo(name + TABLE), content.getbuffer())

    @classmethod
    def read(cls, path: Path) -> "State":
        if path.is_dir():
            members = {file.relative_to(path).as_posix(): file.read_bytes() for file in files_under(path)}
        else:
            with zipfile.ZipFile(path) as archive:
                members = {name: archive.read(name) for name in archive.namelist()}
        notes, parts = json.loads(members.pop(NOTES)), defaultdict(list)
        while members:
            name = next(iter(members))
            parts[name.rpartition(f"{TABLE}/")[0] or name.removesuffix(TABLE)].append(
                pl.read_parquet(members.pop(name))
            )
        return cls({name: pl.concat(frames) for name, frames in parts.items()}, notes)


def table_file(state: Path, name: str, scratch: Path) -> Path | None:
    """One table of a state as Parquet, unpacked to `scratch` if need be; None if it has no such table."""
    if not state.is_dir():
        with zipfile.ZipFile(state) as archive:
            archive.extractall(
                scratch, [member for member in archive.namelist() if member.startswith(name + TABLE)]
            )
        state = scratch
    return state / (name + TABLE) if (state / (name + TABLE)).exists() else None


def pack(folder: Path, path: Path) -> None:
    """A state that is a folder, as an archive."""
    with zipfile.ZipFile(path, "w") as archive:
        for file in files_under(folder):
            archive.writestr(zipfile.ZipInfo(file.relative_to(folder).as_posix()), file.read_bytes())
