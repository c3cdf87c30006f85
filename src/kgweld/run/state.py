"""What a run hands on to the next: tables and notes, in one archive."""

import io
import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

_NOTES, _TABLE = "notes.json", ".parquet"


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
            archive.writestr(zipfile.ZipInfo(_NOTES), json.dumps(self.notes))
            for name, table in self.tables.items():
                table.write_parquet(content := io.BytesIO(), compression="lz4", statistics=False)
                archive.writestr(zipfile.ZipInfo(name + _TABLE), content.getbuffer())

    @classmethod
    def read(cls, path: Path) -> "State":
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name != _NOTES]
            tables = {name.removesuffix(_TABLE): pl.read_parquet(archive.read(name)) for name in names}
            return cls(tables, json.loads(archive.read(_NOTES)))
