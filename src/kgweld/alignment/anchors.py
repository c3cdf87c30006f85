"""The first matches: pairs whose text is clearly more alike than any rival's."""

import numpy as np

from kgweld.alignment.arrays import ranks
from kgweld.alignment.candidates import Candidates
from kgweld.alignment.evidence.likeness import Likeness

# An anchor's distance is under this share of its closest rival's.
MARGIN = 0.9
ANCHOR_SCORE = 9.0


def anchor(candidates: Candidates, likeness: Likeness) -> None:
    """With several columns, the first anchors show which of them the sides share, and the search is repeated."""
    for _ in range(2 if likeness.can_learn else 1):
        candidates.update([likeness])
        cosines = candidates.measured[likeness][:, 0].round(5)
        rival = np.zeros(len(cosines))
        for nodes, size in zip(
            (candidates.pairs.left, candidates.pairs.right), candidates.sizes, strict=True
        ):
            place, leading = ranks(nodes, cosines), np.zeros((2, size))
            top = place < 2
            leading[place[top], nodes[top]] = cosines[top]
            rival = np.maximum(rival, leading[(place == 0).astype(np.intp), nodes])
        clear = (cosines > rival) & (1 - cosines < MARGIN * (1 - rival))
        candidates.settle(np.where(clear, ANCHOR_SCORE, -np.inf).astype(np.float32))
