"""Cut each distinct text into the pieces that records are compared by."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from kgweld.sparse.arrays import Ints, Sparse, matrix
from kgweld.values.text import fold

FAMILIES = GRAMS, WORDS, CODES, STEMS = range(4)
# What identifies a record comes early in a text.
LONGEST_TEXT = 1000
STEM_SIZES = range(4, 13)
_ALPHABET = b" abcdefghijklmnopqrstuvwxyz0123456789"
_SYMBOLS = np.zeros(256, np.int32)
_SYMBOLS[list(_ALPHABET)] = np.arange(len(_ALPHABET))
# Scripts in which a word or a syllable is one or two characters, and spaces are rare.
_DENSE_SCRIPT = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー]"


@dataclass(frozen=True)
class Tokens:
    """`pieces` marks the tokens of each text, whose families are in `family`.

    Grams are runs of three characters; words are runs of letters or of digits; codes are whole tokens that
    hold a digit, such as model numbers; stems are their beginnings, which variants of a model share.
    """

    pieces: Sparse
    family: Ints
    texts: pl.Series

    @cached_property
    def units(self) -> Sparse:
        """The words of each text as its own script writes them."""
        return _units(self.texts)


def tokenise(texts: pl.Series) -> Tokens:
    texts = texts.str.slice(0, LONGEST_TEXT)
    folded, token = fold(texts), pl.col("token")
    words = _listed(folded.str.extract_all("[a-z]+|[0-9]+"))
    words = words.with_columns(token.str.replace("^0+([0-9])", "${1}"))
    codes = _listed(folded.str.extract_all(r"[a-z0-9./-]*[0-9][a-z0-9./-]*"))
    codes = codes.with_columns(token.str.replace_all("[./-]", "")).filter(token.str.len_bytes() > 2)
    models = codes.filter(token.str.contains("[a-z]"))
    respaced = _respaced(folded, models["token"])
    codes, models = pl.concat([codes, respaced]), pl.concat([models, respaced])
    stems = pl.concat(
        models.filter(token.str.len_bytes() >= size).with_columns(token.str.head(size)) for size in STEM_SIZES
    )
    blocks = [_grams(folded), *(_marked(frame, len(texts)) for frame in (words, codes, stems))]
    family = np.repeat(np.arange(len(blocks), dtype=np.int8), [block.shape[1] for block in blocks])
    return Tokens(sparse.hstack(blocks, format="csr"), family, texts)


def _respaced(folded: pl.Series, known: pl.Series) -> pl.DataFrame:
    """`MDR EX55` is the code `mdrex55`, if another text writes that as one token."""
    token, text = pl.col("token"), pl.col("text")
    has_digit = folded.zip_with(folded.str.contains("[0-9]"), pl.Series([""]))
    parts = _listed(has_digit.str.replace_all("[./-]", "").str.extract_all("[a-z0-9]+"))
    joined = parts.select(text, token=pl.when(text == text.shift(-1)).then(token + token.shift(-1)))
    return joined.filter(token.is_in(known.implode()), token.str.len_bytes() > 4)


def _listed(lists: pl.Series) -> pl.DataFrame:
    return lists.to_frame("token").with_row_index("text").explode("token").drop_nulls()


def _marked(frame: pl.DataFrame, texts: int) -> Sparse:
    names = frame.select(pl.col("token").unique().sort()).with_row_index("number")
    frame = frame.join(names, on="token")
    return matrix(frame["text"].to_numpy(), frame["number"].to_numpy(), (texts, len(names)))


def _grams(folded: pl.Series) -> Sparse:
    """Grams with word edges marked, and grams that run across them: spacing often differs."""
    spaced = " " + folded.str.replace_all("[^a-z0-9]+", " ").str.strip_chars() + " "
    size = len(_ALPHABET)
    rows, grams = [], []
    for texts in spaced, spaced.str.replace_all(" ", "", literal=True):
        symbols = _SYMBOLS[np.frombuffer(texts.str.join("").item().encode(), np.uint8)]
        owner = np.repeat(np.arange(len(texts), dtype=np.int32), texts.str.len_bytes().to_numpy())
        whole = (owner[:-2] == owner[2:]) & (symbols[1:-1] > 0)
        rows.append(owner[:-2][whole])
        grams.append(((symbols[:-2] * size + symbols[1:-1]) * size + symbols[2:])[whole])
    return matrix(np.concatenate(rows), np.concatenate(grams), (len(folded), size**3))


def _units(texts: pl.Series) -> Sparse:
    lower = texts.str.to_lowercase()
    spaced = lower.str.replace_all(_DENSE_SCRIPT, " ").str.extract_all(r"[\p{L}\p{M}]+")
    # A regular expression finds no overlapping runs, so pairs are taken from both offsets.
    shifted = lower.str.replace_all(f"{_DENSE_SCRIPT}({_DENSE_SCRIPT}*)", " ${1}")
    runs = [
        text.str.extract_all(_DENSE_SCRIPT * size) for text, size in [(lower, 1), (lower, 2), (shifted, 2)]
    ]
    return _marked(pl.concat(map(_listed, [spaced, *runs])), len(texts))
