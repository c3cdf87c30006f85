"""Passages as arrays of tokens. What a token is like is worked out once for each distinct one."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgweld.sparse.arrays import Ints, Mask
from kgweld.sparse.keys import spread
from kgweld.text.arrays import Hashes, joinable_hashes
from kgweld.text.prose import words
from kgweld.text.prose.markup import BREAK, FILLER
from kgweld.values.text import plain

# Scripts that put no spaces between words, or none before their particles. Each letter is a token.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSEEN = f"[{FILLER}\u00ad\u200b]"
_LEAD = rf"[\s{_UNSEEN}]*"
_LETTER = rf"[\p{{L}}\p{{M}}--[{_UNSPACED}]]"
# A piece is a token with the space before it, so the pieces add up to the text.
_PIECE = rf"{_LEAD}(?:[{_UNSPACED}]\p{{M}}*|{_LETTER}(?:{_UNSEEN}*{_LETTER})*|\p{{Nd}}+|[^\s{_UNSEEN}])"
STEM_LETTERS = 5
_LONGEST_SHOWN = 400
# Lines were wrapped, and their ends mean nothing, if this share of them start in lower case.
_WRAPPED = 0.1


class Tokens:
    """`tokens[name]` gives a column of `words` for each token.

    words: `text`; `key`, without case and accents; `stem` and the shorter `root`, hashes of its start;
        whether it `is_word`, is `capital`, `upper` or `lower`, a `function` word, `unspaced`, or `glued`
        to the one before.
    """

    def __init__(self, passages: pl.DataFrame) -> None:
        self.passages = passages
        pieces = passages["text"].str.extract_all(_PIECE)
        counts = pieces.list.len().to_numpy()
        self._pieces = pieces.filter(counts > 0).explode().drop_nulls()
        distinct = self._pieces.unique(maintain_order=True)
        self.words = _described(distinct)
        self.word: Ints = self._pieces.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int32)
        self.passage: Ints = np.repeat(np.arange(passages.height, dtype=np.int32), counts)
        self._columns: dict[str, NDArray[Any]] = {}

    @classmethod
    def of(cls, texts: pl.Series) -> "Tokens":
        return cls(pl.DataFrame({"text": texts}, {"text": pl.String}).with_columns(offset=0))

    def __len__(self) -> int:
        return len(self.word)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            self._columns[name] = self.words[name].to_numpy()[self.word]
        return self._columns[name]

    def among(self, keys: list[str]) -> Mask:
        if (name := " ".join(["among", *keys])) not in self._columns:
            self._columns[name] = self.words["key"].is_in(keys).to_numpy()[self.word]
        return self._columns[name]

    @cached_property
    def hashes(self) -> tuple[Hashes, Hashes]:
        """The joinable hash and shift of each of `words`."""
        return joinable_hashes(self.words["key"])

    @cached_property
    def is_first(self) -> Mask:
        """Whether a token opens its passage."""
        return np.asarray(np.diff(self.passage, prepend=-1) != 0)

    @cached_property
    def ends(self) -> Ints:
        """Where each token ends in its document."""
        total = np.cumsum(self["length"], dtype=np.int64)
        before = np.maximum.accumulate(np.where(self.is_first, total - self["length"], 0))
        return np.asarray(total - before + self.passages["offset"].to_numpy()[self.passage])

    @cached_property
    def starts(self) -> Ints:
        return np.asarray(self.ends - self["length"] + self["lead"])

    def in_language_of(self, marks: list[str]) -> Mask:
        """Whether a token's passage has more of these words than of the commonest English ones."""
        votes = self.among(marks).astype(int) - self.among(words.ENGLISH)
        return np.asarray((np.bincount(self.passage, votes) > 0)[self.passage])

    @cached_property
    def is_german(self) -> Mask:
        """There every noun has a capital, and an ordinal a full stop."""
        return self.in_language_of(words.GERMAN)

    @cached_property
    def opens(self) -> Mask:
        """Whether a token opens a sentence."""
        stop = self.among([".", "!", "?", "。"])
        is_ordinal = self["digits"] & (self["length"] - self["lead"] <= 2) & self.is_german
        shortened = np.roll(self["initial"] | self.among(words.ABBREVIATIONS) | is_ordinal, 1) & self.among(
            ["."]
        )
        closing = self.among([*"\"')]”’»」』"]) & self["glued"] & ~self.is_first
        after_stop = np.roll(stop, 1) | (np.roll(closing, 1) & np.roll(stop, 2))
        starts_afresh = self["capital"] & self["function"] & ~self["initial"]
        may_open = ~self["lower"] & ~stop & ~closing & ~self.among([",", ";", ":"])
        # Without a space, a stop is mostly inside a number or an address.
        spaced = ~self["glued"] | starts_afresh | self["unspaced"] | np.roll(self.among(["。"]), 1)
        stopped = after_stop & may_open & spaced & (~np.roll(shortened, 1) | starts_afresh)
        lines = np.bincount(self.passage, self["new_line"], self.passages.height)
        wrapped = np.bincount(self.passage, self["new_line"] & self["lower"], len(lines)) > _WRAPPED * lines
        new_line = (
            self["new_line"] & ~wrapped[self.passage] & ~np.roll(self["function"] | self.among([","]), 1)
        )
        return np.asarray(self.is_first | self["new_block"] | stopped | new_line)

    @cached_property
    def leads(self) -> Mask:
        """Whether a token stands where any word may have a capital: first in a sentence or a quotation."""
        pending = self.opens | self.among([*'"“«„:'])
        place = np.arange(len(self))
        last_opening = np.maximum.accumulate(np.where(pending, place, 0))
        last_word = np.maximum.accumulate(np.where(self["is_word"], place, -1))
        return np.asarray(last_opening > np.append(-1, last_word)[: len(self)])

    @cached_property
    def sentence(self) -> Ints:
        return np.cumsum(self.opens) - 1

    @cached_property
    def inner(self) -> Mask:
        """Whether a token has no space to either side."""
        return np.asarray(self["glued"] & np.roll(self["glued"] & self["is_word"] & ~self.is_first, -1))

    def keep_whole(self, firsts: Ints, lasts: Ints) -> None:
        """Take back the sentence ends inside these spans, such as the one after `1.` in `1. FC Köln`."""
        self.opens[spread(firsts + 1, lasts + 1)[1]] = False
        vars(self).pop("sentence", None)

    def sentences(self, numbers: Ints) -> pl.Series:
        """The text of each of these sentences, on one line."""
        bounds = np.append(np.flatnonzero(self.opens), len(self))
        distinct, places = np.unique(numbers, return_inverse=True)
        stops = np.minimum(bounds[distinct + 1], bounds[distinct] + _LONGEST_SHOWN)
        return (
            self.text(bounds[distinct], stops - 1)
            .str.replace_all(r"\s+", " ")
            .gather(places)
            .alias("sentence")
        )

    def text(self, firsts: Ints, lasts: Ints) -> pl.Series:
        """The text from each first token to its last."""
        spans, places = spread(firsts, lasts + 1)
        parts = pl.DataFrame({"span": spans, "piece": self._pieces.gather(places)}).set_sorted("span")
        joined = parts.group_by("span", maintain_order=True).agg(pl.col("piece").str.join())["piece"]
        return joined.str.replace(f"^{_LEAD}", "").str.replace_all(FILLER, "", literal=True).alias("text")

    @staticmethod
    def lettered(letters: Mapping[str, Mask]) -> NDArray[np.uint8]:
        """For each token, the first of `letters` that marks it, else `_`."""
        return np.select(list(letters.values()), list(map(np.uint8, map(ord, letters))), np.uint8(ord("_")))

    def matches(self, shapes: NDArray[np.uint8], pattern: str) -> tuple[Ints, Ints]:
        """The first and last of each match of a pattern over `lettered` tokens. `|` opens a sentence."""
        shown = pl.Series([np.insert(shapes, np.flatnonzero(self.opens), ord("|")).tobytes().decode()])
        starts, found = shown.str.replace_all(pattern, "<${0}>").item().replace("|", "").encode(), []
        marks = np.frombuffer(starts, np.uint8)
        for mark in "<>":
            places = np.flatnonzero(marks == ord(mark))
            found.append(places - 2 * np.arange(len(places)))
        return found[0], found[1] - 2


