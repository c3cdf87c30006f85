"""Training facts as practice queries, for the models that read their answers off the graph."""

import numpy as np

from kgweld.learn.dataset import Dataset, Ids, Triples
from kgweld.sparse.keys import find

# Both ways of hiding stay in use, so a model learns to follow a direct link, and to do without one.
LEAST_SHARE = 0.1
FEWEST_TO_JUDGE = 50


def askable(data: Dataset) -> Triples:
    """The directed facts whose entities would both still be known without them."""
    examples = data.examples
    kept: Triples = examples[(data.degrees[examples[:, 0]] > 1) & (data.degrees[examples[:, 2]] > 1)]
    return kept


def pair_share(data: Dataset) -> float:
    """How often a practice query should lose every fact between its two entities, and not just its own.

    This makes practice like validation, whose pairs may have been held out whole.
    """
    pairs, counts = np.unique(_pairs(data.train), return_counts=True)
    taught = counts[counts > 1].sum() / len(data.train)
    if len(data.valid) < FEWEST_TO_JUDGE or not taught:
        return LEAST_SHARE
    held = find(pairs, _pairs(data.valid))[1].mean()
    return round(float(np.clip(1 - held / taught, LEAST_SHARE, 1 - LEAST_SHARE)), 2)


def _pairs(triples: Triples) -> Ids:
    heads, tails = triples[:, 0], triples[:, 2]
    codes: Ids = np.minimum(heads, tails) << 32 | np.maximum(heads, tails)
    return codes
