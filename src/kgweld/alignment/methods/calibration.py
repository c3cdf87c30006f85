"""From a method's similarities to log-odds against "no partner", which is what the assignment takes.

Some pairs are taken as true: held-out seeds, or else those that stand out from their rivals. The odds are
fitted so that each of their nodes picks its partner, and picks nobody once that partner is taken away. The
second counts as far as nodes seem to have no partner, which seeds alone could never show.
"""

import numpy as np

from kgweld.alignment.evidence.base import Evidence, Feature, Matches
from kgweld.alignment.matching.candidates import Candidates
from kgweld.alignment.matching.comparison import LEAST_UNMATCHED, UNMATCHED_PRIOR
from kgweld.alignment.methods.method import FEWEST_HELD_OUT, Task
from kgweld.alignment.methods.similarity import Similarity
from kgweld.alignment.methods.unseeded import mutually_best, standing_out
from kgweld.alignment.scoring.assignment import assign
from kgweld.alignment.scoring.weights import Model
from kgweld.sparse.arrays import Floats, Ints, Pairs, ranks

LEAD = "how far they stand out from their other candidates"
# The spread of the weights of standardised features, and of the intercept.
SPREAD = 10.0
# Without seeds the first true pairs are only the plainest. So each further fit also takes as true the mutual
# best pairs that the one before found plausible.
ROUNDS, PLAUSIBLE = 6, 0.05
# They grow by this factor at most, or a few lucky pairs would end by vouching for all.
MOST_GROWTH = 8
MOST_FITTED = 1000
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


def calibrated(candidates: Candidates, resemblance: Resemblance, task: Task) -> Model:
    if (intercept := resemblance.similarity.intercept) is not None:
        return resemblance.model(1, 0, intercept)
    searched = candidates.known.find(candidates.pairs) < 0
    pairs, measured = candidates.pairs[searched], candidates.measured[resemblance][searched]
    x = np.column_stack([measured[:, :-1].sum(axis=1), measured[:, -1]]).astype(np.float64)
    if not len(pairs):
        return resemblance.model(0, 0, NO_MATCH)
    sizes = np.array(candidates.sizes) - len(candidates.known)
    held_out = task.held_out if len(task.held_out) else _some(resemblance.similarity.typical)
    if len(held_out) >= FEWEST_HELD_OUT:
        return resemblance.model(*_odds(pairs, x, held_out, sizes / _matches(pairs, x[:, 1], held_out)))
    true, odds = pairs[standing_out(task, pairs, x[:, 0], x[:, 1])], (0.0, 0.0, NO_MATCH)
    mutual = mutually_best(pairs, x[:, 0])
    mutual &= ranks((~mutual).astype(np.intp), x[:, 1]) < MOST_GROWTH * len(true)
    for _ in range(ROUNDS if len(true) else 0):
        odds = _odds(pairs, x, _some(true), (sizes + UNMATCHED_PRIOR) / len(true))
        before, true = true, pairs[mutual & (assign(pairs, x @ odds[:2] + odds[2]) > PLAUSIBLE)]
        if len(true) <= len(before):
            break
    return resemblance.model(*odds)


def _some(true: Pairs) -> Pairs:
    return true[:: 1 + len(true) // MOST_FITTED]


def _odds(pairs: Pairs, x: Floats, true: Pairs, nodes_per_match: Floats) -> tuple[float, float, float]:
    """The weights of the similarity and of its lead, and the intercept."""
    mean, spread = x.mean(axis=0), x.std(axis=0).clip(1e-6)
    unmatched = np.maximum(nodes_per_match - 1, LEAST_UNMATCHED)
    *weights, intercept = _fit(pairs, (x - mean) / spread, true, unmatched)
    slope, lead = weights / spread
    return float(slope), float(lead), float(intercept - mean @ (slope, lead))


def _matches(pairs: Pairs, values: Floats, true: Pairs) -> float:
    """How many true pairs there are, from the share of the held-out ones among the surest pairs."""
    mutual, is_true = mutually_best(pairs, values), Pairs.union(true).find(pairs) >= 0
    if not (mutual & is_true).any():
        return len(true)
    surest = mutual & (values >= np.median(values[mutual & is_true]))
    held = np.isin(pairs.left[surest], true.left).sum() + np.isin(pairs.right[surest], true.right).sum()
    return float(surest.sum() * len(true) / (held / 2))


def _fit(pairs: Pairs, x: Floats, true: Pairs, unmatched: Floats) -> Floats:
    """The weights of a softmax over each true node's candidates and "no partner", then its intercept."""
    from scipy.optimize import minimize

    x, is_true = np.column_stack([x, np.ones(len(x))]), Pairs.union(true).find(pairs) >= 0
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
