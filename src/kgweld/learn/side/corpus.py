"""The entities' texts as a corpus: the pairs of words and entities that occur together in it."""

import polars as pl

from kgweld.learn.dataset import Dataset, Ids, numbers
from kgweld.learn.side.statements import NAMES
from kgweld.learn.side.views import placed, texts
from kgweld.learn.side.words import tokens

LONGEST_TEXT, LONGEST_NAME = 200, 4
# How far apart two words may be, and a word and an anchor.
WORD_WINDOW, ANCHOR_WINDOW = 2, 5


class Corpus:
    """Each method gives rows of two numbers, of which the second is a place in `vocabulary`."""

    def __init__(self, data: Dataset, vocabulary: pl.Series) -> None:
        self._data = data
        found = tokens(texts(data)).with_columns(place=pl.int_range(pl.len()).over("entity"))
        found = found.filter(pl.col("place") < LONGEST_TEXT)
        self._tokens = found.with_columns(number=numbers(found["word"], vocabulary))

    def neighbours(self) -> Ids:
        """Two words that are near each other."""
        near = self._near(
            self._tokens.select("entity", "place", centre="number"), [*range(1, WORD_WINDOW + 1)]
        )
        return near.sort("centre", "number").to_numpy()

    def descriptions(self) -> Ids:
        """An entity, and a word of its text."""
        return self._tokens.select("entity", "number").drop_nulls().to_numpy()

    def anchors(self) -> Ids:
        """An entity, and a word near its name: in its own text, or in any if the name is its alone."""
        named = placed(self._data, NAMES)
        names = tokens(named["value"]).group_by("entity").agg(pl.col("word").str.join(" "))
        names = names.select("word", centre=named["entity"].gather(names["entity"])).unique()
        unique = names.filter(pl.len().over("word") == 1)
        own = names.filter(pl.len().over("word") > 1).with_columns(entity="centre")
        found = []
        for length in range(1, LONGEST_NAME + 1):
            phrase = pl.concat_str([pl.col("word").shift(-step) for step in range(length)], separator=" ")
            phrases = self._tokens.select("entity", "place", word=phrase).filter(
                pl.col("entity") == pl.col("entity").shift(1 - length)
            )
            anchors = pl.concat([phrases.join(unique, on="word"), phrases.join(own, on=["word", "entity"])])
            steps = [*range(-ANCHOR_WINDOW, 0), *range(length, length + ANCHOR_WINDOW)]
            found.append(self._near(anchors, steps))
        return pl.concat(found).sort("centre", "number").to_numpy()

    def _near(self, centres: pl.DataFrame, steps: list[int]) -> pl.DataFrame:
        places = centres.join(pl.DataFrame({"step": steps}), how="cross")
        places = places.select("entity", "centre", place=pl.col("place") + pl.col("step"))
        return places.join(self._tokens, on=["entity", "place"]).select("centre", "number").drop_nulls()
