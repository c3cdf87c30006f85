"""Which graphs have aliases at all, and the scored pairs of those that do."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import compress

import numpy as np
import polars as pl

from kgweld.alignment.aliases.context import ENDS, Context
from kgweld.alignment.aliases.shortenings import short_names
from kgweld.alignment.aliases.spellings import NUMBERED, ONE_NAME, SPELLED, same_names, spelled_names
from kgweld.alignment.aliases.things import Things
from kgweld.alignment.scoring.clustering import LEAST_PROBABILITY
from kgweld.alignment.scoring.scored import Scored
from kgweld.graph import Graph
from kgweld.sparse.arrays import Ints

# A graph that someone keeps has few names that are plainly one. Its other likenesses are relatives.
LEAST_ALIASED, PLAIN = 0.025, 2.0
# A small source is judged as if it had this many more things, like those of the other graphs.
BORROWED = 100
SMALL = 1000
RIVALS, RIVALS_REASON = 2, "other names of the graph fit as well"


class Aliases:
    """`sources` are the graphs that show aliases."""

    def __init__(self, graph: Graph, hide: Collection[int] = ()) -> None:
        self._things = things = Things(graph, hide)
        self._source = source = graph.records["source"]
        self.sources: list[int] = []
        if things.names.is_empty():
            return
        names = spelled_names(things.names, things.kinds)
        same, short = same_names(names), short_names(names, things.aliases)
        short = short.with_columns(
            left=pl.min_horizontal("short", "long"), right=pl.max_horizontal("short", "long")
        )
        self.sources = _aliased(names, pl.concat([same, short], how="diagonal"), source)
        things.keep(self.sources)
        kept = pl.all_horizontal(pl.col(ENDS).is_in(things.names["record"].implode()))
        self._same, self._short = same.filter(kept), short.filter(kept).join(same, on=ENDS, how="anti")

    def pooled(self, members: Sequence[Ints]) -> Sequence[Ints]:
        """The records of each source. The small graphs are one: they have too few matches to learn from."""
        source = self._source.to_numpy()
        is_small = [source[own[0]] in self.sources and len(own) < SMALL for own in members]
        if sum(is_small) < 2:
            return members
        return [
            np.concatenate(list(compress(members, is_small))),
            *compress(members, np.logical_not(is_small)),
        ]

    def rounds(self, groups: Callable[[], Ints]) -> Iterator[tuple[Scored, bool]]:
        """Pairs to join, and whether a missing pair counts against. `groups` gives the outcome so far.

        Spellings come first and single words last, so that a name does not compete with its own spellings.
        """
        if not self.sources:
            return
        sure = self._same.filter(pl.col("evidence") != ONE_NAME, level=SPELLED)
        first = Context(self._things, groups(), sure)
        yield _scored(pl.concat([self._same[*ENDS, "evidence", "weight"], first.evidence(self._same)])), True
        for is_word in (False, True):
            pairs = self._short.filter((pl.col("words") == 1) == is_word)
            yield _scored(_contested(pairs, groups(), Context(self._things, groups(), sure, first))), False


def _aliased(names: pl.DataFrame, pairs: pl.DataFrame, source: pl.Series) -> list[int]:
    # Curated graphs too have namesakes, `Alien` and `Aliens`, `Heat` and `The Heat`.
    plain = pairs.filter(
        pl.col("weight") >= PLAIN,
        pl.col("level").ne_missing(NUMBERED),
        pl.col("evidence") != ONE_NAME,
        source.gather(pairs["left"]) == source.gather(pairs["right"]),
    )
    ends = pl.concat([plain["left"], plain["right"]])
    counts = names.group_by("source").agg(
        things=pl.len(), aliased=pl.col("record").is_in(ends.implode()).sum()
    )
    things, aliased = pl.col("things"), pl.col("aliased")
    share = (aliased + BORROWED * aliased.sum() / things.sum()) / (things + BORROWED)
    return counts.filter(share >= LEAST_ALIASED)["source"].sort().to_list()


def _contested(pairs: pl.DataFrame, groups: Ints, context: Context) -> pl.DataFrame:
    """The evidence for short names, each of which stands for one long name at most."""
    pairs = pairs.with_columns(a=groups[pairs["short"].to_numpy()], b=groups[pairs["long"].to_numpy()])
    pairs = pairs.filter(pl.col("a") != pl.col("b")).sort("weight", *ENDS, "short", descending=True)
    pairs = pairs.filter(
        pl.struct(pl.min_horizontal("a", "b"), pl.max_horizontal("a", "b").alias("c")).is_first_distinct()
    )
    evidence = pl.concat([pairs[*ENDS, "evidence", "weight"], context.evidence(pairs)])
    odds = evidence.group_by(ENDS).agg(odds=pl.col("weight").sum().exp()).join(pairs[*ENDS, "a"], on=ENDS)
    others = pl.col("odds").sum().over("a") - pl.col("odds")
    rivals = odds.select(*ENDS, evidence=pl.lit(RIVALS_REASON), weight=-(RIVALS * others).log1p().round(3))
    return pl.concat([evidence, rivals.filter(pl.col("weight") < 0)])


def _scored(evidence: pl.DataFrame) -> Scored:
    score = pl.col("weight").sum().round(4)
    pairs = evidence.group_by(ENDS).agg(
        basis=pl.lit("evidence"), probability=(1 / (1 + (-score).exp())).round(6), score=score
    )
    pairs = pairs.filter(pl.col("probability") > LEAST_PROBABILITY).sort(ENDS)
    return Scored(pairs, evidence.join(pairs, on=ENDS, how="semi").sort(*ENDS, "evidence"))
