"""Which pairs of properties are worth comparing."""

import polars as pl

from kgweld.schema.cells import Cells
from kgweld.schema.elements import with_sides
from kgweld.schema.matrices import matrix, number, similar_rows
from kgweld.sparse.arrays import Sparse, unit_rows

_PER_SOURCE = 4
_SHARE_OF_BEST = 0.4
_QUANTILES = 8


def candidate_pairs(cells: Cells, elements: pl.DataFrame) -> pl.DataFrame:
    """`left` < `right` (elements) and `inverse`: for each field, the likeliest few of each other source."""
    sources = elements["source"]
    own, other = (pl.lit(sources).gather(pl.col(side) // 2) for side in ("left", "right"))
    score = pl.when(own != other).then("score")
    keep = (score >= _SHARE_OF_BEST * score.max().over("left", other)) & (
        score.rank("min", descending=True).over("left", other) <= _PER_SOURCE
    )
    found = []
    for features in (_keys(cells), _words(cells), _magnitudes(cells)):
        vectors = _field_vectors(features, 2 * len(elements))
        pairs = similar_rows(vectors, vectors, keep)
        # Ties can be many, as between columns of constants.
        found.append(
            pairs.filter(score.rank("ordinal", descending=True).over("left", other) <= 2 * _PER_SOURCE)
        )
    by_value = pl.concat(found).select(
        left=pl.min_horizontal("left", "right") // 2,
        right=pl.max_horizontal("left", "right") // 2,
        inverse=pl.col("left") % 2 != pl.col("right") % 2,
    )
    pairs = pl.concat([by_value, _namesakes(elements)]).unique().sort("left", "right", "inverse")
    pairs = with_sides(pairs, elements, "source")
    return pairs.filter(pl.col("left_source") != pl.col("right_source"))["left", "right", "inverse"]


def _field_vectors(features: pl.DataFrame, fields: int) -> Sparse:
    """A field is the set of (entity, feature) that it holds. What it holds for most entities counts least."""
    share = pl.len().over("field", "feature") / (pl.col("entity").n_unique().over("field") + 1)
    table = features.unique().select("field", column=number("entity", "feature"), weight=(1 - share).sqrt())
    return unit_rows(matrix(table["field"], table["column"], table["weight"], fields))


def _keys(cells: Cells) -> pl.DataFrame:
    return cells.items.join(cells.cells, on="cell").select("field", "entity", feature="key")


def _words(cells: Cells) -> pl.DataFrame:
    return cells.words.join(cells.cells, on="cell").select("field", "entity", feature="word")


def _magnitudes(cells: Cells) -> pl.DataFrame:
    """A number's quantile survives a change of unit; its leading digits survive a change of population."""
    value = pl.col("number")
    numbers = cells.cells.filter(value.is_not_null())
    quantile = ((value.rank("min") - 1) * _QUANTILES // pl.len()).over("field")
    leading = _QUANTILES + (value.abs().log10() % 1 * 40).fill_nan(0)
    return pl.concat(
        numbers.select("field", "entity", feature=feature.cast(pl.Int32)) for feature in (quantile, leading)
    )


def _namesakes(elements: pl.DataFrame) -> pl.DataFrame:
    """Properties whose names start alike, for when the values cannot speak."""
    named = elements.filter(pl.col("holds").is_not_null() & ~pl.col("reserved")).drop_nulls("words")
    words = pl.col("words")
    spellings = (
        words.str.replace_all(" ", ""),
        words.str.split(" ").list.sort().list.join(" "),
        words.str.head(3),
    )
    found = []
    for place, spelling in enumerate(spellings):
        side = named.select("element", "source", spelling=spelling)
        side = side.filter(pl.len().over("source", "spelling") <= _PER_SOURCE * (1 if place else 2))
        found.append(side.join(side, on="spelling").select(left="element", right="element_right"))
    return pl.concat(found).filter(pl.col("left") < pl.col("right")).with_columns(inverse=False)
