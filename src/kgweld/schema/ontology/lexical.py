"""Pairs of terms whose names are equal, or might be alike. All are found through indexes."""

import polars as pl
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from kgweld.graph.model import row_number
from kgweld.schema.ontology.knowledge import Thesaurus, concepts_of
from kgweld.schema.result import PAIR
from kgweld.sparse.arrays import Sparse, matrix, unit_rows
from kgweld.sparse.searching import best_rows

# Too little to doubt a match, and enough to choose `InBook` for `inbook` over `Book`.
_NORMALISED, _REORDERED = 0.995, 0.99
_RESPELLED, _FEW_LETTERS = 0.75, 0.88
_MOST_NAMES = 12
_CANDIDATES, _LOOKUPS = 8, 1000
# A name that more terms than this share says nothing.
_COMMON_NAME = 10


def equal_names(ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    """Names with the same letters however they are cut, or the same words in any order."""
    names = pl.concat([ours, theirs]).with_columns(name=row_number())
    found = []
    letters = pl.col("text").str.to_lowercase().str.replace_all(r"[\s_-]+", "")
    keys = {1.0: letters, _NORMALISED: pl.col("words").list.join(""), _REORDERED: pl.col("bag")}
    for similarity, key in keys.items():
        left, right = (
            side.select("kind", "name", key=key).filter(pl.len().over("kind", "key") <= _COMMON_NAME)
            for side in (names[: len(ours)], names[len(ours) :])
        )
        found.append(left.join(right, on=["kind", "key"]).with_columns(similarity=similarity))
    return scored_names(pl.concat(found), names, "matches")


def respelled_names(pairs: pl.DataFrame, ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    """Those of the pairs whose names differ in few letters."""
    names = pl.concat([ours, theirs])
    both = name_pairs(pairs, names)
    letters = names["words"].list.join("")
    sides = (letters.gather(both[column]).to_list() for column in ("name", "name_right"))
    ratios = cpdist(*sides, scorer=Indel.normalized_similarity, score_cutoff=_FEW_LETTERS, dtype="float64")
    both = both.with_columns(similarity=_RESPELLED * pl.Series(ratios)).filter(pl.col("similarity") > 0)
    return scored_names(both, names, "is spelled nearly as")


def name_pairs(pairs: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """Each pair of terms with each `name` and `name_right` (row numbers) of theirs whose numbers agree."""
    numbers = pl.col("bag").str.extract_all(r"\d+").list.join(" ")
    sides = names.select("element", name=row_number(), numbers=numbers)
    sides = sides.filter(pl.int_range(pl.len()).over("element") < _MOST_NAMES)
    return (
        pairs[PAIR]
        .join(sides, left_on="left", right_on="element")
        .join(sides, left_on=["right", "numbers"], right_on=["element", "numbers"])
        .drop("numbers")
    )


def bridged_names(
    ours: pl.DataFrame, theirs: pl.DataFrame, terms: pl.DataFrame, thesaurus: Thesaurus
) -> pl.DataFrame:
    """Names that the thesaurus has for one concept."""
    left, right = (
        concepts_of(names, terms, thesaurus).filter(
            pl.col("element").n_unique().over("concept") <= _COMMON_NAME
        )
        for names in (ours, theirs)
    )
    pairs = left.join(right, on=["kind", "concept"]).select(
        left="element",
        right="element_right",
        lexical=(pl.col("weight") * pl.col("weight_right") * pl.col("sense") * pl.col("sense_right")).round(
            6
        ),
        basis=pl.lit("background"),
        reason=pl.format('In {}, "{}" and "{}" are one thing', pl.lit(thesaurus.name), "text", "text_right"),
    )
    return best_of(pairs)


def scored_names(pairs: pl.DataFrame, names: pl.DataFrame, verb: str) -> pl.DataFrame:
    """From the `similarity` of pairs of names to the `lexical` score of pairs of terms, with the reason."""

    def both(column: str) -> list[pl.Expr]:
        return [pl.lit(names[column]).gather(pl.col(side)) for side in ("name", "name_right")]

    (left, right), weights, origins, texts = map(both, ("element", "weight", "origin", "text"))
    lexical = (pl.col("similarity") * weights[0] * weights[1]).round(6)
    return (
        # Two phrases are not alike for having the same initials.
        pairs.filter(~pl.all_horizontal(both("acronym")))
        .with_columns(left=left, right=right, lexical=lexical)
        .sort(-pl.col("lexical"), "name", "name_right")
        .unique(PAIR, keep="first")
        .select(
            *PAIR,
            "lexical",
            pl.col("^difference$"),
            basis=pl.lit("names"),
            reason=pl.format(
                f'The {{}} "{{}}" {verb} the {{}} "{{}}"', origins[0], texts[0], origins[1], texts[1]
            ),
        )
    )


def best_of(pairs: pl.DataFrame) -> pl.DataFrame:
    """Keep the best-scored row of each pair."""
    ordered = pairs.sort("left", "right", -pl.col("lexical"), "reason")
    return ordered.unique(PAIR, keep="first", maintain_order=True)


def sharing_words(asking: pl.DataFrame, names: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """For each `element` that asks, the `other` terms that have its rarer words, or words like them."""
    ours, theirs = (
        side.select("kind", name=row_number(), word="words", likeness=1.0).explode("word").unique()
        for side in (asking, names)
    )
    columns = theirs.group_by("kind", "word").len().sort("kind", "word")
    columns = columns.select(
        "kind", "word", column=row_number(), weight=(1 + len(names) / pl.col("len")).log().sqrt()
    )
    linked = ours.join(links, on="word").select("kind", "name", word="other", likeness="likeness")

    def vectors(words: pl.DataFrame, height: int) -> Sparse:
        found = words.join(columns, on=["kind", "word"]).sort("name", "column", "likeness")
        places = found["name"].to_numpy(), found["column"].to_numpy()
        return matrix(*places, (height, len(columns)), (found["weight"] * found["likeness"]).to_numpy())

    queries = vectors(pl.concat([ours, linked]), len(asking))
    pairs = best_rows(queries, unit_rows(vectors(theirs, len(names))), _CANDIDATES, _LOOKUPS)
    found = {"element": asking["element"].gather(pairs.left), "other": names["element"].gather(pairs.right)}
    return pl.DataFrame(found).unique()
