"""A user's corpus: its sentences, its paired passages, and where they name a term."""

import polars as pl

from kgweld.graph.model import row_number
from kgweld.schema.methods.phrases import phrases

# As a search engine's first page would, a name gets only so many of the texts that have it.
_MOST_MENTIONS = 50


def sentences(corpus: pl.Series) -> pl.DataFrame:
    """`text` (a number) and `phrase` of each sentence."""
    split = corpus.str.replace_all(r"[.!?](\s|$)|[。！？]", "\t").str.split("\t").explode()
    return phrases(split).drop_nulls().to_frame("phrase").with_columns(text=row_number())


def paired_passages(corpus: pl.Series) -> pl.DataFrame:
    """`first` and `second`: the lines that have two passages with a tab between them."""
    return (
        corpus.str.strip_chars()
        .str.extract_groups(r"^(?<first>[^\t]+)\t+(?<second>[^\t]+)$")
        .struct.unnest()
        .drop_nulls()
    )


def mentions(names: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    """`element` and `text` wherever the `phrase` of a text has that of a name."""
    spaced = pl.format(" {} ", "phrase")
    names = names.select("element", mention=spaced)
    found = spaced.str.extract_many(names["mention"].unique().to_list(), overlapping=True)
    return (
        texts.select("text", mention=found)
        .explode("mention")
        .unique()
        .filter(pl.col("text").rank("ordinal").over("mention") <= _MOST_MENTIONS)
        .join(names, on="mention")["element", "text"]
        .unique()
    )
