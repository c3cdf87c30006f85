"""What the aligner hands to the later stages."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Alignment:
    """Which records are one thing, how sure that is, and why. Records are rows of `Graph.records`.

    clusters: `record`, `entity` (its lowest record), `probability` (null for a record alone); one row for
        each record, in order.
    pairs: `left` < `right`, `probability`, `score` (the log-odds before rivals are weighed) and `basis`:
        `evidence`, or what made it certain (`same IRI`, `owl:sameAs`, `seed`, `copy`, `banned`, a decision
        or a rule). It holds every pair that was joined directly, and each record's closest rivals.
    evidence: `left`, `right`, `evidence` (a phrase for people), `weight`. A pair's weights sum to its score.
    precision, recall: the run's own estimates over pairs of records; None where there can be none.
    notes: lines for the user about what a published method learned.
    ranks: if asked for, `record`, `candidate`, `score` and `rank` (within the candidate's source).
    aliased_sources: the graphs that call one thing by several names, each with the facts of another passage.
    """

    clusters: pl.DataFrame
    pairs: pl.DataFrame
    evidence: pl.DataFrame
    precision: float | None
    recall: float | None
    notes: tuple[str, ...] = ()
    ranks: pl.DataFrame | None = None
    aliased_sources: tuple[int, ...] = ()
