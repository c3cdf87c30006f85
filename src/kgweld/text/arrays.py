"""Hashes of texts, and spans of tokens, on whole arrays."""

from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgweld.sparse.arrays import Floats, Ints, Mask
from kgweld.sparse.keys import Keys, spread

Hashes: TypeAlias = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)


def mixed(first: Keys, *others: Keys | int) -> Hashes:
    """One hash from several, in order."""
    result = first.astype(np.uint64)
    for other in others:
        _stir(result)
        result += np.asarray(other).astype(np.uint64, copy=False)
    _stir(result)
    return result


def _stir(hashes: Hashes) -> None:
    hashes ^= hashes >> np.uint64(29)
    hashes *= _ODD


def joinable_hashes(texts: pl.Series) -> tuple[Hashes, Hashes]:
    """Each text's hash and shift, such that the hash of `a + b` is `hash(a) * shift(b) + hash(b)`."""
    lengths = texts.str.len_bytes().to_numpy().astype(np.int64)
    data = np.frombuffer(texts.str.join().item().encode(), np.uint8)
    powers = np.cumprod(np.append(np.uint64(1), np.full(lengths.max(initial=0), _ODD)), dtype=np.uint64)
    ends = np.cumsum(lengths)
    terms = data * powers[np.repeat(ends, lengths) - 1 - np.arange(len(data))]
    sums = np.append(np.uint64(0), np.cumsum(terms, dtype=np.uint64))
    return sums[ends] - sums[ends - lengths], powers[lengths]


def ends_of(spans: pl.DataFrame) -> tuple[Ints, Ints]:
    """The `first` and `last` tokens of spans."""
    return spans["first"].to_numpy(), spans["last"].to_numpy()


def count_in(marks: Mask, firsts: Ints, lasts: Ints) -> Ints:
    """How many are marked from each first to its last, both included."""
    before = np.append(0, np.cumsum(marks))
    return np.asarray(before[np.maximum(lasts + 1, firsts)] - before[firsts])


def covered(size: int, firsts: Ints, lasts: Ints) -> Mask:
    """The places that lie in some span."""
    marks = np.zeros(size, bool)
    marks[spread(firsts, lasts + 1)[1]] = True
    return marks


def best_apart(firsts: Ints, lasts: Ints, scores: Floats) -> Mask:
    """Spans that do not overlap, chosen greedily by score. Ties go to the earlier row."""
    rank = np.empty(len(scores), np.int64)
    rank[np.argsort(-scores, kind="stable")] = np.arange(len(scores))
    size = int(lasts.max(initial=0)) + 1
    chosen, open_ = np.zeros(len(scores), bool), np.arange(len(scores))
    while len(open_):
        spans, places = spread(firsts[open_], lasts[open_] + 1)
        best = np.full(size, len(scores))
        np.minimum.at(best, places, rank[open_][spans])
        wins = np.bincount(spans, best[places] != rank[open_][spans], len(open_)) == 0
        chosen[open_[wins]] = True
        taken = covered(size, firsts[open_[wins]], lasts[open_[wins]])
        open_ = open_[np.bincount(spans, taken[places], len(open_)) == 0]
    return chosen


def logistic(scores: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(scores / 2))
