"""Which words of two ontologies stand for each other, and which can be left unsaid."""

from collections.abc import Sequence

import polars as pl

from kgweld.graph.model import row_number
from kgweld.schema.ontology.axioms import turned
from kgweld.schema.ontology.knowledge import Thesaurus

_SHORTEST_STEM, _LONGEST_ENDING, _SHORT_ENDING = 4, 4, 2
_SHORTEST_MISSPELT = 6
_SAME_STEM, _MISSPELT = 0.85, 0.9
_SEEN_ONCE, _PER_SIGHTING, _MOST_SIGHTINGS = 0.8, 0.05, 3
_KIND_OF = 0.6
_NEXT_SENSE = 0.95
_CONTRASTED = 0.5
_MOST_LINKS = 8
_OMISSION_PRIOR = 3.0
_LINK = ["word", "other"]


def word_code() -> pl.Expr:
    """A bag of words is the sum of their codes, so what is left without one word is one subtraction."""
    return (pl.col("word").hash() // (1 << 16)).cast(pl.Int64)


class Wording:
    """Learned from the names of two ontologies, and from the `anchors` (`left`, `right`) between them.

    If one term is both "gastric gland" and "stomach gland", then "gastric" stands for "stomach". If two terms
    are "left lung" and "right lung", these words tell things apart. "Biceps" beside "biceps muscle" shows
    that "muscle" may be omitted.

    links: `word`, `other` and their `likeness`, in both orders. omissions: `word`, how often it is `omitted`.
    """

    def __init__(
        self,
        ours: pl.DataFrame,
        theirs: pl.DataFrame,
        anchors: pl.DataFrame,
        parents: pl.DataFrame,
        thesauri: Sequence[Thesaurus],
    ) -> None:
        names = pl.concat([ours, theirs])
        partners = anchors.sort("left").unique("right", keep="first")
        thing = pl.col("element").replace(partners["right"], partners["left"])
        self._gaps = (
            names.select("source", "kind", thing=thing, name=row_number(), word="words")
            .explode("word")
            .with_columns(total=word_code().sum().over("name"))
            .with_columns(context=pl.col("total") - word_code())
        )
        left, right = (
            side.select(word=pl.col("words").explode()).unique().filter(~pl.col("word").str.contains(r"\d"))
            for side in (ours, theirs)
        )
        learned = pl.concat([self._substitutes(), _by_hierarchy(names, parents)])
        found = [
            _by_stem(left, right),
            _by_spelling(left, right),
            *(_by_thesaurus(left, right, thesaurus) for thesaurus in thesauri),
            learned.join(left, on="word").join(right, left_on="other", right_on="word"),
        ]
        self.links = self._checked(pl.concat(found))
        self.omissions = self._omissions()

    def _checked(self, links: pl.DataFrame) -> pl.DataFrame:
        found = links.filter(pl.col("word") != pl.col("other")).group_by(_LINK).agg(pl.max("likeness"))
        found = found.sort(-pl.col("likeness"), *_LINK).filter(
            pl.int_range(pl.len()).over(side) < _MOST_LINKS for side in _LINK
        )
        weakened = pl.when(pl.col("contrasts") > 0).then(_CONTRASTED).otherwise(1.0)
        found = found.join(self._contrasts(found), on=_LINK, how="left")
        found = found.select(*_LINK, likeness=pl.col("likeness") * weakened)
        return pl.concat([found, turned(found, *_LINK)]).group_by(_LINK).agg(pl.max("likeness"))

    def _omissions(self) -> pl.DataFrame:
        wholes = self._gaps.select("thing", context="total").unique()
        shorter = self._gaps.filter(pl.col("context").is_in(wholes["context"].implode()))
        return (
            shorter.join(wholes.with_columns(same=True), on=["thing", "context"], how="left")
            .group_by("word", "thing")
            .agg(pl.any("same"))
            .group_by("word")
            .agg(omitted=pl.sum("same") / (pl.len() + _OMISSION_PRIOR))
        )

    def _substitutes(self) -> pl.DataFrame:
        gaps = self._gaps.filter(pl.col("context") != 0).select("thing", "context", "word").unique()
        seen = (pl.col("thing").n_unique() - 1).clip(0, _MOST_SIGHTINGS)
        return (
            gaps.join(gaps.rename({"word": "other"}), on=["thing", "context"])
            .filter(pl.col("word") != pl.col("other"))
            .group_by(_LINK)
            .agg(likeness=_SEEN_ONCE + _PER_SIGHTING * seen)
        )

    def _contrasts(self, links: pl.DataFrame) -> pl.DataFrame:
        """How many more times two words are all that tells two things apart, than they name one thing."""
        gaps = self._gaps.select("source", "kind", "thing", "context", "word")
        others = gaps.rename({"word": "other"})
        met = gaps.join(links[_LINK], on="word").join(others, on=["source", "kind", "context", "other"])
        same = met.group_by(*_LINK, "context").agg(same=(pl.col("thing") == pl.col("thing_right")).any())
        return same.group_by(_LINK).agg(contrasts=pl.len().cast(pl.Int32) - 2 * pl.sum("same").cast(pl.Int32))


def _by_stem(ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    """`ovary` and `ovarian`, `writes` and `written`."""
    word, cut = pl.col("word"), pl.col("cut")
    endings = pl.DataFrame({"cut": range(_LONGEST_ENDING + 1)})
    left, right = (
        words.join(endings, how="cross")
        .filter(word.str.len_chars() - cut >= _SHORTEST_STEM)
        .with_columns(stem=word.str.head(word.str.len_chars() - cut))
        for words in (ours, theirs)
    )
    pairs = pl.concat(
        one.join(other, on="stem")
        for one, other in (
            (left.filter(cut <= _SHORT_ENDING), right),
            (left.filter(cut > _SHORT_ENDING), right.filter(cut <= _SHORT_ENDING)),
        )
    )
    return pairs.select("word", other="word_right", likeness=_SAME_STEM)


def _by_spelling(ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    """Words that are equal once each has lost at most one letter, other than the first."""
    word, place = pl.col("word"), pl.col("place")
    left, right = (
        words.filter(word.str.len_chars() >= _SHORTEST_MISSPELT)
        .with_columns(place=pl.int_ranges(1, word.str.len_chars() + 1))
        .explode("place")
        .select("word", rest=word.str.head(place) + word.str.slice(place + 1))
        for words in (ours, theirs)
    )
    return left.join(right, on="rest").select("word", other="word_right", likeness=_MISSPELT)


def _by_hierarchy(names: pl.DataFrame, parents: pl.DataFrame) -> pl.DataFrame:
    """Where a car is a kind of vehicle, a "hired car" is rather like a "hired vehicle"."""
    heads = names.filter(weight=1.0).select("element", word="head", alone=pl.col("words").list.len() == 1)
    lower = parents.join(heads.filter("alone"), on="element")
    found = lower.join(heads, left_on="other", right_on="element").select(
        "word", other="word_right", likeness=_KIND_OF
    )
    return pl.concat([found, turned(found, *_LINK)])


def _by_thesaurus(ours: pl.DataFrame, theirs: pl.DataFrame, thesaurus: Thesaurus) -> pl.DataFrame:
    """Words for one concept, or for concepts that are next to each other."""
    left, right = (words.join(thesaurus.entries, left_on="word", right_on="bag") for words in (ours, theirs))

    def step(senses: pl.DataFrame, links: pl.DataFrame, factor: float) -> pl.DataFrame:
        return senses.join(links, on="concept").select(
            "word", concept="other", weight=pl.col("weight") * factor
        )

    up, derived = thesaurus.broader, thesaurus.derived
    near = [
        left,
        step(left, pl.concat([derived, turned(derived, "concept", "other")]), 1.0),
        step(left, pl.concat([up, turned(up, "concept", "other")]), _NEXT_SENSE),
    ]
    return (
        pl.concat(near)
        .join(right, on="concept")
        .select("word", other="word_right", likeness=pl.col("weight") * pl.col("weight_right"))
    )
