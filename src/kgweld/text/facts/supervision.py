"""The built-in extractor. It learns how the graph's relations are worded from the sentences that name
both ends of a known fact: distant supervision (Mintz et al. 2009)."""

import numpy as np
import polars as pl

from kgweld.sparse.arrays import Mask
from kgweld.text.facts.choosing import Chooser
from kgweld.text.facts.claims import DESCRIBED, FACT, as_the_graph_has_them
from kgweld.text.facts.pairs import Pairs
from kgweld.text.facts.pooling import PAIR, Pool, summed, tally
from kgweld.text.facts.relatedness import Relatedness
from kgweld.text.facts.relations import Relations
from kgweld.text.facts.scales import find_scales, in_the_graphs_units
from kgweld.text.facts.teaching import lessons, listed_share

# A sentence that is less likely than this to relate a pair, or to mean a relation, claims nothing.
_LEAST_RELATED, _LEAST_MEANT = 0.1, 0.1
# With this share of what is said of a pair, a relation is no stray reading of another.
_CLEAR_SHARE = 0.6
# A fact loses confidence if its ends were never linked more surely than this.
_SURELY_LINKED = 0.8


class LearnedExtractor:
    def __init__(self, relations: Relations, sample: Pairs, exemplary: Mask) -> None:
        """exemplary: which passages of the sample are examples, whose facts were given with them."""
        self._relations = relations
        ends, teaches = relations.ends(sample), lessons(sample, exemplary)
        self._relatedness = Relatedness(relations, sample, ends, teaches)
        related = self._relatedness.in_sample
        self._chooser = Chooser(relations, sample, ends, related)
        self._pool = Pool(tally(sample, related), sample.is_known, teaches, listed_share(sample))
        self._scales = find_scales(sample)
        self._sample = sample, ends, related

    def claims(self, pairs: Pairs) -> tuple[pl.DataFrame, pl.DataFrame]:
        """What each sentence claims, and the tally of its pairs for `facts`."""
        if pairs is self._sample[0]:
            _, ends, related = self._sample
        else:
            ends = self._relations.ends(pairs)
            related = self._relatedness(pairs, ends)
        likely = np.flatnonzero(related >= _LEAST_RELATED * self._pool.covered)
        rows, relation, meant = self._chooser(pairs, likely, ends, _LEAST_MEANT)
        mentions, passage = pairs.mentions, pairs.tokens.passage[pairs.place[rows]]
        objects = mentions.select(
            "sort", "key", "number", "amount", object="node", object_term="term", object_name="name"
        )
        parts = [
            mentions.select(subject="node", subject_term="term", subject_name="name")[pairs.subject[rows]],
            pairs.knowledge.relations.select(predicate="iri", predicate_name="name")[relation],
            objects[pairs.object[rows]],
            pairs.distinct.select(PAIR)[pairs.pair[rows]],
            pairs.tokens.passages.select("source", "document", passage="order")[passage],
        ]
        sure = np.where((pairs.nodes >= 0) & ~pairs.is_nested, mentions["probability"].to_numpy(), 1)
        claims = pl.concat(parts, how="horizontal").with_columns(
            relation=relation.astype(np.int32),
            sentence=pairs.tokens.sentences(pairs.sentence[rows]),
            strength=related[rows].astype(float) * meant,
            meant=meant.astype(float),
            linked=np.minimum(sure[pairs.subject[rows]], sure[pairs.object[rows]]),
        )
        return in_the_graphs_units(as_the_graph_has_them(claims, self._relations.holds), self._scales), tally(
            pairs, related
        )

    def facts(self, claims: pl.LazyFrame, tallies: pl.LazyFrame) -> pl.DataFrame:
        """Each distinct fact of all batches' claims, with the `confidence` that the texts state it."""
        strength, meant = pl.col("strength"), pl.col("meant")
        sums = strength.sum(), (strength * meant).sum().alias("meant"), pl.max("linked")
        facts = claims.group_by(*FACT, *PAIR).agg(pl.col(DESCRIBED).min(), *sums).collect(engine="streaming")
        facts = facts.with_columns(related=self._pool(summed(tallies, facts.lazy())))
        relation = pl.min_horizontal(meant / strength, strength / strength.sum().over(PAIR) / _CLEAR_SHARE)
        linked = (pl.col("linked") / _SURELY_LINKED).clip(upper_bound=1)
        return facts.select(*FACT, *DESCRIBED, confidence=pl.col("related") * relation * linked)
