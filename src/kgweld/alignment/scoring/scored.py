"""The outcome of comparing two sides, told in records and in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kgweld.alignment.matching.candidates import Candidates
from kgweld.alignment.records.sides import Side
from kgweld.alignment.scoring.clustering import LEAST_PROBABILITY
from kgweld.alignment.scoring.weights import Model

MOST_REASONS = 6
BASELINE = "the odds for any two records, and minor evidence"


@dataclass(frozen=True)
class Scored:
    """The `pairs`, `evidence` and `ranks` of an `Alignment`."""

    pairs: pl.DataFrame
    evidence: pl.DataFrame
    ranks: pl.DataFrame | None = None

    def without(self, later: Sequence["Scored"]) -> "Scored":
        """A pair that is scored again keeps only its later score."""
        ends = ["left", "right"]
        again = pl.concat([self.pairs[ends].clear(), *(found.pairs[ends] for found in later)])
        return Scored(
            *(
                own.join(again, on=ends, how="anti", maintain_order="left")
                for own in (self.pairs, self.evidence)
            )
        )


def explained(left: Side, right: Side, candidates: Candidates, model: Model) -> Scored:
    """Keep the likely pairs and each node's best, with the weightiest evidence for and against each."""
    candidates.keep((candidates.probabilities > LEAST_PROBABILITY) | candidates.best(1))
    a, b = left.leaders[candidates.pairs.left], right.leaders[candidates.pairs.right]
    ends = pl.DataFrame({"left": np.minimum(a, b), "right": np.maximum(a, b)}).cast(pl.Int32)
    scores = candidates.scores.astype(np.float64)
    pairs = ends.with_columns(
        basis=pl.lit("evidence"), probability=candidates.probabilities.round(6), score=scores
    )

    topics = list(dict.fromkeys([BASELINE, *(feature.topic for feature in candidates.features)]))
    weights = np.zeros((len(ends), len(topics)), np.float32)
    for evidence, values in candidates.measured.items():
        by_topic = np.zeros((len(evidence.features), len(topics)), np.float32)
        by_topic[np.arange(len(by_topic)), [topics.index(f.topic) for f in evidence.features]] = model.of(
            evidence
        )
        weights += values @ by_topic
    sizes = np.abs(weights)
    told = sizes >= np.maximum(np.sort(sizes, axis=1)[:, -min(MOST_REASONS, len(topics)), None], 0.05)
    weights[:, 0] = scores - (weights * told).sum(axis=1)
    told[:, 0] = True
    pair, topic = np.nonzero(told)
    reasons = ends[pair].with_columns(
        evidence=pl.Series(topics).gather(topic), weight=weights[told].astype(float)
    )
    return Scored(pairs, reasons)
