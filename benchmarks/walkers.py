"""The path models, beside path ranking, and `pr2` beside independent walkers.

A case is a graph, or one run such as `kinship-minerva`. Every run has the seed 0.
"""

import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import numpy as np
import polars as pl
from harness import Figure, kgweld

from kgweld import fuse
from kgweld.api.training import open_model
from kgweld.run.learning.split_files import read_triples

MOST_SECONDS, MOST_GIGABYTES = 900, 6
# A lead is clear if it is so many standard errors of the difference on the same test facts.
CLEAR = 3
# The NELL relations that are shown alone have so many test facts.
TELLING_FACTS = 200
# A walk through the fused graph's hubs is slow, so only so many of its test facts are ranked.
FUSED_FACTS = 1000

# By name, a model and the settings that it is given.
Runs = Mapping[str, tuple[str, ...]]
AGAINST_PRA: Runs = {
    "pra": ("pra",),
    "pra-direct": ("pra", "direct=true"),
    **{name: (name,) for name in ("deeppath", "diva", "path-rnn")},
}
MINERVA: Runs = {"minerva": ("minerva",)}
# The first run of a graph is its baseline.
GRAPHS: Mapping[str, Runs] = {
    "kinship": {**AGAINST_PRA, **MINERVA},
    "umls": AGAINST_PRA,
    "nell-995": AGAINST_PRA,
    "wn18rr": MINERVA,
    "dbp5l": {
        "independent": ("pr2", "recursion=false"),
        "pr2": ("pr2",),
        "pr2-q": ("pr2", "form=q"),
    },
}
TARGETS = {"kinship-minerva": 0.70, "wn18rr-minerva": 0.42}
TO_LEAD = "deeppath", "diva", "path-rnn"


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    for graph, runs in GRAPHS.items():
        chosen = [run for run in runs if not only or {graph, f"{graph}-{run}"} & {*only}]
        if chosen:
            with tempfile.TemporaryDirectory() as scratch:
                yield from _measured(data, graph, chosen, Path(scratch))


def _measured(data: Path, graph: str, chosen: list[str], scratch: Path) -> Iterator[Figure]:
    source, baseline = data / "predict" / graph, None
    if graph == "dbp5l":
        source = scratch / "run"
        fuse(sorted((data / "align" / graph / "sources").iterdir()), source)
    for run in chosen:
        case, (model, *settings) = f"{graph}-{run}", GRAPHS[graph][run]
        changes = [part for setting in settings for part in ("--set", setting)]
        cost = kgweld("train", source, "-o", scratch / case, "--model", model, "--device", "cpu", *changes)
        ranks = ranked(scratch / case, source)
        yield from figures(case, ranks)
        yield Figure(case, "CPU seconds", round(cost.cpu_seconds), at_most=MOST_SECONDS)
        yield Figure(case, "GB", round(cost.gigabytes, 2), at_most=MOST_GIGABYTES)
        if run == next(iter(GRAPHS[graph])):
            baseline = ranks
        elif baseline is not None:
            yield lead(case, ranks, baseline, CLEAR if run in TO_LEAD else None)


def ranked(model: Path, source: Path) -> pl.DataFrame:
    """The test facts in a fixed order, each with its mean `reciprocal` rank from both ends."""
    trained, subset = open_model(model, "cpu"), source / "test_redgnn.tsv.xz"
    facts = read_triples(subset) if subset.exists() else trained.test
    ranks = trained.ranks(facts if trained.given else facts.sample(FUSED_FACTS, seed=0))
    return ranks.with_columns(reciprocal=(1 / pl.col("tail_rank") + 1 / pl.col("head_rank")) / 2)


def figures(case: str, ranks: pl.DataFrame) -> Iterator[Figure]:
    places = pl.concat([ranks["tail_rank"], ranks["head_rank"]])
    yield Figure(case, "MRR", ranks["reciprocal"].mean(), at_least=TARGETS.get(case))
    yield from (Figure(case, f"hits@{top}", (places <= top).mean()) for top in (1, 10))
    if case.startswith("nell"):
        own = ranks.filter(pl.len().over("relation") >= TELLING_FACTS)
        for relation, mrr in own.group_by("relation").agg(pl.mean("reciprocal")).sort("relation").iter_rows():
            yield Figure(case, f"MRR, {relation.rpartition(':')[2]}", mrr)


def lead(case: str, ranks: pl.DataFrame, baseline: pl.DataFrame, least: float | None) -> Figure:
    gains = (ranks["reciprocal"] - baseline["reciprocal"]).to_numpy()
    return Figure(case, "lead, in standard errors", gains.mean() / gains.std() * np.sqrt(len(gains)), least)
