"""Align any number of sources, by the default method or by a published one."""

from collections.abc import Collection

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from kgweld.alignment.constraints.bans import Bans
from kgweld.alignment.constraints.certain import RULE_DIFFERS
from kgweld.alignment.constraints.told import Told, stated_links
from kgweld.alignment.evidence.meaning import Encoder
from kgweld.alignment.job import Job
from kgweld.alignment.methods.method import Method
from kgweld.alignment.methods.running import align_by
from kgweld.alignment.records.content import gather_content
from kgweld.alignment.result import Alignment
from kgweld.alignment.scoring.confidence import belonging, estimates
from kgweld.alignment.scoring.ranking import NO_RANKS
from kgweld.graph import Graph
from kgweld.progress import step
from kgweld.values import Values


def align_records(
    graph: Graph,
    values: Values,
    *,
    seeds: pl.DataFrame | None = None,
    told: Told | None = None,
    hide: Collection[int] = (),
    min_probability: float = 0.5,
    encoder: Encoder | None = None,
    method: Method | None = None,
    ranked: bool = False,
    is_part: bool = False,
) -> Alignment:
    """Find which records are one thing. `seeds` has known pairs of records; `hide` properties not to use.

    A published `method` takes the default's place. If `ranked`, each record's candidates are kept in order.
    The graph `is_part` if it was cut from a larger one so as to keep likely partners together.
    """
    given = stated_links(graph, seeds, told or Told())
    with step("Preparing records"):
        content = gather_content(graph, values, hide)
    source = graph.records["source"].to_numpy()
    members = [np.flatnonzero(source == number) for number in np.unique(source)]
    job = Job(graph, content, given, min_probability, ranked=ranked, is_part=is_part)
    certain = job.groups
    # The work is spread over threads already, and sums must not depend on how many there are.
    with threadpool_limits(1, "blas"):
        if method:
            align_by(method, job, members)
        else:
            job.align(members, encoder, hide)

    scored = pl.concat([given.pairs(), *(part.pairs for part in job.scored)], how="diagonal")
    pairs = _with_rules(scored.unique(["left", "right"], keep="first", maintain_order=True), job)
    stated = pairs.filter(pl.col("basis") != "evidence")
    evidence = pl.concat(part.evidence for part in job.scored)
    evidence = evidence.join(stated, on=["left", "right"], how="anti", maintain_order="left")
    clusters = belonging(pairs, job.groups, certain)
    ranks = pl.concat([NO_RANKS, *(part.ranks for part in job.scored if part.ranks is not None)])
    precision, recall = estimates(clusters, pairs)
    # A paraphrase is never proposed, so nothing shows how many were missed.
    found = clusters, pairs, evidence, precision, None if job.aliased_sources else recall
    return Alignment(*found, tuple(job.notes), ranks if ranked else None, job.aliased_sources)


def _with_rules(pairs: pl.DataFrame, job: Job) -> pl.DataFrame:
    """Say so where it is a rule that keeps the entities of a pair apart."""
    if not job.bans.keys:
        return pairs
    left, right = (job.groups[pairs[end].to_numpy()] for end in ("left", "right"))
    differ = Bans(pairs.clear(), job.bans.keys).between(job.groups, left, right) & (left != right)
    ruled = pl.when(pl.Series(differ), basis="evidence")
    return pairs.with_columns(
        basis=ruled.then(pl.lit(RULE_DIFFERS)).otherwise("basis"),
        probability=ruled.then(0.0).otherwise("probability"),
        score=ruled.then(None).otherwise("score"),
    )
