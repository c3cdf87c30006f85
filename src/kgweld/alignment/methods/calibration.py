"""From a method's similarities to log-odds against "no partner", which is what the assignment takes.

Some pairs are taken as true: held-out seeds, or else those that stand out from their rivals. The odds are
fitted so that each of their nodes picks its partner, and picks nobody once that partner is taken away. The
second counts as far as nodes seem to have no partner, which seeds alone could never show.
"""

import numpy as np

from kgweld.alignment.candidates import Candidates
from kgweld.alignment.evidence.base import Evidence, Feature, Matches
from kgweld.alignment.methods.similarity import Similarity
from kgweld.alignment.weights import Model
from kgweld.sparse.arrays import Floats, Ints, Mask, Pairs, ranks

LEAD = "how far they stand out from their other candidates"
LEAST_UNMATCHED = 0.02
# The spread of the weights of standardised features, and of the intercept.
SPREAD = 10.0
# Of the pairs that stand out, this share may do so by chance.
MOST_BY_CHANCE = 0.1
NO_MATCH = -20.0


class Resemblance(Evidence):
    """The parts of a similarity, and last its lead over what is usual for its two nodes."""

    def __init__(self, similarity: Similarity, found: tuple[Pairs, Pairs], sizes: tuple[int, int]) -> None:
        self.similarity = similarity
        self.features = [Feature(topic, topic) for topic in (*similarity.topics, LEAD)]
        ends = found[0].left, found[1].right
        self._usual = [_usual(ends[side], similarity.between(found[side]), sizes[side]) for side in range(2)]

    def learn(self, matches: Matches) -> None:
        """The method has done its learning."""

    def measure(self, pairs: Pairs) -> Floats:
        parts = self.similarity.parts(pairs)
        lead = parts.sum(axis=1) - (self._usual[0][pairs.left] + self._usual[1][pairs.right]) / 2
        return np.column_stack([parts, lead]).round(5)

    def model(self, slope: float, lead: float, intercept: float) -> Model:
        return Model(dict.fromkeys(self.features, slope) | {self.features[-1]: lead}, intercept)


def _usual(nodes: Ints, values: Floats, size: int) -> Floats:
    """Each node's mean over its candidates but the best. Those that it lacks count as the worst of all."""
    worst, others = values.min(initial=values.max(initial=0)), ranks(nodes, values) > 0
    most = max(np.bincount(nodes).max(initial=0) - 1, 1)
    return np.asarray(worst + np.bincount(nodes[others], values[others] - worst, size) / most, np.float32)


def calibrated(candidates: Candidates, resemblance: Resemblance, held_out: Pairs) -> Model:
    if (intercept := resemblance.similarity.intercept) is not None:
        return resemblance.model(1, 0, intercept)
    searched = candidates.known.find(candidates.pairs) < 0
    pairs, measured = candidates.pairs[searched], candidates.measured[resemblance][searched]
    x = np.column_stack([measured[:, :-1].sum(axis=1), measured[:, -1]]).astype(np.float64)
    true = held_out if len(held_out) else pairs[_standing_out(pairs, x[:, 1])]
    if not len(true) or not len(pairs):
        return resemblance.model(0, 0, NO_MATCH)
    is_true = Pairs.union(true).find(pairs) >= 0
    matches = _matches(pairs, x[:, 1], true, is_true) if len(held_out) else len(true)
    sizes = np.array(candidates.sizes) - len(candidates.known)
    unmatched = np.maximum(sizes / max(matches, 1) - 1, LEAST_UNMATCHED)
    mean, spread = x.mean(axis=0), x.std(axis=0).clip(1e-6)
    *weights, intercept = _fit(pairs, (x - mean) / spread, true, is_true, unmatched)
    slope, lead = weights / spread
    return resemblance.model(float(slope), float(lead), float(intercept - mean @ (slope, lead)))


def _gaps(nodes: Ints, values: Floats) -> tuple[Mask, Floats, Floats]:
    """For each pair: whether it is its node's best, and that node's first and second step down."""
    place, leading = ranks(nodes, values), np.full((3, nodes.max(initial=0) + 1), values.min(initial=0))
    leading[place[place < 3], nodes[place < 3]] = values[place < 3]
    return place == 0, (leading[0] - leading[1])[nodes], (leading[1] - leading[2])[nodes]


def _standing_out(pairs: Pairs, values: Floats) -> Mask:
    """The pairs that lead both their nodes' runners-up by more than chance would.

    Among strangers the step down from the best is about twice the step down from the runner-up.
    """
    left, right = _gaps(pairs.left, values), _gaps(pairs.right, values)
    mutual = left[0] & right[0]
    gaps, by_chance = np.minimum(left[1], right[1]), np.sort(2 * np.minimum(left[2], right[2])[mutual])
    steps = np.sort(gaps[mutual])
    expected = len(by_chance) - np.searchsorted(by_chance, steps)
    enough = (expected + 0.5 <= MOST_BY_CHANCE * np.arange(len(steps), 0, -1)) & (steps > 0)
    return np.asarray(mutual & (gaps >= steps[enough].min(initial=np.inf)))


def _matches(pairs: Pairs, values: Floats, true: Pairs, is_true: Mask) -> float:
    """How many true pairs there are, from the share of the held-out ones among the surest pairs."""
    mutual = (ranks(pairs.left, values) == 0) & (ranks(pairs.right, values) == 0)
    if not (mutual & is_true).any():
        return len(true)
    surest = mutual & (values >= np.median(values[mutual & is_true]))
    held = np.isin(pairs.left[surest], true.left).sum() + np.isin(pairs.right[surest], true.right).sum()
    return float(surest.sum() * len(true) / (held / 2))


def _fit(pairs: Pairs, x: Floats, true: Pairs, is_true: Mask, unmatched: Floats) -> Floats:
    """The weights of a softmax over each true node's candidates and "no partner", then its intercept."""
    from scipy.optimize import minimize

    x = np.column_stack([x, np.ones(len(x))])
    choices = []
    for nodes, asked, weight in zip(
        (pairs.left, pairs.right), (true.left, true.right), unmatched, strict=True
    ):
        rows = np.isin(nodes, asked)
        choices += [
            (x[chosen], nodes[chosen], share) for chosen, share in ((rows, 1), (rows & ~is_true, weight))
        ]
    wanted = 2 * x[is_true].sum(axis=0)

    def loss(weights: Floats) -> tuple[float, Floats]:
        total, gradient = weights @ (weights / SPREAD**2 / 2 - wanted), weights / SPREAD**2 - wanted
        for rows, nodes, share in choices:
            odds = np.exp((rows @ weights).clip(max=500))
            sums = 1 + np.bincount(nodes, odds)
            total, gradient = (
                total + share * np.log(sums).sum(),
                gradient + share * (odds / sums[nodes]) @ rows,
            )
        return float(total), gradient

    bounds = [(0, None), (0, None), (None, None)]
    return np.asarray(minimize(loss, np.zeros(3), jac=True, method="L-BFGS-B", bounds=bounds).x).round(4)
