"""Formulas: the sequences of relations that link a relation's pairs. Finding them, and following them."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.layers.lookups import find, holds
from kgweld.learn.layers.queries import Queries
from kgweld.learn.layers.segments import log_shares
from kgweld.learn.training.tables import RelationTable
from kgweld.learn.walking.search import Search, Step, Trails, extended
from kgweld.learn.walking.terrain import Front, Terrain


class _Index(NamedTuple):
    """The sorted `codes` of the formulas with their `numbers`, and those of all their `starts`."""

    codes: Tensor
    numbers: Tensor
    starts: Tensor


class Formulas(nn.Module):
    """At most so many for each directed relation. Number k of relation r is number r × `most` + k of all.

    bodies: their labels, filled up with stops; -1 where there is no formula.
    scales: the mean chance of a random walk along one, where it links a pair.
    """

    def __init__(self, data: Dataset, most: int, hops: int) -> None:
        super().__init__()
        self.most, self._hops, self._stop = most, hops, 2 * data.relation_count
        self.bodies, self.scales = RelationTable(data, most * hops, 0), RelationTable(data, most, 0)
        self.bodies.weight = nn.Parameter(torch.full(self.bodies.weight.shape, -1), requires_grad=False)
        self.requires_grad_(False)
        self._index: _Index | None = None

    def adopt(self, terrain: Terrain, found: Iterable[tuple[Queries, Trails]]) -> None:
        """Keep those with the most votes. Each query shares one vote among its trails, which all arrive."""
        votes = pl.concat(_votes(terrain, *own) for own in found)
        labels = votes.columns[: self._hops]
        totals = votes.group_by("relation", *labels).agg(pl.sum("vote"), pl.mean("chance"))
        totals = totals.sort(pl.col("vote").round(6), *labels, descending=True)
        kept = totals.with_columns(place=pl.int_range(pl.len()).over("relation"))
        kept = kept.filter(pl.col("place") < self.most)
        numbers = (kept["relation"] * self.most + kept["place"]).to_numpy()
        bodies, scales = np.full((self._stop * self.most, self._hops), -1), np.ones(self._stop * self.most)
        bodies[numbers], scales[numbers] = kept[labels].to_numpy(), kept["chance"].to_numpy()
        for table, array in (self.bodies, bodies), (self.scales, scales):
            table.weight.copy_(torch.from_numpy(array).view_as(table.weight))
        self._index = None

    def follow(self, search: Search, queries: Queries) -> tuple[Trails, Tensor]:
        """The random walks that go a whole formula of their query, and its number."""
        terrain, index = search.terrain, self._indexed()

        def guide(front: Front, memory: Tensor | None) -> Step:
            options = terrain.options(front)
            codes = extended(front.codes.index_select(0, options.walkers), options.labels, self._stop)
            known = index.starts if front.left else index.codes
            moves = terrain.moves(front, options.where(holds(known, codes)))
            return Step(moves, [terrain.shares.index_select(0, moves.edges)])

        trails = search(guide, queries)
        places, is_whole = find(index.codes, trails.codes)
        kept = is_whole.nonzero()[:, 0]
        return trails.take(kept), index.numbers.index_select(0, places.index_select(0, kept))

    def train(self, mode: bool = True) -> Self:
        """Weights are loaded only between two calls of this."""
        self._index = None
        return super().train(mode)

    def _indexed(self) -> _Index:
        if self._index is None:
            bodies = self.bodies.weight.view(-1, self._hops)
            numbers = (bodies[:, 0] >= 0).nonzero()[:, 0]
            starts = [numbers // self.most + 1]
            for labels in bodies[numbers].T:
                starts.append(extended(starts[-1], labels, self._stop))
            codes, order = starts[-1].sort()
            self._index = _Index(codes, numbers[order], torch.cat(starts).unique())
        return self._index


def _votes(terrain: Terrain, queries: Queries, trails: Trails) -> pl.DataFrame:
    columns = {f"label {hop}": terrain.labels[edges] for hop, edges in enumerate(trails.edges)}
    columns |= {
        "relation": queries.relations[trails.rows],
        "vote": log_shares(trails.masses, trails.rows, len(queries.relations)).exp().double(),
        "chance": terrain.shares[torch.stack(trails.edges)].sum(0).exp().double(),
    }
    return pl.DataFrame({name: own.cpu().numpy() for name, own in columns.items()})
