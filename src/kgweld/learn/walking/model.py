"""What makes a search and a verdict on its trails into a model."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from kgweld.learn.dataset import Dataset, Ids, Triples
from kgweld.learn.hiding import askable
from kgweld.learn.job import Job
from kgweld.learn.layers.queries import Queries
from kgweld.learn.layers.segments import TINY, sums
from kgweld.learn.ranking import query_codes
from kgweld.learn.side.statements import SOURCES
from kgweld.learn.training.network import Network
from kgweld.learn.training.stages import Stage
from kgweld.learn.walking.pooling import Candidates, Verdict
from kgweld.learn.walking.routes import Routes
from kgweld.learn.walking.search import Guide, Search, Trails
from kgweld.learn.walking.settings import Walking
from kgweld.learn.walking.terrain import Terrain
from kgweld.learn.walking.vectors import Landmarks

# The score of an entity that no path reaches. The others have the log of their share of the evidence.
UNREACHED = -25.0
# Ranking takes as many queries at once as have this many walks.
WALKS_AT_ONCE = 1 << 13
# Practice follows the validation split's mix of relations by this share, once that has so many facts.
FOCUS, TELLING_FACTS = 0.85, 50
FINDING_SHARE = 0.2


class PathModel(Network):
    """An entity's score comes from nothing but the paths that reach it from the query's anchor."""

    reads = frozenset({SOURCES})

    def __init__(self, data: Dataset, settings: Walking, job: Job, owners: tuple[Ids, Ids] | None = None):
        super().__init__(data, settings, job)
        self.terrain = Terrain(data, settings.fan, owners)

    @abstractmethod
    def judge(self, queries: Queries) -> Verdict: ...

    @abstractmethod
    def label_vectors(self) -> Tensor:
        """A vector for each directed relation."""

    def search(self, *, drawn: bool = True, aim: float = 0) -> Search:
        """Rollouts while training, if they are to be `drawn`, and a wider beam in ranking."""
        own = self.settings
        if self.training:
            return Search(self.terrain, own.hops, own.walks, drawn, aim)
        return Search(self.terrain, own.hops, own.walks * own.widening)

    def hiding(self, batch: Tensor) -> Queries:
        return Queries.hiding(batch, self.settings.pair_share)

    def candidates(self, trails: Trails, queries: Queries) -> Candidates:
        return Candidates.reached(trails, len(queries.anchors), self.data.entity_count)

    def summed(self, trails: Trails, queries: Queries, merits: Tensor) -> Verdict:
        """An entity's score is the `logsumexp` of its trails' merits."""
        found = self.candidates(trails, queries)
        return Verdict(trails, found, *found.pooled(merits))

    def loss(self, batch: Tensor) -> Tensor:
        queries = self.hiding(batch)
        return self.judge(queries).loss(queries)

    def stages(self) -> Iterator[Stage]:
        yield self.stage("Walk", self.loss, 1)

    def stage(
        self, name: str, loss: Callable[[Tensor], Tensor], share: float, part: nn.Module | None = None
    ) -> Stage:
        """With a share of the queries and of the time. A `part` of the model is trained unvalidated."""
        own = self.settings
        epochs = math.ceil(share * own.epochs)
        examples = self.practice(share * own.epochs * own.queries / epochs, name)
        score = self.scores if part is None else None
        part = self if part is None else part
        tables = [each for each in part.modules() if isinstance(each, Landmarks) and len(each.chosen)]

        def penalised(batch: Tensor) -> Tensor:
            sizes = sum(table(batch[:, ::2].flatten()).square().sum() for table in tables)
            return loss(batch) + own.penalty * sizes / len(batch)

        return Stage(name, part, penalised, examples, replace(own, epochs=epochs), score, share)

    def practice(self, count: float, name: str) -> Triples:
        """So many directed facts, drawn as evenly as can be, with relations much as in validation."""
        data, random = self.data, np.random.default_rng([self.job.seed, *name.encode()])
        facts = askable(data)
        facts = random.permutation(facts if len(facts) else data.examples)
        relations = facts[:, 1] % data.relation_count
        held = np.bincount(data.valid[:, 1], minlength=data.relation_count)[relations]
        weights = FOCUS * held / np.bincount(relations)[relations]
        bounds = np.cumsum(weights + ((1 - FOCUS) * len(data.valid) + TELLING_FACTS) / len(facts))
        points = (np.arange(math.ceil(count)) + 0.5) * bounds[-1] / math.ceil(count)
        drawn: Triples = facts[np.searchsorted(bounds, points)]
        return drawn

    def arrivals(self, guide: Guide) -> Iterator[tuple[Queries, Trails]]:
        """For a share of the practice queries, rollouts that reach the answer."""
        own = self.settings
        search = Search(self.terrain, own.hops, own.scouts, drawn=True, aim=math.inf)
        practice = self.practice(FINDING_SHARE * own.epochs * own.queries, "arrivals")
        for batch in self.tensor(practice).split(WALKS_AT_ONCE // own.scouts + 1):
            queries = self.hiding(batch)
            with torch.no_grad():
                trails = search(guide, queries)
            yield queries, trails
            if self.job.remaining < 0:
                return

    def forward(self, anchors: Tensor, relations: Tensor) -> Tensor:
        scores = torch.full((len(anchors), self.data.entity_count), UNREACHED, device=anchors.device)
        for part, verdict in self._verdicts(anchors, relations):
            found = verdict.candidates
            above = nn.functional.softplus(verdict.log_chances(len(part)) - UNREACHED)
            scores[part[found.rows], found.entities] = UNREACHED + above
        return scores

    @torch.no_grad()
    def routes(self, examples: Triples, most: int) -> Routes:
        codes, query_of = np.unique(query_codes(examples[:, 0], examples[:, 1]), return_inverse=True)
        wanted = pl.DataFrame({"query": query_of, "end": examples[:, 2]}).with_row_index("owner")
        asked = self._verdicts(self.tensor(codes & 0xFFFFFFFF), self.tensor(codes >> 32))
        found = pl.concat(self._best_routes(wanted, *own, most) for own in asked).sort(
            "owner", maintain_order=True
        )
        steps = found.select(pl.selectors.starts_with("step")).to_numpy()
        owners, totals = (found[name].cast(pl.Int64).to_numpy() for name in ("owner", "total"))
        return Routes(owners, steps, found["share"].to_numpy(), totals)

    def vectors(self) -> Tensor:
        """The mean of the relations that an entity has."""
        entities, labels, _ = self.tensor(self.data.examples).T
        totals = sums(self.label_vectors()[labels], entities, self.data.entity_count)
        return totals / self.tensor(self.data.degrees).clamp(min=1)[:, None]

    def _verdicts(self, anchors: Tensor, relations: Tensor) -> Iterator[tuple[Tensor, Verdict]]:
        size = WALKS_AT_ONCE // (self.settings.walks * self.settings.widening) + 1
        for part in torch.arange(len(anchors), device=anchors.device).split(size):
            yield part, self.judge(Queries.hiding_nothing(anchors[part], relations[part]))

    def _best_routes(self, wanted: pl.DataFrame, part: Tensor, verdict: Verdict, most: int) -> pl.DataFrame:
        trails, found = verdict.trails, verdict.candidates
        steps = {f"step {hop}": self.terrain.facts[edges] for hop, edges in enumerate(trails.edges)}
        shares = verdict.parts / (found.sums(verdict.parts.abs())[found.of] + TINY)
        columns = {"query": part[trails.rows], "end": trails.ends, "share": shares, **steps}
        walked = pl.DataFrame({name: own.cpu().numpy() for name, own in columns.items()})
        # Several agents may have walked one path.
        paths = walked.join(wanted, on=["query", "end"]).group_by("owner", *steps).agg(pl.sum("share"))
        paths = paths.with_columns(pl.col("share").round(4), total=pl.len().over("owner"))
        # The best path for the answer comes first, and then the weightiest, for it or against.
        ranked = paths.sort(-pl.col("share"), *steps)
        ranked = ranked.sort(
            ~pl.col("owner").is_first_distinct(), -pl.col("share").abs(), maintain_order=True
        )
        return ranked.filter(pl.int_range(pl.len()).over("owner") < most)
