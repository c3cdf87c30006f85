"""The first matches: pairs whose text is clearly more alike than any rival's."""

import numpy as np

from kgweld.alignment.evidence.likeness import Likeness
from kgweld.alignment.matching.candidates import Candidates
from kgweld.sparse.arrays import Floats, Mask, Pairs, ranks

# An anchor's distance is under this share of its closest rival's.
MARGIN = 0.95
# Having no rival is not enough: an anchor is at least this much as alike as anchors usually are.
LEAST_OF_USUAL = 0.4
LEAST_AMONG_COINCIDENCES = 0.7
ANCHOR_SCORE = 9.0
RIVALS = 2


def unrivalled(pairs: Pairs, cosines: Floats) -> Mask:
    rival = np.zeros(len(cosines))
    for nodes in pairs.left, pairs.right:
        place, leading = ranks(nodes, cosines), np.zeros((2, nodes.max(initial=0) + 1))
        top = place < 2
        leading[place[top], nodes[top]] = cosines[top]
        rival = np.maximum(rival, leading[(place == 0).astype(np.intp), nodes])
    return (cosines > rival) & (1 - cosines < MARGIN * (1 - rival))


def clear_pairs(candidates: Candidates, likeness: Likeness) -> Mask:
    cosines = candidates.measured[likeness][:, 0].round(5)
    clear = unrivalled(candidates.pairs, cosines)
    if likeness.coincidental:
        clear &= cosines > LEAST_AMONG_COINCIDENCES
    elif clear.any():
        clear &= cosines > LEAST_OF_USUAL * np.median(cosines[clear])
    return clear


def take_for_matches(candidates: Candidates, chosen: Mask) -> None:
    candidates.settle(np.where(chosen, ANCHOR_SCORE, -np.inf).astype(np.float32))


def anchor(candidates: Candidates, likeness: Likeness) -> None:
    """Take the clear pairs for matches. The first show which columns the sides share, so search twice."""
    for _ in range(2 if likeness.can_learn else 1):
        candidates.update([likeness])
        clear = clear_pairs(candidates, likeness)
        take_for_matches(candidates, clear)
        # Costlier evidence is measured only among the open nodes, and for each node's closest few.
        left, right = candidates.outside(candidates.pairs[clear])
        candidates.scores = candidates.measured[likeness][:, 0]
        candidates.keep(
            candidates.best(RIVALS) | (left[candidates.pairs.left] & right[candidates.pairs.right])
        )
