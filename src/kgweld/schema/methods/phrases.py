"""Names and texts made comparable: cut into words, lemmatised, and without the empty ones."""

import polars as pl

from kgweld.schema.words import name_words

# Beyond the articles and conjunctions that `name_words` drops.
_EMPTY = r"\b(?:as|at|by|from|its|on|their|with)\b"
_TYPE_OF = r"(?:\b|_)[Tt]ype[ _-]?(?:of[ _-]|Of)"
# Scripts that are written without spaces.
IDEOGRAPH = r"[\p{Han}\p{Hiragana}\p{Katakana}]"


def phrases(texts: pl.Series) -> pl.Series:
    """The words of each text, joined by spaces; null where there are none. An ideograph is a word."""
    words = name_words(texts.str.replace_all(_TYPE_OF, " ").str.replace_all(f"({IDEOGRAPH})", " $1 "))
    full = words.str.replace_all(_EMPTY, "").str.replace_all(" {2,}", " ").str.strip_chars()
    return full.zip_with((full != "").fill_null(False), words)


def words_of(texts: pl.DataFrame) -> pl.DataFrame:
    """`item` and `feature`: a row for each word of the phrases of each `element`."""
    return (
        texts.select(item="element", feature=pl.col("phrase").str.split(" ")).explode("feature").drop_nulls()
    )


def grams(texts: pl.Series, n: int) -> pl.DataFrame:
    """`item` (a text's place) and `feature`: its runs of n characters, or the whole of a shorter one."""
    text = pl.col("text")
    return (
        texts.to_frame("text")
        .with_row_index("item")
        .with_columns(start=pl.int_ranges((text.str.len_chars().cast(pl.Int32) - n + 1).clip(1)))
        .explode("start")
        .select("item", feature=text.str.slice(pl.col("start"), n))
    )
