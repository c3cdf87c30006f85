"""Partial path consistency (Bliek and Sam-Haroud): only the triangles of a chordal completion.

A chain of a million events implies half a million million relations. Chords that cut each of its cycles
into triangles are few, and a contradiction around a cycle still shows in one of those.
"""

import numpy as np
import polars as pl

from kgweld.reasoning.qualitative.calculi import Calculus
from kgweld.reasoning.qualitative.network import Flags, Ints, Network, Offers, TooLarge, ends, pair_keys

MOST_TRIANGLES = 40_000_000
# Scatters the nodes of equal degree, so that many of a chain go at once.
_SCATTER = 0x9E3779B1


class Triangles:
    """Offers relations only to `keys`: the stated pairs and the chords."""

    def __init__(self, calculus: Calculus, size: int, stated: Ints) -> None:
        self.calculus = calculus
        self.corners = _triangulate(size, stated)
        x, y, z = self.corners
        sides = [pl.Series(pair_keys(*two)) for two in ((x, y), (y, z), (x, z))]
        self.keys = pl.concat([pl.Series(stated), *sides]).unique().sort().to_numpy()
        self.sides = [np.searchsorted(self.keys, side.to_numpy()).astype(np.int32) for side in sides]

    def completed(self, network: Network) -> Network:
        """The network with every chord, whether or not anything is known of it."""
        masks = np.full(len(self.keys), self.calculus.anything, np.int16)
        masks[np.searchsorted(self.keys, network.keys)] = network.masks
        return Network(self.keys, masks)

    def offers(self, network: Network, changed: Flags) -> Offers:
        active = np.flatnonzero(changed[self.sides[0]] | changed[self.sides[1]] | changed[self.sides[2]])
        xy, yz, xz = (side[active] for side in self.sides)
        x, y, z = self.corners
        masks, converse, compose = network.masks, self.calculus.converse, self.calculus.compose
        found = []
        for side, via, offered in (
            (xz, y, compose(masks[xy], masks[yz])),
            (xy, z, compose(masks[xz], converse[masks[yz]])),
            (yz, x, compose(converse[masks[xy]], masks[xz])),
        ):
            narrows = np.flatnonzero(masks[side] & ~offered)
            found.append((self.keys[side[narrows]], via[active[narrows]], offered[narrows]))
        return Offers(*map(np.concatenate, zip(*found, strict=True))).in_order()


def _triangulate(size: int, keys: Ints) -> Ints:
    """Three rows of corners, lowest first. Nodes of least degree go, and their neighbours are joined."""
    scattered = np.arange(size, dtype=np.int64) * _SCATTER % 2**32
    found, count = [np.zeros((3, 0), np.int32)], 0
    while len(keys):
        low, high = ends(keys)
        degrees = np.bincount(low, minlength=size) + np.bincount(high, minlength=size)
        lower_first = degrees[low] << 32 | scattered[low] < degrees[high] << 32 | scattered[high]
        first, later = np.where(lower_first, low, high), np.where(lower_first, high, low)
        stays = np.zeros(size, bool)
        stays[later] = True
        count += int((degrees * (degrees - 1) // 2)[~stays].sum())
        if count > MOST_TRIANGLES:
            raise TooLarge
        leaving = pl.DataFrame({"node": first, "one": later}).filter(~stays[first])
        corners = leaving.join(leaving.rename({"one": "other"}), on="node", maintain_order="left_right")
        corners = corners.filter(pl.col("one") < pl.col("other"))
        found.append(np.sort(corners.cast(pl.Int32).to_numpy().T, axis=0))
        chords = pair_keys(corners["one"].to_numpy(), corners["other"].to_numpy())
        keys = (
            pl.Series(np.concatenate([keys[stays[first]], chords]))
            .sort()
            .unique(maintain_order=True)
            .to_numpy()
        )
    return np.concatenate(found, axis=1)
