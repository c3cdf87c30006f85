"""Pairs of terms with equal or similar names, found through indexes."""

import polars as pl

from kgweld.graph.model import row_number
from kgweld.schema.matrices import matrix, number, row_products, similar_rows, unit_rows

_CANDIDATES = 5
_LEAST_SIMILARITY = 0.45
# A word or name that more terms than this share finds no candidates, though it counts in their scores.
_COMMON_WORD, _COMMON_NAME = 200, 10
_STEM = 5
# The most that names can score without being equal.
SIMILAR = 0.88


def equal_names(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """Names with the same words in any order, or the same letters however they are cut."""
    found = []
    for key in (pl.col("bag"), pl.col("words").list.join("")):
        ours, theirs = (
            names.with_columns(key=key).filter(pl.len().over("kind", "key") <= _COMMON_NAME)
            for names in (left, right)
        )
        found.append(ours.join(theirs, on=["kind", "key"]))
    return _best(pl.concat(found).with_columns(similarity=1.0))


def similar_names(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """Names that share their rarer words, or the stems of them."""
    names = pl.concat([left, right]).with_columns(name=row_number())
    words = names.select("name", word="words").explode("word").unique()
    word = pl.col("word")
    stems = words.with_columns(word=word.str.head(_STEM) + "*")
    features = pl.concat([words, stems, stems.with_columns(word=word + "*")]).unique().sort("name", "word")
    features = features.select("name", column=number("word"), count=pl.len().over("word"))
    weights = (1 + len(names) / features["count"]).log()
    vectors = unit_rows(matrix(features["name"], features["column"], weights.sqrt(), len(names)))
    rare = features.with_columns(weight=weights).filter(pl.col("count") <= _COMMON_WORD)
    index = unit_rows(matrix(rare["name"], rare["column"], rare["weight"].sqrt(), len(names)))
    score = pl.col("score")
    keep = (score >= _LEAST_SIMILARITY) & (score.rank("min", descending=True).over("left") <= _CANDIDATES)
    pairs = similar_rows(index[: len(left)], index[len(left) :], keep)
    ours, theirs = pairs["left"].to_numpy(), pairs["right"].to_numpy() + len(left)
    both = names[ours].hstack(names[theirs].select(pl.all().name.suffix("_right")))
    numbers = (pl.col(bag).str.extract_all(r"\d+") for bag in ("bag", "bag_right"))
    return _best(
        both.with_columns(similarity=SIMILAR * pl.Series(row_products(vectors, ours, theirs))).filter(
            pl.col("kind") == pl.col("kind_right"),
            pl.col("similarity") >= _LEAST_SIMILARITY,
            pl.Expr.eq(*numbers),
        )
    )


def _best(pairs: pl.DataFrame) -> pl.DataFrame:
    """For each pair of terms: the `lexical` score of their closest names, and what those are."""
    first, second = (pl.format('{} "{}"', f"origin{side}", f"text{side}") for side in ("", "_right"))
    verb = pl.when(pl.col("similarity") == 1).then(pl.lit("matches")).otherwise(pl.lit("is like"))
    return best_of(
        pairs.select(
            "kind",
            left="element",
            right="element_right",
            lexical=(pl.col("similarity") * pl.col("weight") * pl.col("weight_right")).round(6),
            reason=pl.format("The {} {} the {}", first, verb, second),
        )
    )


def best_of(pairs: pl.DataFrame) -> pl.DataFrame:
    """Keep the best-scored row of each pair."""
    ordered = pairs.sort("left", "right", -pl.col("lexical"), "reason")
    return ordered.unique(["left", "right"], keep="first", maintain_order=True)
