"""How much of two names is the same, word by word."""

import polars as pl

from kgweld.graph.model import row_number
from kgweld.schema.elements import CLASS
from kgweld.schema.ontology.lexical import best_of, name_pairs, scored_names
from kgweld.schema.ontology.wording import Wording, word_code

# The most that names can score without being equal.
_SIMILAR = 0.92
# A word of the same stem is often another thing: a producer is no product.
_NO_WORD_EQUAL = 0.75
_LEAST = 0.2
# What is left of the cost of a word that the other name lacks, if the terms around one or the other have it.
_OWN_CONTEXT, _OTHER_CONTEXT = 0.6, 0.35
_HEAD = 1.5
# Where each name has a word of its own, they more likely differ than one is just more exact.
_BOTH_DIFFER = 0.5
_NAMES_AT_ONCE = 500_000


class Overlap:
    """Scores some pairs of terms. `around` leads from each term to those that it is understood by."""

    def __init__(
        self, names: pl.DataFrame, pairs: pl.DataFrame, wording: Wording, around: pl.DataFrame
    ) -> None:
        held = names.select("element", "source", word="words").explode("word").unique()
        terms = pl.first("terms")
        rarity = (
            held.with_columns(terms=pl.col("element").n_unique().over("source"))
            .group_by("source", "word")
            .agg(rarity=(1 + terms / pl.len()).log() / (1 + terms).log())
        )
        compared = pl.col("element").is_in(pl.concat([pairs["left"], pairs["right"]]).implode())
        self._names = names.filter(compared)
        self._pairs = name_pairs(pairs, self._names)
        is_head = pl.col("word") == pl.col("head")
        self._words = (
            self._names.select("element", "source", "kind", "head", name=row_number(), word="words")
            .explode("word")
            .join(rarity, on=["source", "word"])
            .join(wording.omissions, on="word", how="left")
            .select(
                "name", "element", "kind", "word", "rarity",
                cost=(1 - pl.col("omitted").fill_null(0)) * pl.when(is_head).then(_HEAD).otherwise(1.0),
            )
        )  # fmt: skip
        said = self._words.select("word", partner="name")
        linked = said.join(wording.links, on="word").select(
            word="other", partner="partner", likeness="likeness"
        )
        covers = pl.concat([said.with_columns(likeness=1.0), linked])
        self._covers = covers.group_by("partner", "word").agg(pl.max("likeness"))
        near = around.filter(compared).join(held, left_on="other", right_on="element")
        self._context = near.select("element", "word", near=True).unique()
        self._words = self._words.join(
            self._context.rename({"near": "own"}), on=["element", "word"], how="left"
        )

    def scores(self) -> pl.DataFrame:
        parts = self._pairs.iter_slices(_NAMES_AT_ONCE) if len(self._pairs) else [self._pairs]
        return best_of(pl.concat(self._scored(part.with_columns(pair=row_number())) for part in parts))

    def _scored(self, pairs: pl.DataFrame) -> pl.DataFrame:
        ours = self._side(pairs.select("pair", "name", partner="name_right", term="right"))
        theirs = self._side(pairs.select("pair", name="name_right", partner="name", term="left"))
        found = pl.col("found") + pl.col("found_right")
        missing = pl.col("missing") + pl.col("missing_right")
        differing = _BOTH_DIFFER * pl.min_horizontal("foreign", "foreign_right")
        lacks = (pl.col("lacking") != 0) | (pl.col("lacking_right") != 0)
        loose = (pl.col("equal") == 0) & (pl.col("classes") > 0)
        scored = (
            ours.join(theirs, on="pair")
            .select(
                "pair",
                similarity=pl.when(loose).then(_NO_WORD_EQUAL).otherwise(_SIMILAR)
                * found
                / (found + missing + differing),
                difference=pl.when(lacks).then(pl.col("lacking") - 3 * pl.col("lacking_right")),
            )
            .filter(pl.col("similarity") > _LEAST)
            .join(pairs, on="pair")
        )
        return scored_names(scored, self._names, "is like")

    def _side(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """How much of each name is `found` in its partner, and a hash of the words that are `lacking`."""
        likeness, rarity = pl.col("likeness"), pl.col("rarity")
        implied = pl.when("near").then(_OTHER_CONTEXT).when("own").then(_OWN_CONTEXT).otherwise(1.0)
        foreign = pl.when(likeness.is_null()).then(rarity * pl.col("cost") * implied).otherwise(0.0)
        return (
            pairs.lazy()
            .join(self._words.lazy(), on="name")
            .join(self._covers.lazy(), on=["partner", "word"], how="left")
            .join(self._context.lazy().rename({"element": "term"}), on=["term", "word"], how="left")
            .select(
                "pair",
                found=rarity * likeness.fill_null(0),
                foreign=foreign,
                equal=likeness.eq_missing(1.0),
                classes=pl.col("kind") == CLASS,
                missing=rarity * (1 - likeness.fill_null(1)) + foreign,
                lacking=word_code() * likeness.is_null(),
            )
            .group_by("pair")
            .sum()
            .collect()
        )
