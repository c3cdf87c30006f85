"""Whether matches may be grown along the edges before the text has shown that two graphs overlap.

Records of one vocabulary look alike in their structure whatever they describe: each links to the same few
categories, and has parts of the same kinds. Growth would pair them all up, each match vouching for the next.
"""

import numpy as np

from kgweld.alignment.evidence.likeness import Likeness
from kgweld.alignment.evidence.relations import relate
from kgweld.alignment.matching.comparison import Comparison
from kgweld.sparse.arrays import Pairs

# This many edges that both sides have, counted from both ends, are no coincidence.
FIRM_EDGES = 40
# Neither is this share of the records, if their text is this much alike.
FIRM_SHARE, FIRM_LIKENESS = 0.2, 0.8
# Known pairs less alike than this show that the text cannot recognise a match.
RECOGNISED = 0.5
LEAST_OVERLAP = 0.05


def is_firm(comparison: Comparison, likeness: Likeness) -> bool:
    """Whether the anchors and the known pairs are enough to grow from."""
    (left, right), candidates = comparison.sides, comparison.candidates
    known, anchors = candidates.known, candidates.matches.confident
    seeds = _described(comparison, known)
    if len(seeds) and np.median(likeness.measure(seeds)) < RECOGNISED:
        return True
    anchors = anchors[(known.find(anchors) < 0) | (seeds.find(anchors) >= 0)]
    if (likeness.measure(anchors) > FIRM_LIKENESS).sum() >= FIRM_SHARE * _size(comparison):
        return True
    # A part lends its text to its owner, so the edge between them is no second opinion.
    parts = left.content.parts
    wholes = anchors[~left.among(parts)[anchors.left] & ~right.among(parts)[anchors.right]]
    return relate(left, right, wholes).found >= FIRM_EDGES


def overlaps(comparison: Comparison) -> bool:
    """Whether the text alone has matched enough records."""
    found = _described(comparison, comparison.candidates.matches.confident)
    return len(found) >= LEAST_OVERLAP * _size(comparison)


def _size(comparison: Comparison) -> int:
    """How many nodes the text could match."""
    return min(side.texts["node"].n_unique() for side in comparison.sides)


def _described(comparison: Comparison, pairs: Pairs) -> Pairs:
    """An IRI that one side only mentions is a word of their vocabulary, and shows no overlap."""
    left, right = (side.among(side.content.subjects) for side in comparison.sides)
    return pairs[left[pairs.left] & right[pairs.right]]
