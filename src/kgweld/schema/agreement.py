"""How often two properties agree about the same entity, and how often they would by chance."""

import numpy as np
import polars as pl

from kgweld.graph.model import LINK, row_number
from kgweld.schema.cells import Cells
from kgweld.schema.matrices import batches, matrix, number, row_products
from kgweld.schema.numbers import compare_numbers
from kgweld.schema.units import NO_CONVERSION
from kgweld.sparse.arrays import Floats, Ints, Sparse, unit_rows
from kgweld.sparse.keys import spread

_ROW_BUDGET = 1_500_000
_FEWEST_ROWS, _MOST_ROWS = 40, 600
# Sharing all words is a little less than being the same value.
_WORDS_WEIGHT = 0.9
# With more of its words than this, a text is a variant of another and not a part.
_LARGEST_PART = 0.67
_GOLDEN_RATIO = 0.6180339887


def measure_agreement(pairs: pl.DataFrame, cells: Cells, elements: pl.DataFrame) -> pl.DataFrame:
    """Add to each pair what the entities that have both properties show. Chance pairs each with another.

    `rows` were compared, of `both` in the sample; `coverage` is their share of those that have either.
    `agree` and `chance` are mean similarities, `equal` and `verbatim` shares of equal values and spellings.
    `left_part` and `right_part` are the shares in which that side's words are some of the other's.
    The rest comes from `compare_numbers`.
    """
    pairs = pairs.with_columns(pair=row_number())
    fields = pl.concat([_fields(pairs, elements, backwards) for backwards in (False, True)])
    rows = _rows(fields, cells, 2 * len(elements))
    left, right, other = (rows[column].to_numpy() for column in ("left_cell", "right_cell", "other_cell"))
    keys, spellings, words = _vectors(cells)
    equal, equal_by_chance = (np.minimum(row_products(keys, left, side), 1) for side in (right, other))
    rows = rows.with_columns(
        equal=equal,
        verbatim=row_products(spellings, left, right),
        agree=_or_words(equal, words, left, right),
        chance=_or_words(equal_by_chance, words, left, other),
        **_parts(words, left, right),
    )
    summary = rows.group_by("pair").agg(
        pl.col("equal", "verbatim", "agree", "chance", "left_part", "right_part").mean(),
        pl.col("both").filter(pl.col("forwards")).max(),
        rows=pl.col("forwards").sum(),
        # A link is only as good as its worse direction: every capital is a place in its country.
        worse_way=pl.min_horizontal(
            pl.col("agree").filter(pl.col("forwards") == way).mean() for way in (True, False)
        ),
    )
    numbers = cells.cells["number"]
    stated = pairs["stated"].replace(NO_CONVERSION, None).fill_null(1.0).gather(rows["pair"])
    compared = rows.select(
        "pair", x=numbers.gather(left), y=numbers.gather(right), stated=stated
    ).drop_nulls()
    return (
        pairs.join(summary, on="pair", how="left", maintain_order="left")
        .join(compare_numbers(compared), on="pair", how="left", maintain_order="left")
        .with_columns(
            pl.col("rows", "both", "equal", "verbatim", "agree", "chance", "worse_way").fill_null(0)
        )
        .join(_collisions(rows.filter("forwards"), cells), on="pair", how="left", maintain_order="left")
        .with_columns(pl.max_horizontal(chance, "collision") for chance in ("chance", "near_by_chance"))
        .pipe(_with_coverage, cells, elements)
        .with_columns(pl.col(pl.Float64).exclude("factor", "stated").round(7))
    )


def _fields(pairs: pl.DataFrame, elements: pl.DataFrame, backwards: bool) -> pl.DataFrame:
    if backwards:
        pairs = pairs.filter(elements["holds"].gather(pairs["left"]) == LINK)
    return pairs.select(
        "pair",
        forwards=pl.lit(not backwards),
        left=2 * pl.col("left") + int(backwards),
        right=2 * pl.col("right") + (pl.col("inverse") != backwards).cast(pl.Int32),
    )


