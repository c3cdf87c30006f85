"""The entities' texts as words."""

from typing import NamedTuple

import numpy as np
import polars as pl

from kgweld.learn.dataset import Dataset, Ids, numbers
from kgweld.learn.side.views import texts

# Chinese is written without spaces, so each of its characters counts as a word.
_WORD = r"\p{Han}|[[\p{L}\p{N}\p{M}]--\p{Han}]+"
MOST_WORDS = 50_000
PADDING = ""


class Words(NamedTuple):
    """`ids` has a row for each entity: places in `vocabulary`, padded with 0, which is no word."""

    vocabulary: pl.Series
    ids: Ids


def tokens(written: pl.Series) -> pl.DataFrame:
    """`entity`, the row of a text, and each `word` of it, in order."""
    lists = written.str.normalize("NFKC").str.to_lowercase().str.extract_all(_WORD)
    return (
        pl.DataFrame({"word": lists}).with_columns(entity=pl.int_range(pl.len())).explode("word").drop_nulls()
    )


def words(data: Dataset, length: int, *, keywords: bool = False) -> Words:
    """Each entity's first words, or its `keywords`: its distinct words by falling TF-IDF."""
    found = tokens(texts(data))
    if keywords:
        found = found.group_by("entity", "word").len()
        weight = pl.col("len") * (data.entity_count / pl.len().over("word")).log()
        found = found.sort("entity", -weight, "word")
    return packed(found, data.entity_count, length)


def packed(found: pl.DataFrame, entity_count: int, length: int) -> Words:
    """The first of the rows of `entity` and `word`.

    A word of one entity tells nothing about another, so it is left out, unless all words are so.
    """
    counts = found.group_by("word").agg(holders=pl.n_unique("entity"))
    counts = counts.filter(pl.col("holders") >= pl.max("holders").clip(upper_bound=2))
    usual = counts.sort("holders", "word", descending=[True, False])["word"].head(MOST_WORDS)
    vocabulary = pl.concat([pl.Series("word", [PADDING]), usual.sort()])
    found = found.with_columns(word=numbers(found["word"], vocabulary)).drop_nulls()
    found = found.with_columns(place=pl.int_range(pl.len()).over("entity")).filter(pl.col("place") < length)
    ids = np.zeros((entity_count, length), np.int64)
    ids[found["entity"].to_numpy(), found["place"].to_numpy()] = found["word"].to_numpy()
    return Words(vocabulary, ids)


def usual_length(data: Dataset, most: int) -> int:
    """A number of words that holds most texts whole."""
    lengths = texts(data).str.count_matches(_WORD).quantile(0.8)
    return min(most, max(1, round(lengths or 1)))