def _described(pieces: pl.Series) -> pl.DataFrame:
    lead = pieces.str.extract(f"^{_LEAD}", 0)
    text = pieces.str.replace(f"^{_LEAD}", "").str.replace_all(_UNSEEN, "")
    key, written, space = pl.col("key"), pl.col("text").str, pl.col("space").str
    return pl.DataFrame({"text": text, "key": plain(text), "space": lead}).select(
        "text",
        "key",
        length=pieces.str.len_chars().cast(pl.Int64),
        lead=space.len_chars().cast(pl.Int64),
        stem=key.str.head(STEM_LETTERS)
        .str.replace(r"^\d{4}$", "0000")
        .str.replace(r"^\d{1,3}$|^\d{5}$", "0")
        .hash(),
        root=key.str.head(STEM_LETTERS - 1).hash(seed=1),
        is_word=written.contains(r"^[\p{L}\p{Nd}]"),
        digits=written.contains(r"^\p{Nd}"),
        capital=written.contains(r"^[\p{Lu}\p{Lt}]|^\p{Ll}\p{Lu}"),
        upper=written.contains(r"^\p{Lu}+$"),
        mixed=written.contains(r"^.+\p{Lu}"),
        lower=written.contains(r"^[\p{Ll}\p{M}]+$"),
        initial=written.contains(r"^[\p{Lu}\p{Ll}]$"),
        unspaced=written.contains(f"^[{_UNSPACED}]"),
        # `US` and `WHO` are names.
        function=key.is_in(words.FUNCTION_WORDS) & ~written.contains(r"^\p{Lu}{2,}$"),
        glued=~space.contains(r"\s"),
        new_line=space.contains(r"[\n\r]"),
        new_block=space.contains(rf"\n\s*\n|{BREAK}"),
    )
