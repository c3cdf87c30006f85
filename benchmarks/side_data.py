"""The published side files as an ordinary graph beside the splits that they belong to."""

import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from kgweld.learn.dataset import TRIPLE

ARCHIVES = {"codex-s": "codex"}


def unpacked(data: Path, name: str, folder: Path) -> Path:
    with tarfile.open(data / "side" / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / name


def read(file: Path, *columns: str) -> pl.DataFrame:
    table = pl.read_csv(file, separator="\t", has_header=False, quote_char=None, infer_schema=False)
    return table.select(pl.nth(place).alias(name) for place, name in enumerate(columns))


def with_side(data: Path, name: str, folder: Path) -> Path:
    """A new folder with the splits of litwd1k, wn18rr, fb15k-237 or codex-s, and their side tables."""
    published, graph = unpacked(data, ARCHIVES.get(name, name), folder / "published"), folder / name
    graph.mkdir()
    for split in "train", "valid", "test":
        shutil.copyfile(data / "predict" / name / f"{split}.tsv.xz", graph / f"{split}.tsv.xz")
    for stem, table in _tables(published):
        table.write_csv(graph / f"{stem}.csv")
    if (published / "flags").is_dir():
        shutil.copytree(published / "flags", graph / "flags")
    return graph


def _tables(published: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    columns = {
        "labels": "name",
        "names": "name",
        "descriptions": "description",
        "types": "type",
        "images": "flag",
    }
    for stem, column in columns.items():
        if (file := published / f"entity_{stem}.tsv").exists():
            yield stem, read(file, "id", column)
    if (file := published / "entity_text.tsv").exists():
        parts = (
            pl.col("text").str.splitn(", ", 2).struct.rename_fields(["name", "description"]).struct.unnest()
        )
        yield "glosses", read(file, "id", "text").select("id", parts)
    if (file := published / "numeric_literals.tsv").exists():
        yield "numbers", read(file, *TRIPLE)
