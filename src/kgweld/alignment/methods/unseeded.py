"""Without seeds: the pairs that stand out from their rivals, as many as chance cannot explain."""

import numpy as np
from scipy.special import gammaincinv

from kgweld.alignment.methods.labels import equal_labels
from kgweld.alignment.methods.method import Task
from kgweld.sparse.arrays import Floats, Ints, Mask, Pairs, ranks

# An excess counts from this many standard deviations of a count, or of the best of many counts.
BY_CHANCE, BY_SEARCH = 3, 4
# A run of unrivalled pairs is no luck if its chance is under this over its squared length: the more that is
# at stake, the stricter. It takes four pairs in the smallest sources.
LUCKY = 0.25
# Where no count shows anything, equal labels do, if more than this share of the smaller side has one.
MOST_NAMESAKES = 0.1


def mutually_best(pairs: Pairs, values: Floats) -> Mask:
    return np.asarray(np.maximum(ranks(pairs.left, values), ranks(pairs.right, values)) == 0)


def standing_out(task: Task, pairs: Pairs, values: Floats, leads: Floats) -> Mask:
    """Of the pairs that are the best of both their nodes, those with the greatest `leads`.

    Uneven nodes make each of the counts too low, so the highest is taken.
    """
    sizes = np.array(task.sizes) - len(task.known)
    mutual, nodes = mutually_best(pairs, values), (pairs.left, pairs.right)
    # Nodes with many equals, such as bare dates and places, would drown all others.
    clear = [~_is_tied(side, values) for side in nodes]
    sole = mutual & clear[0] & clear[1]
    count = max(
        _by_run(int((values > values[~mutual].max(initial=-np.inf)).sum()), *sizes),
        _by_agreement(int(mutual.sum()), *(len(np.unique(side)) for side in nodes)),
        *(_by_height(side[own], values[own], sole[own]) for side, own in zip(nodes, clear, strict=True)),
    )
    if count < 1:
        labelled = sole & (equal_labels(task.left, task.right).find(pairs) >= 0)
        return np.asarray(labelled & (labelled.sum() > MOST_NAMESAKES * sizes.min()))
    return sole & (ranks((~sole).astype(np.intp), leads) < count)


def _is_tied(nodes: Ints, values: Floats) -> Mask:
    """The pairs of nodes whose best candidates are equal."""
    best = np.full(nodes.max(initial=0) + 1, -np.inf, values.dtype)
    np.maximum.at(best, nodes, values)
    return np.asarray(np.bincount(nodes, values == best[nodes])[nodes] > 1)


def _by_run(run: int, left: int, right: int) -> float:
    """Among strangers, the best pairs of all soon share a node, as people in a room share a birthday."""
    taken = np.arange(run, dtype=float)
    chance = np.prod((left - taken) * (right - taken) / (float(left) * right - taken))
    # The run goes on a little by luck, among the nodes that are left over.
    return max(run - float(np.sqrt(min(left, right) - run)), run / 2) if chance * run**2 < LUCKY else 0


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
    excess = np.arange(len(best), 0, -1) - strangers - BY_SEARCH * np.sqrt(strangers)
    return float(excess.max(initial=0))
