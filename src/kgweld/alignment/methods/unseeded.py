"""Without seeds: the pairs that stand out from their rivals, as many as chance cannot explain."""

import numpy as np
from scipy.special import gammaincinv

from kgweld.sparse.arrays import Floats, Ints, Mask, Pairs, ranks

# An excess counts from this many standard deviations of a count.
BY_CHANCE = 3


def mutually_best(pairs: Pairs, values: Floats) -> Mask:
    return (ranks(pairs.left, values) == 0) & (ranks(pairs.right, values) == 0)


def standing_out(pairs: Pairs, values: Floats, leads: Floats) -> Mask:
    """Of the pairs that are the best of both their nodes, those with the greatest `leads`."""
    mutual, nodes = mutually_best(pairs, values), (pairs.left, pairs.right)
    sizes = [np.count_nonzero(np.bincount(side)) for side in nodes]
    count = max(
        _by_agreement(int(mutual.sum()), *sizes), min(_by_height(side, values, mutual) for side in nodes)
    )
    return mutual & (ranks((~mutual).astype(np.intp), leads) < count)


def _by_agreement(mutual: int, left: int, right: int) -> float:
    """Among n and m strangers, nm / (n + m) pairs are each other's best. Only matches raise that."""
    matches = np.arange(min(left, right) + 1)
    strangers = (left - matches) * (right - matches) / np.maximum(left + right - 2 * matches, 1)
    explained = matches + strangers + BY_CHANCE * np.sqrt(strangers / 2)
    return float(np.argmax(explained >= mutual))


def _by_height(nodes: Ints, values: Floats, mutual: Mask) -> float:
    """Strangers reach a value at the Poisson rate at which two of them do, which the runners-up show."""
    place = ranks(nodes, values)
    size, runners_up, best = (place == 0).sum(), np.sort(values[place == 1]), np.sort(values[mutual])
    # That no runner-up is this high may be luck, so a few are added.
    above = len(runners_up) - np.searchsorted(runners_up, best) + BY_CHANCE
    strangers = size * -np.expm1(-gammaincinv(2, above / (size + BY_CHANCE + 1)))
    excess = np.arange(len(best), 0, -1) - strangers - BY_CHANCE * np.sqrt(strangers)
    return float(excess.max(initial=0))