def _rows(fields: pl.DataFrame, cells: Cells, height: int) -> pl.DataFrame:
    """For each pair of fields, their cells on the same entity, and the right one's cell on another."""
    table = cells.cells.with_columns(column=number("entity"))
    numbered = matrix(table["field"], table["column"], table["cell"] + 1, height)
    filled = numbered != 0
    left, right = fields["left"].to_numpy(), fields["right"].to_numpy()
    sizes = np.diff(numbered.indptr)
    limit = int(np.clip(_ROW_BUDGET // max(len(fields), 1), _FEWEST_ROWS, _MOST_ROWS))
    found = [np.zeros((5, 0), dtype=np.int32)]
    for part in batches(sizes[left] + sizes[right]):
        ours = numbered[left[part]].multiply(filled[right[part]])
        theirs = numbered[right[part]].multiply(filled[left[part]])
        both = np.diff(ours.indptr).astype(np.int64)
        taken = np.minimum(both, limit)
        owner, place = spread(np.zeros_like(taken), taken)
        # Evenly spread, since neighbouring entities are often alike.
        step, start, size = place * both[owner] // taken[owner], ours.indptr[owner], both[owner]
        # A fixed distance could meet the period of a column that repeats, such as weekdays.
        distance = (size * (0.25 + place * _GOLDEN_RATIO % 1 / 2)).astype(np.int64)
        other = start + (step + np.maximum(distance, 1)) % size
        chosen = (ours.data[start + step] - 1, theirs.data[start + step] - 1, theirs.data[other] - 1)
        found.append(np.stack([owner + part.start, size, *chosen]).astype(np.int32))
    names = ["owner", "both", "left_cell", "right_cell", "other_cell"]
    rows = pl.DataFrame(dict(zip(names, np.hstack(found), strict=True)))
    return rows.hstack(fields["pair", "forwards"][rows["owner"]])


def _vectors(cells: Cells) -> tuple[Sparse, Sparse, Sparse]:
    """Each cell as its values, its spellings and its words. Translations do not dilute a value."""
    height = len(cells.cells)
    items = cells.items.with_columns(
        key=number("key"),
        weight=(cells.cells["languages"].gather(cells.items["cell"]) / pl.len().over("cell")).sqrt(),
    )
    written = items.drop_nulls("text").with_columns(text=number("text"))
    return (
        matrix(items["cell"], items["key"], items["weight"], height),
        unit_rows(matrix(written["cell"], written["text"], None, height)),
        unit_rows(matrix(cells.words["cell"], cells.words["word"], cells.words["weight"], height)),
    )


def _or_words(equal: Floats, words: Sparse, left: Ints, right: Ints) -> Floats:
    sizes = np.diff(words.indptr)
    open_ = (equal < _WORDS_WEIGHT) & (sizes[left] > 0) & (sizes[right] > 0)
    similar = equal.copy()
    similar[open_] = np.maximum(equal[open_], _WORDS_WEIGHT * row_products(words, left[open_], right[open_]))
    return similar


def _parts(words: Sparse, left: Ints, right: Ints) -> dict[str, Floats]:
    sizes = np.diff(words.indptr)
    ours, theirs = sizes[left], sizes[right]
    open_ = (ours > 0) & (theirs > 0) & (np.minimum(ours, theirs) <= _LARGEST_PART * np.maximum(ours, theirs))
    shared = np.full(len(left), -1.0)
    shared[open_] = row_products(words.sign(), left[open_], right[open_])
    return {"left_part": 1.0 * (shared == ours), "right_part": 1.0 * (shared == theirs)}


def _collisions(rows: pl.DataFrame, cells: Cells) -> pl.DataFrame:
    """How often repeated values are bound to meet. With few rows, one shuffle can miss that by luck."""
    keys = cells.items.group_by("cell", maintain_order=True).agg(pl.when(pl.len() == 1).then(pl.first("key")))
    left, right = (
        rows.select("pair", key=keys[:, 1].gather(rows[side]), rows=pl.len().over("pair").cast(pl.Float64))
        .group_by("pair", "key", "rows")
        .len()
        for side in ("left_cell", "right_cell")
    )
    meetings = pl.col("len") * pl.col("len_right")
    return (
        left.join(right, on=["pair", "key", "rows"])
        .filter(meetings > 1)
        .group_by("pair")
        .agg(collision=meetings.sum() / pl.first("rows") ** 2)
    )


def _with_coverage(pairs: pl.DataFrame, cells: Cells, elements: pl.DataFrame) -> pl.DataFrame:
    """Only entities that the other source has too could have had both properties."""
    filled = cells.cells.join(cells.presence, on="entity").group_by("field", "source").len()
    fields = {"left": 2 * pl.col("left"), "right": 2 * pl.col("right") + pl.col("inverse").cast(pl.Int32)}
    counts = [
        pairs.select(field=fields[side], source=elements["source"].gather(pairs[other]))
        .join(filled, on=["field", "source"], how="left", maintain_order="left")["len"]
        .fill_null(0)
        for side, other in (("left", "right"), ("right", "left"))
    ]
    return pairs.with_columns(coverage=(2 * pl.col("both") / (counts[0] + counts[1])).fill_nan(0))
