"""The forms in which a text may give the graph's names, indexed whole and by word."""

from enum import IntEnum

import numpy as np
import polars as pl

from kgweld.graph.model import row_number
from kgweld.sparse.arrays import Floats, Ints
from kgweld.sparse.keys import Index, paired
from kgweld.text.arrays import joinable_hashes
from kgweld.text.knowledge import Knowledge, Sort
from kgweld.text.prose.tokens import Tokens
from kgweld.text.prose.words import ARTICLES, PARTICLES

MOST_WORDS = 16
# A word that more names have is no reason to look at all of them.
_MOST_BY_WORD = 30
_MOST_NAMESAKES = 30
_KEY_WORDS = 3
_SHORTEST_STEM, _SHORTEST_MISSPELT, _LONGEST_WORD = 4, 5, 20
_PLURAL, _INFLECTED = 0.9, 0.8
# The letters that one slip costs.
_SLIP = 1.4
_BRACKETS = r"\s*[(（][^()（）]*[)）]"
_SIEVE_BITS = 22


class Form(IntEnum):
    """How a form comes from a name. BARE is without what follows a comma or stands in brackets."""

    WHOLE = 0
    ALIAS = 1
    BARE = 2
    INITIALS = 3


class Lexicon:
    """`forms` has `node`, `form`, `text`, the `size` in words, and what its spelling is like.

    `parts` has a row for each content word of each form: `form`, `word`, `slot`, its `share` of the whole.
    """

    def __init__(self, knowledge: Knowledge) -> None:
        forms = _forms(knowledge)
        words = _words(forms["text"])
        spelled = words.group_by("form").agg(
            squashed=pl.col("key").str.join(),
            size=pl.len(),
            cased=pl.col("capital").any(),
            upper=(pl.col("upper") | pl.col("digits")).all(),
            unspaced=pl.col("unspaced").all(),
            numeric=pl.col("digits").all(),
        )
        forms = forms.with_columns(row=row_number()).join(spelled.rename({"form": "row"}), on="row")
        forms = _usable(forms, knowledge)
        self.forms = forms.drop("row")
        self.hashes = joinable_hashes(forms["squashed"])[0]
        self.by_hash = Index(self.hashes)
        # Rules out nearly every span of a text at the cost of one look.
        self.sieve = np.zeros(1 << _SIEVE_BITS, bool)
        self.sieve[self.sifted(self.hashes)] = True
        loose = forms.with_columns(number=row_number()).filter("is_thing", pl.col("form") != Form.INITIALS)
        self.parts, self.vocabulary = _parts(words, loose.select(form="row", number="number"))
        self.by_part = Index(paired(self.parts["form"].to_numpy(), self.parts["word"].to_numpy()))
        self.keys = self.parts.filter("is_key")
        self.by_key = Index(self.keys["word"].to_numpy())
        self._variants = _variants(self.vocabulary, longest_ending=2)
        self._by_variant = Index(self._variants["variant"].to_numpy())

    @staticmethod
    def sifted(hashes: np.ndarray) -> np.ndarray:
        return np.asarray(hashes >> np.uint64(64 - _SIEVE_BITS))

    def nodes_called(self, names: pl.Series) -> pl.Series:
        """The thing that has each name, however it is cased, spaced and punctuated; else null."""
        squashed = _words(names).group_by("form").agg(pl.col("key").str.join())
        rows = self.by_hash.first(joinable_hashes(squashed["key"])[0])
        found = self.forms.select("node", "is_thing", kind="form")[rows[rows >= 0]].with_columns(
            squashed["form"].filter(rows >= 0)
        )
        found = found.filter("is_thing", pl.col("kind") != Form.INITIALS)
        return pl.repeat(None, len(names), dtype=pl.Int32, eager=True).scatter(found["form"], found["node"])

    def readings(self, keys: pl.Series) -> tuple[Ints, Ints, Floats]:
        """The words of names that each key may be: its place, the word, and how alike they are."""
        variants = _variants(keys, longest_ending=3)
        asked, rows = self._by_variant.all(variants["variant"].to_numpy())
        found = variants[asked].select(place="word", cut="cut", ending="ending")
        found = found.hstack(self._variants[rows].select("word", other_cut="cut", other_ending="ending"))
        cuts, ending = pl.col("cut") + pl.col("other_cut"), pl.col("ending") & pl.col("other_ending")
        text, name = keys.gather(found["place"]), self.vocabulary.gather(found["word"])
        plural = (text == name + "s") | (text + "s" == name) | (text == name + "es")
        likeness = pl.when(text == name).then(1.0).when(plural).then(_PLURAL)
        likeness = likeness.when(ending & (cuts <= 4)).then(_INFLECTED - 0.03 * (cuts - 1))
        shorter = pl.min_horizontal(text.str.len_chars(), name.str.len_chars())
        is_long = shorter >= _SHORTEST_MISSPELT
        one_each = pl.max_horizontal("cut", "other_cut") <= 1
        likeness = likeness.when(one_each & is_long & (text.str.head(1) == name.str.head(1))).then(
            1 - _SLIP / shorter
        )
        best = found.select("place", "word", likeness=likeness).drop_nulls()
        best = best.group_by("place", "word").agg(pl.max("likeness")).sort("place", "word")
        return best["place"].to_numpy(), best["word"].to_numpy(), best["likeness"].to_numpy()


