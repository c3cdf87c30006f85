"""Duplicates inside one source: found where they are, and never assumed.

Every source has look-alikes, such as the issues of a journal. Duplicates differ from them in two ways. They
stand apart: among each record's likeness to its nearest neighbour they are a second peak, with a valley
below it. And they differ at random, where look-alikes all differ in the same column.
"""

import numpy as np
from scipy.special import expit

from kgweld.alignment.evidence.columns import DIFFERENT, Columns
from kgweld.alignment.evidence.likeness import BUDGET, Likeness
from kgweld.alignment.matching.candidates import Candidates
from kgweld.alignment.records.sides import Side
from kgweld.alignment.scoring.scored import Scored, explained
from kgweld.alignment.scoring.weights import Model
from kgweld.sparse.arrays import Floats, Ints, Pairs
from kgweld.sparse.searching import best_rows

SAMPLE = 4000
CANDIDATES = 8
# The histogram of likeness has bins this wide; the valley may lie in any bin from the lowest up.
BIN = 0.05
LOWEST_VALLEY = 0.3
VALLEY_WIDTH = 4
PEAK_OVER_VALLEY = 6
# Fewer records than this in the peak show no pattern, so each pair must be convincing on its own.
FEW = 12
LIKENESS_OF_FEW, LIKENESS_OF_FEW_ALONE = 0.9, 0.55
# Duplicates may always differ in this share of the rest: a time stamp in a wide table, say.
MOST_ALWAYS_DIFFERENT = 0.25
# What a pair must have in common, where 1 singles out a record and 2 a pair: more than a name, unless its
# source is given alone.
NEEDED, NEEDED_ALONE = 2.6, 1.7
TRUST = 1500


def find_duplicates(side: Side, *, alone: bool) -> Scored | None:
    """The scored pairs of a side with itself, or None if it shows no duplicates.

    A source that is given `alone` is meant to be searched, so there a name by itself may be enough.
    """
    if side.size < 2 or side.texts.is_empty():
        return None
    likeness = Likeness(side, side)
    nodes = np.setdiff1d(side.cells.node, np.flatnonzero(side.among(side.content.parts)))
    asking = nodes[:: 1 + len(nodes) // SAMPLE]
    sample = _look_alikes(likeness, asking, nodes)
    cosines = likeness.measure(sample)[:, 0].round(5)
    if (valley := _valley(sample, cosines, asking)) is None:
        return None
    columns, needed = Columns(side, likeness), NEEDED_ALONE if alone else NEEDED
    if not columns.width or _differ_in_one_way(columns, sample[cosines > valley]):
        return None
    # The peak must stand without the pairs that have too little in common to be called duplicates.
    counted = (cosines < valley) | (columns.agreement(sample) >= needed)
    if (valley := _valley(sample[counted], cosines[counted], asking)) is None:
        return None
    found = _look_alikes(likeness, nodes, nodes)
    pairs = Pairs.union(Pairs(np.minimum(found.left, found.right), np.maximum(found.left, found.right)))
    return _scored(side, pairs[columns.agreement(pairs) >= needed], likeness, columns, valley, alone)


def _look_alikes(likeness: Likeness, asking: Ints, offered: Ints) -> Pairs:
    vectors = likeness.vectors[0]
    found = best_rows(vectors[asking], vectors[offered], CANDIDATES + 1, BUDGET)
    pairs = Pairs(asking[found.left], offered[found.right])
    return pairs[pairs.left != pairs.right]


def _valley(pairs: Pairs, cosines: Floats, asking: Ints) -> float | None:
    """The likeness that parts a peak of duplicates from the look-alikes, if there is such a peak."""
    nearest = np.zeros(len(asking))
    np.maximum.at(nearest, np.searchsorted(asking, pairs.left), cosines)
    counts = np.histogram(nearest.clip(0, 1), round(1 / BIN), (0, 1))[0]
    best, depth = None, 0.0
    for place in range(round(LOWEST_VALLEY / BIN), len(counts) - 1):
        above, likeness = counts[place + 1 :], (place + 0.5) * BIN
        # One empty bin may be chance, so the slope that leads down to it counts too.
        floor = max(counts[place], counts[place + 1 - VALLEY_WIDTH : place + 1].mean())
        if above.sum() < 2 or (above.sum() < FEW and likeness < LIKENESS_OF_FEW_ALONE):
            continue
        ratio = above.max() / (floor + 0.3)
        if ratio >= PEAK_OVER_VALLEY and ratio > depth:
            best, depth = likeness, ratio
    return best


def _differ_in_one_way(columns: Columns, peak: Pairs) -> bool:
    cosines = columns.strictly(peak)
    compared, different = (~np.isnan(cosines)).sum(axis=0), (cosines < DIFFERENT).sum(axis=0)
    always = different > 0.75 * compared + 1
    weight = compared * columns.worth
    # The column that made them look alike proves nothing.
    weight[np.argmax(weight * ~always)] = 0
    return bool(weight[always].sum() > MOST_ALWAYS_DIFFERENT * weight.sum())


def _scored(
    side: Side, pairs: Pairs, likeness: Likeness, columns: Columns, valley: float, alone: bool
) -> Scored:
    candidates = Candidates((side.size, side.size), Pairs.none())
    candidates.add(pairs, [likeness, columns])
    slope = 20.0
    model = Model({likeness.features[0]: slope}, -slope * valley)
    labels = (candidates.measured[likeness][:, 0] > valley).astype(float)
    if labels.sum() >= FEW:
        prior = model
        for _ in range(4):
            model = model.refitted(candidates, labels, np.ones(len(labels)), prior, TRUST)
            labels = expit(1.3 * model.scores(candidates))
    else:
        model = Model(
            model.weights, -slope * max(valley, LIKENESS_OF_FEW_ALONE if alone else LIKENESS_OF_FEW)
        )
    candidates.scores = model.scores(candidates)
    candidates.probabilities = expit(candidates.scores.astype(np.float64))
    return explained(side, side, candidates, model)
