"""Locality-sensitive hashing: nodes meet in a bucket as often as their weighted tokens overlap."""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np
import polars as pl

from kgweld.sparse.arrays import Floats, Pairs, Sparse

# A bucket with more nodes than this of one side says too little.
LARGEST_BUCKET = 8
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def buckets(sides: Sequence[Sparse], bands: int, rows: int, seed: int) -> list[pl.DataFrame]:
    """For each side, `node` and `bucket`: a MinHash of `rows` tokens for each band. Rare tokens win more."""
    used, counts = np.unique(np.concatenate([side.indices for side in sides]), return_counts=True)
    rarity = np.log1p(sum(side.shape[0] for side in sides) / counts)
    random, tokens = np.random.default_rng(seed), [np.searchsorted(used, side.indices) for side in sides]
    nodes = [np.flatnonzero(np.diff(side.indptr)).astype(np.int32) for side in sides]
    keys = [np.zeros((bands, len(own)), np.uint64) for own in nodes]
    for band, _ in product(range(bands), range(rows)):
        times = (random.exponential(size=len(used)) / rarity).astype(np.float32)
        for side, own, token, key in zip(sides, nodes, tokens, keys, strict=True):
            key[band] *= _MIXER
            key[band] += np.minimum.reduceat(times[token], side.indptr[own]).view(np.uint32)
    return [
        pl.DataFrame({"node": np.tile(own, bands), "bucket": key.ravel()}).filter(
            pl.len().over("bucket") <= LARGEST_BUCKET
        )
        for own, key in zip(nodes, keys, strict=True)
    ]


def meetings(hashed: Iterable[Sequence[pl.DataFrame]]) -> tuple[Pairs, Floats]:
    """The pairs that share a bucket in any of these hashings of two sides, and how many they share."""
    met = pl.concat(left.join(right, on="bucket") for left, right in hashed)
    counts = met.group_by("node", "node_right").len().sort("node", "node_right")
    left, right, count = counts.cast(pl.Int32).to_numpy().T
    return Pairs(left, right), count
