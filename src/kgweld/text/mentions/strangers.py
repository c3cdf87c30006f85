"""Names that are not in the graph, and which of them are one new entity."""

import numpy as np
import polars as pl

from kgweld.formats.lifting.minting import Mint
from kgweld.sparse.arrays import Ints, Mask
from kgweld.text.arrays import count_in, covered, ends_of
from kgweld.text.mentions.edges import Edges, Shapes
from kgweld.text.prose import words
from kgweld.text.prose.tokens import Tokens
from kgweld.text.prose.usage import Usage
from kgweld.values.text import plain

_SURE, _LIKELY, _DOUBTFUL = 0.9, 0.75, 0.55
# How far after a name the year of a birth may stand.
_LIFE_TOKENS = 25
_FULL_NAME = r"^(\p{Lu}\S+) (?:\S+ ){1,3}?((?:\p{Ll}+ )*\p{Lu}\p{Ll}\S*)(?: \p{Lu}{2,4})*$"


def new_iris(names: pl.Series, base_iri: str, folder: str = "") -> pl.Series:
    """The same IRI for names that differ only in case, accents, punctuation and a leading article."""
    slugs = plain(names).str.replace(r"^the\s+", "").str.replace_all(r"[.'’]", "")
    slugs = slugs.str.replace_all(r"[^\p{L}\p{M}\p{Nd}+]+", "-").str.strip_chars("-")
    # Names of punctuation alone must not all become one thing.
    return Mint(base_iri, "new").prefix + folder + slugs.zip_with(slugs != "", names.str.encode("hex"))


class Strangers:
    """Learns from `linked` mentions where names end, and whether the graph gives middle names."""

    def __init__(self, tokens: Tokens, usage: Usage, linked: pl.DataFrame) -> None:
        self._usage = usage
        sure = linked.filter("is_whole")
        self._edges = Edges(Shapes(tokens, usage), *ends_of(sure))
        people = linked.filter(_introduces_a_person(linked, tokens), pl.col("text").str.contains(_FULL_NAME))
        self._drops_middle_names = (
            people["name"].str.count_matches(" ") < people["text"].str.count_matches(" ")
        ).sum() * 2 > people.height

    def find(self, tokens: Tokens, taken: Mask) -> pl.DataFrame:
        """`first`, `last` and `probability` of quoted titles, and of other names that are not `taken`."""
        shapes = Shapes(tokens, self._usage)
        first, last = self._edges.names(shapes, taken | covered(len(tokens), *shapes.quoted))
        single = count_in(tokens["is_word"], first, last) == 1
        # A word alone may be a title before a name, or a common word in a heading.
        is_title = np.roll(taken & tokens["capital"], -1) | (
            np.roll(taken, -2) & np.roll(tokens.among(["of"]), -1)
        )
        lower, capital = self._usage.counts(tokens)
        is_noun = (lower > 2 * capital) & ~tokens["mixed"]
        common = (
            is_title | is_noun | tokens.among(words.ABBREVIATIONS) | tokens["initial"] | tokens["function"]
        )
        probability = np.where(single, np.where(shapes.is_opening[first], _DOUBTFUL, _LIKELY), _SURE)
        runs = pl.DataFrame({"first": first, "last": last, "probability": probability})
        titles = pl.DataFrame(dict(zip(("first", "last"), shapes.quoted, strict=True)))
        return pl.concat([titles.with_columns(probability=_LIKELY), runs.filter(~(single & common[first]))])

    def names(self, found: pl.DataFrame, tokens: Tokens) -> pl.Series:
        """What to call each mention, in order. A surname or initials go by the full name before them."""
        names = found["text"].str.replace_all(r"\s+", " ").alias("name")
        if self._drops_middle_names:
            names = names.str.replace(_FULL_NAME, "$1 $2").zip_with(
                _introduces_a_person(found, tokens), names
            )
        return _full_names(names, tokens.passage[found["first"].to_numpy()])


def _introduces_a_person(spans: pl.DataFrame, tokens: Tokens) -> pl.Series:
    """As in `Ada King (10 December 1815 - ...)`."""
    after = np.minimum(spans["last"].to_numpy() + 1, len(tokens) - 1)
    closings = np.append(np.flatnonzero(tokens.among(["is", "was"]) | tokens.opens), len(tokens))
    end = np.minimum(closings[np.searchsorted(closings, after)], after + _LIFE_TOKENS) - 1
    is_year = tokens["digits"] & (tokens["length"] - tokens["lead"] == 4)
    bracketed = count_in(tokens.among(["("]), after, np.minimum(after + 4, end)) > 0
    opens = (
        count_in(tokens.opens, np.maximum(spans["first"].to_numpy() - 2, 0), spans["first"].to_numpy()) > 0
    )
    return pl.Series(opens & bracketed & (count_in(is_year, after, end) > 0))


def _full_names(names: pl.Series, passages: Ints) -> pl.Series:
    mentions = pl.DataFrame({"name": names, "passage": passages}).with_row_index("row")
    name = pl.col("name").str
    phrases = mentions.filter(name.contains(r"^\p{Lu}\S* .*\p{Lu}\p{Ll}+$"))
    short = (name.extract(r"\S+$", 0), name.replace_all(r"[^\p{Lu}]", ""))
    forms = pl.concat(phrases.select("passage", full="name", at="row", name=form) for form in short)
    found = mentions.join(forms.unique(["passage", "name", "full"], keep="first"), on=["passage", "name"])
    latest = found.filter(pl.col("at") < pl.col("row")).sort("at").unique("row", keep="last")
    return names.clone().scatter(latest["row"], latest["full"])
