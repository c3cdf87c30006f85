"""A sparse network of constraints, and the relations that paths of two steps offer to its pairs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from kgweld.reasoning.qualitative.calculi import Masks
from kgweld.sparse.keys import find

Ints = npt.NDArray[np.signedinteger[Any]]
Flags = npt.NDArray[np.bool_]

# Two nodes, a relation and a flag fit one sort key.
NODE_BITS = 24
NODE = (1 << NODE_BITS) - 1


class TooLarge(Exception):
    """The work would pass a limit."""


def pair_keys(one: Ints, other: Ints) -> Ints:
    keys: Ints = np.minimum(one, other).astype(np.int64) << NODE_BITS | np.maximum(one, other)
    return keys


def ends(keys: Ints) -> tuple[Ints, Ints]:
    return keys >> NODE_BITS, keys & NODE


def run_starts(ordered: Ints) -> Ints:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)])


@dataclass(frozen=True)
class Network:
    """`masks` relate the lower node of each pair to the higher. `keys` are sorted and distinct."""

    keys: Ints
    masks: Masks

    def where(self, kept: Flags) -> "Network":
        return Network(self.keys[kept], self.masks[kept])

    def find(self, keys: Ints) -> tuple[Ints, Flags]:
        """Where each key is or belongs, and whether it is there."""
        return find(self.keys, keys)


@dataclass(frozen=True)
class Offers:
    """For pairs in order of `keys`: a third node `via`, and the relation that the path through it allows."""

    keys: Ints
    via: Ints
    masks: Masks

    def where(self, kept: Flags | Ints) -> "Offers":
        return Offers(self.keys[kept], self.via[kept], self.masks[kept])

    def in_order(self) -> "Offers":
        return self.where(np.argsort(self.keys, kind="stable"))


def intersected(keys: Ints, masks: Masks) -> Network:
    """What all the relations of each pair have in common. `keys` are sorted."""
    starts = run_starts(keys)
    return Network(keys[starts], np.bitwise_and.reduceat(masks, starts))
