"""Narrow every pair by every path, until nothing changes and nothing contradicts."""

from dataclasses import dataclass

import numpy as np

from kgweld.errors import InputError
from kgweld.reasoning.qualitative.calculi import Calculus, Masks
from kgweld.reasoning.qualitative.network import (
    NODE,
    Flags,
    Ints,
    Network,
    Offers,
    TooLarge,
    ends,
    intersected,
    pair_keys,
)
from kgweld.reasoning.qualitative.paths import AllPaths
from kgweld.reasoning.qualitative.tracing import History, Triangle
from kgweld.reasoning.qualitative.triangles import MOST_TRIANGLES, Triangles

# With this many, the constraints to blame are set aside before their consequences spread further.
_ENOUGH_CLASHES = 50_000


@dataclass(frozen=True)
class Solution:
    """What follows from the constraints that are in no contradiction.

    stated: what the constraints on each pair have in common.
    network: the narrowed relations, without the pairs of which nothing is known.
    impossible: the keys of the pairs whose own constraints cannot all hold.
    complete: whether every pair was narrowed, and not only those of a chordal completion.
    """

    stated: Network
    network: Network
    impossible: Ints
    triangles: list[Triangle]
    complete: bool


def solve(calculus: Calculus, size: int, left: Ints, right: Ints, masks: Masks) -> Solution:
    """Make a network of `size` nodes path consistent. The constraints in contradictions are set aside."""
    if size > NODE:
        raise InputError(f"the network has more than {NODE:,} nodes.", remedy="Split it into parts.")
    keys = pair_keys(left, right)
    order = np.argsort(keys)
    stated = intersected(keys[order], np.where(left > right, calculus.converse[masks], masks)[order])
    loop = np.equal(*ends(stated.keys))
    possible = np.where(loop, stated.masks & calculus.mask(calculus.identity), stated.masks) != 0
    kept = stated.where(possible & ~loop & (stated.masks != calculus.anything))
    triangles: list[Triangle] = []
    chordal = None
    while True:
        try:
            network, found = _propagate(calculus, kept, chordal or AllPaths(calculus, size))
        except TooLarge:
            chordal = _chordal(calculus, size, kept)
            continue
        if not found:
            known = network.where(network.masks != calculus.anything)
            return Solution(stated, known, stated.keys[~possible], triangles, chordal is None)
        triangles += found
        kept = kept.where(~np.isin(kept.keys, [key for triangle in found for key in triangle.premises]))


def _chordal(calculus: Calculus, size: int, stated: Network) -> Triangles:
    try:
        return Triangles(calculus, size, stated.keys)
    except TooLarge:
        raise InputError(
            "the constraints imply too many relations to list, and checking only their cycles would take "
            f"more than {MOST_TRIANGLES:,} triangles.",
            remedy="Split the network into parts, such as one for each period or area.",
        ) from None


def _propagate(
    calculus: Calculus, stated: Network, paths: AllPaths | Triangles
) -> tuple[Network, list[Triangle]]:
    """Offers that would leave a pair with nothing are not taken, so one pass finds many contradictions."""
    network = paths.completed(stated) if isinstance(paths, Triangles) else stated
    changed = network.masks != calculus.anything
    taken: list[Offers] = []
    clashes: list[Offers] = []
    while changed.any() and sum(len(clash.keys) for clash in clashes) < _ENOUGH_CLASHES:
        offers = paths.offers(network, changed)
        network, changed, emptied = _narrowed(network, intersected(offers.keys, offers.masks))
        clashing = np.isin(offers.keys, emptied)
        taken.append(offers.where(~clashing))
        clashes.append(offers.where(clashing))
    if not any(len(clash.keys) for clash in clashes):
        return network, []
    return network, list(History(calculus, stated, taken).triangles(clashes))


def _narrowed(network: Network, offered: Network) -> tuple[Network, Flags, Ints]:
    """The next network, which of its pairs changed, and the keys of those that would be left empty."""
    places, there = network.find(offered.keys)
    narrower = offered.masks.copy()
    narrower[there] &= network.masks[places[there]]
    old, new = there & (narrower != 0), ~there & (narrower != 0)
    masks, changed = network.masks.copy(), np.zeros(len(network.keys), bool)
    masks[places[old]], changed[places[old]] = narrower[old], True
    at = places[new]
    grown = Network(np.insert(network.keys, at, offered.keys[new]), np.insert(masks, at, narrower[new]))
    return grown, np.insert(changed, at, True), offered.keys[narrower == 0]
