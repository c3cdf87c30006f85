"""The OpenEA and DBP15K folder layouts. Each holds two graphs, and answers that are never read as data."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.lifting.minting import Mint
from kgweld.formats.lifting.triple_tables import triple_part
from kgweld.graph.parts import Part

# What each file holds, by its name. The group is the side.
ROLES = {
    "relations": re.compile(r"rel_triples_([12])|([a-z]{2})_rel_triples|([st])_triples"),
    "attributes": re.compile(r"attr_triples_([12])|([a-z]{2})_att_triples"),
    "numbered": re.compile(r"triples_([12])"),
    "entities": re.compile(r"ent_ids_([12])"),
    "predicates": re.compile(r"rel_ids_([12])"),
}


@dataclass(frozen=True)
class Side:
    """One graph of the pair: its files by role."""

    folder: Path
    paths: dict[str, Path] = field(default_factory=dict)


def find_sides(folder: Path) -> dict[str, Side]:
    """The two graphs of a folder in one of the layouts, by their marks ("1" and "2", or "zh" and "en")."""
    sides: dict[str, Side] = {}
    for path in sorted(folder.iterdir()):
        for role, pattern in ROLES.items():
            if match := pattern.fullmatch(File(path).name.removesuffix(".txt")):
                sides.setdefault(match[match.lastindex or 0], Side(folder)).paths[role] = path
    sides = {mark: side for mark, side in sides.items() if {"relations", "numbered"} & side.paths.keys()}
    return sides if len(sides) == 2 else {}


def side_parts(files: dict[str, File], mint: Mint) -> Iterator[tuple[File, Part]]:
    """The statements of one graph, from its files by role."""
    if "relations" in files:
        yield files["relations"], triple_part(_triples(files["relations"]), pl.lit(True), mint)
    elif "numbered" in files:
        triples = _triples(files["numbered"])
        for role, positions in (("entities", ("subject", "object")), ("predicates", ("predicate",))):
            if role in files:
                names = read_numbering(files[role])
                triples = triples.with_columns(pl.col(positions).replace(names["number"], names["name"]))
        yield files["numbered"], triple_part(triples, pl.lit(True), mint)
    if "attributes" in files:
        yield files["attributes"], triple_part(_triples(files["attributes"]), pl.lit(False), mint)


def read_numbering(file: File) -> pl.DataFrame:
    """The `number` and `name` of each entity or predicate."""
    return _fields(file, ("number", "name"), None).unique("number", keep="first").drop_nulls()


def _triples(file: File) -> pl.DataFrame:
    return _fields(file, ("subject", "predicate", "object"), file.sample).drop_nulls("object")


def _fields(file: File, names: tuple[str, ...], sample: int | None) -> pl.DataFrame:
    """Split at tabs, or as N-Triples where a line has none. The last field takes the rest."""
    file.infer(format="triples")
    lines = pl.read_lines(
        file.text().encode(), name="text", row_index_name="line", row_index_offset=1, n_rows=sample
    )
    text = pl.col("text")
    tabbed = text.str.replace(r"^(<[^>\t]*>) (<[^>\t]*>) (.*?)(?: \.)?$", "$1\t$2\t$3")
    split = lines.filter(text.str.strip_chars() != "").with_columns(
        fields=tabbed.str.splitn("\t", len(names)).struct.rename_fields(names)
    )
    split = split.unnest("fields")
    for line, written in split.filter(pl.col(names[-1]).is_null())["line", "text"].iter_rows():
        file.bad_row(line, f"fewer than {len(names)} fields.", "Separate them with tabs.", written)
    return split.drop("text").with_columns(pl.col(names[-1]).replace("", None))