def _forms(knowledge: Knowledge) -> pl.DataFrame:
    names = knowledge.names.select("node", form=pl.col("alias").cast(pl.Int32), text="name")
    things = names.filter(knowledge.nodes["sort"].gather(names["node"]) == Sort.THING)
    text = pl.col("text").str.replace_all(_BRACKETS, "").str.strip_chars()
    head = text.str.replace(r",\s.*", "")
    initials = head.str.replace_all(r"(\p{Lu})\p{Ll}+|\b\p{Ll}+|[\s-]", "$1")
    is_phrase = head.str.contains(r"^\p{Lu}\p{Ll}+(?:[ -]\p{L}+)*[ -]\p{Lu}\p{Ll}+$")
    derived = [
        things.select("node", form=Form.BARE, text=text),
        things.select("node", form=Form.BARE, text=head),
        things.filter(is_phrase).select("node", form=Form.INITIALS, text=initials),
    ]
    return pl.concat([names, *derived], how="vertical_relaxed").unique(
        ["node", "text"], keep="first", maintain_order=True
    )


def _words(texts: pl.Series) -> pl.DataFrame:
    """A row for each word of each `form`."""
    tokens = Tokens.of(texts)
    described = tokens.words.select("key", "is_word", "function", "capital", "upper", "digits", "unspaced")
    words = described[tokens.word].with_columns(form=tokens.passage, opens=tokens.is_first)
    # What follows a comma or a bracket only qualifies the name.
    is_head = (pl.col("key").is_in([",", "("]) & ~pl.col("opens")).cum_sum().over("form") == 0
    return words.with_columns(is_head=is_head).filter("is_word")


def _usable(forms: pl.DataFrame, knowledge: Knowledge) -> pl.DataFrame:
    """Of many things that share a form, only the best linked are kept."""
    forms = forms.filter(
        pl.col("squashed").str.len_chars() > 1,
        ~pl.col("numeric") | (pl.col("size") > 2),
        ~pl.col("text").str.contains(r"^\.\p{Ll}"),
    )
    forms = forms.with_columns(
        degree=knowledge.degrees[forms["node"].to_numpy()],
        is_thing=knowledge.nodes["sort"].gather(forms["node"]) == Sort.THING,
    )
    forms = forms.sort(~pl.col("is_thing"), "form", -pl.col("degree"), "node", "text")
    forms = forms.unique(["node", "squashed"], keep="first", maintain_order=True)
    forms = forms.filter(pl.int_range(pl.len()).over("squashed") < _MOST_NAMESAKES)
    return forms.with_columns(
        crowd=pl.len().over("form", pl.col("text").str.len_chars()),
        closing=pl.col("text").str.extract(r"[^\w\s]$", 0),
    )


def _parts(words: pl.DataFrame, forms: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    is_content = ~pl.col("function") | (pl.col("capital") & ~pl.col("key").is_in([*ARTICLES, *PARTICLES]))
    parts = words.filter(is_content).join(forms, on="form", maintain_order="left")
    parts = parts.select("key", "is_head", form="number", slot=pl.int_range(pl.len()).over("number"))
    vocabulary = parts["key"].unique().sort()
    count = pl.len().over("key")
    # Common words and initials say less of which name is meant, but not nothing.
    weight = pl.when(pl.col("key").str.contains("^[a-z]$")).then(0.25).otherwise(1 / (1 + count.log() / 2))
    parts = parts.with_columns(
        word=(pl.col("key").rank("dense") - 1).cast(pl.Int32), count=count, weight=weight
    )
    is_rarest = pl.col("weight").rank("ordinal", descending=True).over("form") <= _KEY_WORDS
    is_telling = (pl.col("count") <= _MOST_BY_WORD) & ~pl.col("key").str.contains(r"^[a-z]{1,2}$|^\d+$")
    share, is_key = (
        pl.col("weight") / pl.col("weight").sum().over("form"),
        is_rarest & is_telling & pl.col("is_head"),
    )
    return parts.select("form", "word", "slot", share=share, is_key=is_key), vocabulary


def _variants(keys: pl.Series, longest_ending: int) -> pl.DataFrame:
    """Each `word` as it is, less an `ending`, and less any one letter. Words alike share a `variant`."""
    key, length, cut = pl.col("key"), pl.col("key").str.len_chars().cast(pl.Int64), pl.col("cut")
    words = keys.to_frame("key").with_columns(word=row_number())
    lettered = words.filter(key.str.contains(r"^\p{L}"), length <= _LONGEST_WORD)
    endings = lettered.join(pl.DataFrame({"cut": range(1, longest_ending + 1)}), how="cross")
    endings = endings.filter(
        (length - cut >= _SHORTEST_STEM) | ((length == _SHORTEST_STEM) & key.str.ends_with("s") & (cut == 1))
    )
    gaps = (
        lettered.filter(length >= _SHORTEST_MISSPELT)
        .with_columns(at=pl.int_ranges(1, length - 1))
        .explode("at")
    )
    return pl.concat(
        [
            words.select("word", variant=key.hash(), cut=0, ending=True),
            endings.select("word", variant=key.str.head(length - cut).hash(), cut=cut, ending=True),
            gaps.select(
                "word",
                variant=(key.str.head("at") + key.str.slice(pl.col("at") + 1)).hash(),
                cut=1,
                ending=False,
            ),
        ],
        how="vertical_relaxed",
    )
