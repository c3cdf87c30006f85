"""What the facts that already link two entities say about a further one."""

import torch
from torch import nn

from kgweld.learn.dataset import Dataset
from kgweld.learn.layers.lookups import find
from kgweld.learn.layers.queries import Queries
from kgweld.learn.training.tables import RelationTable
from kgweld.learn.walking.pooling import Verdict
from kgweld.learn.walking.search import Search, Trails, at_random
from kgweld.learn.walking.terrain import Terrain
from kgweld.learn.walking.vectors import products


class DirectLinks(nn.Module):
    """Each is a path of one step, with a weight of either sign: somebody's sister is not their mother.

    A search that looks for answers would never come by a path that rules one out.
    """

    def __init__(self, data: Dataset, width: int) -> None:
        super().__init__()
        self.questions, self.labels = RelationTable(data, width, 0.1), RelationTable(data, width, 0.1)

    def forward(self, terrain: Terrain, queries: Queries, verdict: Verdict) -> Verdict:
        trails, found, count = verdict.trails, verdict.candidates, terrain.entity_count
        links = Search(terrain, 1, 1)(at_random(terrain), queries)
        of, is_found = find(found.rows * count + found.entities, links.rows * count + links.ends)
        links, of = links.where(is_found), of[is_found]
        labels = terrain.labels.index_select(0, links.edges[0])
        weights = products(self.questions(queries.relations), links.rows, self.labels.weight, labels)
        links = links._replace(edges=links.edges + [links.ends] * (len(trails.edges) - 1), sums=[])
        return Verdict(
            Trails.joined([trails._replace(sums=[]), links]),
            found._replace(of=torch.cat([found.of, of])),
            verdict.scores.index_add(0, of, weights),
            torch.cat([verdict.parts, weights]),
        )
