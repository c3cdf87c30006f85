"""For each sparse row, the few others with which its product is largest. Never all pairs."""

from dataclasses import dataclass

import numpy as np

from kgweld.sparse.arrays import Floats, Ints, Mask, Pairs, Sparse, unsigned_parts
from kgweld.sparse.compiling import WORTH_COMPILING, quickest
from kgweld.sparse.threads import in_parallel


def _search(
    starts: Ints,
    features: Ints,
    weights: Floats,
    places: Ints,
    holders: Ints,
    values: Floats,
    levels: Ints,
    asking: Ints,
    sums: Floats,
    best: Ints,
) -> None:
    """Fills `best`. The library sparse_dot_topn takes twice as long, and holds the interpreter's lock."""
    count, budget = best.shape[1], len(levels) - 1
    met, scores = np.empty(len(sums) + 1, np.uint32), np.empty(count, np.float32)
    spending = np.empty(32, np.int64)
    for row in range(len(asking)):
        entries = range(starts[asking[row]], starts[asking[row] + 1])
        spending[:] = 0
        for entry in entries:
            cost = int(places[features[entry] + 1] - places[features[entry]])
            if cost <= budget:
                spending[levels[cost]] += cost
        # Features whose costs are within a factor of two stand or fall together, which saves a sort.
        spent, dearest = 0, 0
        while 2**dearest <= budget and (spent == 0 or spent + spending[dearest] / 2 <= budget):
            spent += spending[dearest]
            dearest += 1
        reached, limit = 0, min(2**dearest, budget + 1)
        for entry in entries:
            first, last, weight = places[features[entry]], places[features[entry] + 1], weights[entry]
            if last - first < limit:
                for place in range(first, last):
                    target = holders[place]
                    before = sums[target]
                    sums[target] = after = before + max(weight * values[place], np.float32(0))
                    # Without a branch, which would be guessed wrong half of the time.
                    met[reached] = target
                    reached += (before == 0) & (after > 0)
        scores[:] = 0
        for turn in range(reached - 1, -1, -1):
            target, rank = met[turn], count - 1
            score, sums[target] = sums[target], 0
            if score > scores[rank]:
                while rank and score > scores[rank - 1]:
                    scores[rank], best[row, rank] = scores[rank - 1], best[row, rank - 1]
                    rank -= 1
                scores[rank], best[row, rank] = score, target


class Postings:
    """Targets, ready to be searched again and again."""

    def __init__(self, targets: Sparse) -> None:
        self._size, self._postings = targets.shape[0], unsigned_parts(targets.T.tocsr())

    def best(self, queries: Sparse, count: int, budget: int, asking: Ints | None = None) -> Pairs:
        """For each query, or those `asking`, the `count` targets with the largest positive product.

        Only its rarest features count: about as many as can be looked up in `budget` steps.
        """
        asking = np.arange(queries.shape[0]) if asking is None else asking
        places, some = self._postings[0], queries.indices[:WORTH_COMPILING]
        steps = int((places[some + 1] - places[some]).clip(1, budget).sum())
        levels = (np.frexp(np.arange(budget + 1))[1] - 1).clip(0)
        best, sums = np.full((len(asking), count), -1, np.int32), np.zeros(self._size, np.float32)
        quickest(_search, steps)(
            *unsigned_parts(queries), *self._postings, levels, asking.astype(np.int32), sums, best
        )
        rows, ranks = np.nonzero(best >= 0)
        return Pairs.union(Pairs(asking[rows], best[rows, ranks]))


def best_rows(queries: Sparse, targets: Sparse, count: int, budget: int) -> Pairs:
    """`Postings.best`, for targets that are searched once."""
    return Postings(targets).best(queries, count, budget) if queries.nnz else Pairs.none()


@dataclass(frozen=True)
class Search:
    """For each side, the nodes that look for a partner and those that may be found."""

    asking: tuple[Mask, Mask]
    offered: tuple[Mask, Mask]


def nearest(left: Sparse, right: Sparse, search: Search, count: int, budget: int) -> Pairs:
    """The best few partners of each node that asks, on both sides."""
    vectors = left, right

    def one_way(side: int) -> Pairs:
        asking, offered = np.flatnonzero(search.asking[side]), np.flatnonzero(search.offered[1 - side])
        if not len(asking):
            return Pairs.none()
        targets = vectors[1 - side]
        postings = Postings(targets if len(offered) == targets.shape[0] else targets[offered])
        found = postings.best(vectors[side], count, budget, asking)
        found = Pairs(found.left, offered[found.right])
        return found.flipped() if side else found

    return Pairs.union(*in_parallel(one_way, range(2)))
