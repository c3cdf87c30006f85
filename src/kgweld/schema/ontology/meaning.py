"""What a sentence encoder makes of the names, and of the names around them."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from kgweld.graph.model import row_number
from kgweld.schema.ontology.knowledge import Encoder
from kgweld.schema.result import PAIR
from kgweld.schema.words import spaced
from kgweld.sparse.arrays import Pairs
from kgweld.sparse.products import dense_dots, dense_nearest

Vectors = NDArray[np.float32]

_MOST_NAMES = 4
_CANDIDATES, _NEIGHBOURS = 5, 15
# The mean of fewer names than this is mostly chance.
_FEW_NAMES = 5
_DAMPING, _LEAST_SPREAD = 0.25, 0.1


class Meaning:
    """The names of two ontologies as vectors: half for the whole name, and half for its rarer words."""

    def __init__(self, ours: pl.DataFrame, theirs: pl.DataFrame, encoder: Encoder) -> None:
        names = pl.concat([ours.with_columns(side=0), theirs.with_columns(side=1)])
        names = names.filter(pl.int_range(pl.len()).over("element") < _MOST_NAMES)
        said = spaced(names["text"]).str.replace_all("_", " ").str.to_lowercase()
        self._names = names.select("element", "side", "kind", "text", "weight", said=said, row=row_number())
        halves = _whitened(self._centred(_encoded(said, encoder))), self._centred(self._by_word(encoder))
        self._vectors = _unit(np.hstack(halves))
        self._usual = np.zeros(len(names))
        groups = self._names.partition_by("kind", "side", as_dict=True)
        found = [
            self._search(asking, groups[kind, 1 - side], PAIR[side], PAIR[1 - side])
            for (kind, side), asking in groups.items()
            if (kind, 1 - side) in groups
        ]
        self.candidates = pl.concat([pl.DataFrame(schema=dict.fromkeys(PAIR, pl.Int32)), *found]).unique()

    def _search(self, asking: pl.DataFrame, offered: pl.DataFrame, own: str, other: str) -> pl.DataFrame:
        """Each name's nearest few. How close these usually are is noted too."""
        rows = asking["row"].to_numpy()
        targets = self._vectors[offered["row"].to_numpy()]
        near, self._usual[rows] = dense_nearest(self._vectors[rows], targets, _NEIGHBOURS)
        near = near[:, :_CANDIDATES]
        terms = np.repeat(asking["element"].to_numpy(), near.shape[1])
        return pl.DataFrame({own: terms, other: offered["element"].gather(near.ravel())})[PAIR]

    def _by_word(self, encoder: Encoder) -> Vectors:
        words = self._names.select(
            "row", "side", word=pl.col("said").str.extract_all(r"\p{Han}{1,2}|[\w&&\P{Han}]+")
        )
        words = words.with_columns(names=pl.len().over("side")).explode("word").drop_nulls()
        rarity = words.select((1 + pl.col("names") / pl.len().over("side", "word")).log()).to_series()
        vocabulary = words["word"].unique().sort()
        places = words["row"].to_numpy(), vocabulary.search_sorted(words["word"]).to_numpy()
        weights = sparse.csr_array(
            (rarity.cast(pl.Float32).to_numpy(), places), (len(self._names), len(vocabulary))
        )
        return _unit(weights @ encoder(vocabulary.to_list()))

    def _centred(self, vectors: Vectors) -> Vectors:
        """Take out what all of a side's names share: their language and their subject."""
        for group in self._names.partition_by("side", "kind"):
            rows = group["row"].to_numpy()
            vectors[rows] -= vectors[rows].sum(axis=0) / (len(rows) + _FEW_NAMES)
        return _unit(vectors)

    def measure(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """`meaning`: 1 for equal names, and 0 for those no closer than the nearest few usually are.

        Cosines themselves mean something else for each model, language and subject.
        """
        both = (
            pairs[PAIR]
            .join(self._names, left_on="left", right_on="element")
            .join(self._names, left_on="right", right_on="element")
        )
        ours, theirs = both["row"].to_numpy(), both["row_right"].to_numpy()
        usual = (self._usual[ours] + self._usual[theirs]) / 2
        meaning = pl.Series(
            (dense_dots(self._vectors, self._vectors, Pairs(ours, theirs)) - usual)
            / np.maximum(1 - usual, 1e-3)
        )
        return (
            both.with_columns(meaning=(meaning * pl.col("weight") * pl.col("weight_right")).round(4))
            .sort(-pl.col("meaning"), "row", "row_right")
            .unique(PAIR, keep="first")
            .select(
                *PAIR, "meaning", meant=pl.format('"{}" is close in meaning to "{}"', "text", "text_right")
            )
        )

    def surroundings(self, pairs: pl.DataFrame, links: pl.DataFrame) -> pl.Series:
        """For each pair: the cosine between the names that links lead to from each of its terms."""
        first = self._names.unique("element", keep="first").select(other="element", row="row")
        ours, theirs = pairs["left"].to_numpy(), pairs["right"].to_numpy()
        terms = np.union1d(ours, theirs)
        near = links.filter(pl.col("element").is_in(pl.Series(terms).implode())).join(first, on="other")
        places = np.searchsorted(terms, near["element"].to_numpy()), near["row"].to_numpy()
        summing = sparse.csr_array((np.ones(len(near), np.float32), places), (len(terms), len(self._names)))
        vectors = _unit(summing @ self._vectors)
        rows = Pairs(np.searchsorted(terms, ours), np.searchsorted(terms, theirs))
        return pl.Series(dense_dots(vectors, vectors, rows), dtype=pl.Float64).round(4)


def _encoded(texts: pl.Series, encoder: Encoder) -> Vectors:
    distinct = texts.unique().sort()
    return encoder(distinct.to_list()).take(distinct.search_sorted(texts).to_numpy(), axis=0)


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    return unit


def _whitened(vectors: Vectors) -> Vectors:
    """Damp the directions along which many of the names vary, so that finer differences count."""
    spreads, directions = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    return _unit(vectors @ (directions * (spreads + _LEAST_SPREAD) ** -_DAMPING).astype(np.float32))
