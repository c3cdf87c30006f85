"""From pairs of names to pairs of terms, each of which may have several."""

from collections.abc import Callable

import polars as pl

from kgweld.schema.methods.job import Job
from kgweld.schema.methods.phrases import grams
from kgweld.schema.methods.sets import Sets, union
from kgweld.schema.result import PAIR

_SHORTEST_AFFIX = 2
_SHORT_RUN, _LONG_RUN, _WHOLE = 3, 7, 1000

# Adds `similarity` to pairs of rows of `Job.names`, the second under names that end in `_right`.
Comparison = Callable[[pl.DataFrame], pl.DataFrame]


def closest_names(job: Job, pairs: pl.DataFrame, compare: Comparison) -> pl.DataFrame:
    """For each pair of terms, its two closest names. Their `confidence` is lower where they are synonyms."""
    names = job.names["element", "name", "text", "shown", "letters", "weight"]
    both = pairs.join(names, left_on="left", right_on="element")
    return (
        compare(both.join(names, left_on="right", right_on="element"))
        .with_columns(confidence=pl.col("similarity") * pl.col("weight") * pl.col("weight_right"))
        .sort(-pl.col("confidence"), "name", "name_right")
        .unique(PAIR, keep="first")
    )


def nearest_terms(job: Job, names: Sets, count: int) -> pl.DataFrame:
    """The terms of the names that are nearest to each other."""
    return union(
        names.nearest(count).select(
            pl.lit(job.names["element"]).gather(pl.col(side)).alias(side) for side in PAIR
        )
    )


def similar_spellings(job: Job, count: int) -> pl.DataFrame:
    """The pairs of terms whose names share most runs of characters.

    Padding gives the shortest names some. Among very many names, only long runs are rare enough to look up.
    """
    letters = job.names["letters"]
    runs = [grams("  " + letters + "  ", _SHORT_RUN), grams(letters, _LONG_RUN), grams(letters, _WHOLE)]
    return nearest_terms(job, Sets(job.names, pl.concat(runs)), count)


def same_names(job: Job) -> pl.DataFrame:
    """`left`, `right`, `confidence`, `reason`, and a `preference` for names that are also written alike."""
    ours, theirs = (job.names.filter(source=source) for source in (0, 1))
    return ours.join(theirs, on=["kind", "letters"]).select(
        left="element",
        right="element_right",
        confidence=pl.col("weight") * pl.col("weight_right"),
        preference=pl.col("text").str.to_lowercase() == pl.col("text_right").str.to_lowercase(),
        reason=pl.format('"{}" and "{}" are the same name.', "text", "text_right"),
    )


def affixed(names: pl.DataFrame, at_end: bool) -> pl.DataFrame:
    """Pairs of terms where one has a name that starts or ends a name of the other.

    The columns are those of the longer name, `affix`, and `other`: the term whose whole name that is,
    which is `other_shown`.
    """
    letters, length = pl.col("letters").str, pl.col("length")
    size = letters.len_chars().cast(pl.Int32)
    affixes = (
        names.lazy()
        .with_columns(length=pl.int_ranges(size.clip(upper_bound=_SHORTEST_AFFIX), size + 1))
        .explode("length")
        .with_columns(affix=letters.tail(length) if at_end else letters.head(length))
    )
    others = names.lazy().select(
        "kind", affix="letters", other="element", other_shown="shown", source=1 - pl.col("source")
    )
    return affixes.join(others, on=["source", "kind", "affix"]).collect()
