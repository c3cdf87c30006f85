"""What is measured of a record beside an entity."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist

from kgweld.alignment.scoring.scored import BASELINE
from kgweld.run.finder.index import FAMILIES, Described, Index
from kgweld.sparse.arrays import Floats, Ints, Mask, Sparse, entry_rows

# The attributes that sources share most get weights of their own; the rest share one set.
OWN_WEIGHTS = 8
MOST_VALUES = 6
# Likeness counts from each of these upward, so that its weight can bend.
KNEES = (0.5, 0.8)

# Each feature's prior weight. They decide alone where a run has too few matches to learn from.
_OVERLAP_PRIORS = {
    "shared words": (0.5, 6.0, 0.5, -0.5, 0.0),
    "equal values": (0.5, 2.0, 0.5, 0.0, 0.0),
    "matched neighbours": (1.0, 2.0, 1.0, -0.3, 0.0),
    "neighbours by the same relation": (0.5, 1.0, 0.5, 0.0, 0.0),
}
_AGREEMENT_PRIORS = (-2.0, 1.0, 2.0, 2.0, 0.5, 1.0, 0.5)
_INTERCEPT = -6.0
# The column that says whether the entity already has a record of the same source.
SAME_SOURCE = 1


def main_attributes(said: pl.DataFrame, source: Ints) -> list[int]:
    """The attributes of most sources first, then the fullest."""
    values = said.drop_nulls("text")
    counts = values.select("attribute", source=source[values["record"].to_numpy()]).group_by(pl.all()).len()
    counts = counts.group_by("attribute").agg(pl.sum("len"), sources=pl.len())
    return counts.sort("sources", "len", "attribute", descending=True)["attribute"][:OWN_WEIGHTS].to_list()


def priors() -> Floats:
    overlaps = np.array(list(_OVERLAP_PRIORS.values())).ravel()
    return np.concatenate([[_INTERCEPT, 0.0], overlaps, np.tile(_AGREEMENT_PRIORS, OWN_WEIGHTS + 1)])


def topics(names: Sequence[str]) -> list[str]:
    """What people are told of each feature. `names` are those of the attributes with their own weights."""
    attributes = [*names, *["other properties"] * (OWN_WEIGHTS + 1 - len(names))]
    return [
        *[BASELINE] * 2,
        *(topic for topic, weights in _OVERLAP_PRIORS.items() for _ in weights),
        *(f"values of {name}" for name in attributes for _ in _AGREEMENT_PRIORS),
    ]


def measure(index: Index, asking: Described, rows: Ints, offered: Described, same_source: Mask) -> Floats:
    """A row of features for each thing of `offered`, beside the thing of `asking` that `rows` names."""
    return np.column_stack(
        [
            np.ones(len(rows)),
            same_source,
            _overlaps(index, asking.tokens[rows], offered.tokens),
            _agreements(index, asking.cells, rows, offered.cells),
        ]
    )


def _overlaps(index: Index, left: Sparse, right: Sparse) -> Floats:
    """For each family of tokens: how much is found, that as a share of each side, and what each misses."""
    pairs, width = left.shape[0], len(FAMILIES)

    def mass(tokens: Sparse) -> Floats:
        slots = entry_rows(tokens) * width + tokens.indices % width
        return np.asarray(np.bincount(slots, index.rarity(tokens.indices), pairs * width), float).reshape(
            pairs, width
        )

    found, sides = mass(left.sorted_indices().multiply(right.sorted_indices())), (mass(left), mass(right))
    both = (sides[0] > 0) & (sides[1] > 0)
    shares = [found / (side + 1e-6) for side in sides]
    missing = [np.log1p((side - found).clip(0)) * both for side in sides]
    return np.stack([np.log1p(found), *shares, *missing], axis=2).reshape(pairs, width * 5)


def _agreements(index: Index, left: pl.DataFrame, rows: Ints, right: pl.DataFrame) -> Floats:
    """For each attribute that both have: how alike their closest values are, and how rare if equal."""
    pairs = pl.DataFrame({"thing": rows.astype(np.int32), "pair": np.arange(len(rows), dtype=np.int32)})
    cells = pairs.join(_few(left), on="thing").join(
        _few(right), left_on=["pair", "attribute"], right_on=["thing", "attribute"]
    )
    texts = cells["text"].to_list(), cells["text_right"].to_list()
    spelling, wording = (cpdist(*texts, scorer=scorer) / 100 for scorer in (fuzz.ratio, fuzz.token_set_ratio))
    x, y = (cells[name].cast(pl.Float64, strict=False) for name in ("text", "text_right"))
    nearness = (2 * (x - y).abs() / (x.abs() + y.abs() + 1e-9)).clip(1e-4, 1).log10() / -4
    alike = nearness.fill_nan(None).fill_null(pl.Series(spelling)).to_numpy()
    equal = (cells["text"] == cells["text_right"]).to_numpy()
    rare = equal * np.log1p(index.rarity(cells["token"].to_numpy()).clip(0))
    found = np.column_stack(
        [np.ones(len(cells)), alike, *((alike - k).clip(0) for k in KNEES), wording**2, equal, rare]
    )
    best = np.zeros((len(rows) * (OWN_WEIGHTS + 1), found.shape[1]))
    places = {attribute: place for place, attribute in enumerate(index.main)}
    own = cells["attribute"].replace_strict(places, default=OWN_WEIGHTS, return_dtype=pl.Int32)
    slots = cells["pair"] * (OWN_WEIGHTS + 1) + own
    np.maximum.at(best, slots.to_numpy(), found)
    return best.reshape(len(rows), (OWN_WEIGHTS + 1) * found.shape[1])


def _few(cells: pl.DataFrame) -> pl.DataFrame:
    """Each value is compared with each other, so long lists are cut."""
    return cells.filter(pl.col("token").rank("dense").over("thing", "attribute") <= MOST_VALUES)
