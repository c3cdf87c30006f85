"""Locality-sensitive hashing: nodes meet in a bucket as often as their weighted tokens overlap."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kgweld.sparse.arrays import Floats, Ints, Sparse

# A bucket with more nodes than this of one side says too little.
LARGEST_BUCKET = 8
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def buckets(sides: Sequence[Sparse], bands: int, rows: int, seed: int) -> list[pl.DataFrame]:
    """For each side, `node` and `bucket`: a MinHash of `rows` tokens for each band. Rare tokens win more."""
    used, counts = np.unique(np.concatenate([side.indices for side in sides]), return_counts=True)
    rarity = np.log1p(sum(side.shape[0] for side in sides) / counts)
    times = (np.random.default_rng(seed).exponential(size=(bands, rows, len(used))) / rarity).astype(
        np.float32
    )
    return [_hashed(side, np.searchsorted(used, side.indices), times) for side in sides]


def _hashed(side: Sparse, tokens: Ints, times: Floats) -> pl.DataFrame:
    nodes = np.flatnonzero(np.diff(side.indptr)).astype(np.int32)
    keys = np.zeros((len(times), len(nodes)), np.uint64)
    for key, band in zip(keys, times, strict=True) if len(nodes) else ():
        for time in band:
            key *= _MIXER
            key += np.minimum.reduceat(time[tokens], side.indptr[nodes]).view(np.uint32)
    found = pl.DataFrame({"node": np.tile(nodes, len(times)), "bucket": keys.ravel()})
    return found.filter(pl.len().over("bucket") <= LARGEST_BUCKET)
