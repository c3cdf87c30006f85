"""WordNet's database files, as Debian's wordnet-base installs them."""

import os
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from kgweld.errors import InputError

_PARTS = {"noun": "n", "verb": "v", "adj": "a"}
_POINTERS = {
    "@": "hypernym",
    "@i": "hypernym",
    "!": "antonym",
    "#p": "part of",
    "#m": "member of",
    "+": "derived",
    "\\": "pertains to",
}


@dataclass(frozen=True)
class WordNet:
    """A `synset` is its part of speech (n, v or a) and its offset: `n02958343`.

    senses: `lemma` (lower case, with spaces), `synset`, `rank` (0 for its commonest sense as that part).
    links: `synset`, `link` (hypernym, antonym, part of, member of, derived, pertains to), `other`.
    glosses: `synset`, `text`.
    """

    senses: pl.DataFrame
    links: pl.DataFrame
    glosses: pl.DataFrame


def read_wordnet(folder: str | os.PathLike[str]) -> WordNet:
    index, data = (
        pl.concat(_lines(Path(folder), f"{kind}.{part}", letter) for part, letter in _PARTS.items())
        for kind in ("index", "data")
    )
    line = pl.col("line")
    senses = (
        index.select(
            "part",
            lemma=line.str.extract(r"^(\S+)").str.replace_all("_", " "),
            offset=line.str.extract_all(r" \d{8}\b"),
        )
        .with_columns(rank=pl.int_ranges(pl.col("offset").list.len(), dtype=pl.Int32))
        .explode("offset", "rank")
        .select("lemma", synset=pl.col("part") + pl.col("offset").str.slice(1), rank="rank")
    )
    data = data.select(
        line.str.splitn(" | ", 2).struct.rename_fields(["head", "text"]).struct.unnest(),
        synset=pl.col("part") + line.str.head(8),
    )
    pointer = pl.col("pointer").str.split(" ").list
    links = (
        data.select("synset", pointer=pl.col("head").str.extract_all(r"(?:@i?|[!+\\]|#[pm]) \d{8} [nva]"))
        .explode("pointer")
        .drop_nulls()
        .select("synset", link=pointer.get(0).replace(_POINTERS), other=pointer.get(2) + pointer.get(1))
        .unique(maintain_order=True)
    )
    return WordNet(senses.drop_nulls(), links, data.select("synset", pl.col("text").str.strip_chars()))


def _lines(folder: Path, name: str, part: str) -> pl.DataFrame:
    if not (folder / name).is_file():
        raise InputError(
            f"there is no {name} in it.",
            file=str(folder),
            remedy="Give the folder of WordNet's database, such as /usr/share/wordnet from wordnet-base.",
        )
    lines = pl.DataFrame({"line": (folder / name).read_text("latin-1").splitlines(), "part": part})
    return lines.filter(~pl.col("line").str.starts_with(" "))  # The licence is indented.
