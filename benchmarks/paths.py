"""The models that read their answers off the graph: `rules`, `propagation`, and the `ensemble` they are in.

With no case named, only the two that have a target for their time are run.
"""

import json
import os
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from harness import Figure, kgweld


class Case(NamedTuple):
    model: str
    graph: str
    mrr: float | None = None
    seconds: float | None = None
    time_limit: float | None = None
    gold: str = "test"


CASES = {
    "rules-wn18rr": Case("rules", "wn18rr", mrr=0.48, seconds=20),
    "ensemble-wn18rr": Case("ensemble", "wn18rr", mrr=0.52, seconds=600, time_limit=90),
    "rules-fb15k-237": Case("rules", "fb15k-237"),
    "rules-kinship": Case("rules", "kinship"),
    "rules-nell-995": Case("rules", "nell-995", gold="test_redgnn"),
    "propagation-wn18rr": Case("propagation", "wn18rr"),
    "propagation-fb15k-237": Case("propagation", "fb15k-237"),
    "ensemble-nell-995": Case("ensemble", "nell-995", mrr=0.54, gold="test_redgnn"),
}


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    for name, case in CASES.items():
        if name in only if only else case.seconds:
            yield from _measured(name, case, data / "predict" / case.graph)


def _measured(name: str, case: Case, graph: Path) -> Iterator[Figure]:
    limit = ["--time-limit", case.time_limit] if case.time_limit else []
    # An empty cache, so that the time includes the compiling that a first use pays for.
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, NUMBA_CACHE_DIR=scratch):
        model = Path(scratch) / "model"
        cost = kgweld("train", graph, "-o", model, "--model", case.model, "--device", "cpu", *limit)
        ranked = kgweld("evaluate", model, "--gold", graph / f"{case.gold}.tsv.xz", "--json")
    found = json.loads(ranked.output)
    yield Figure(name, "MRR", found["mrr"], at_least=case.mrr)
    yield from (Figure(name, measure, found[measure]) for measure in ("hits@1", "hits@10"))
    yield Figure(name, "seconds to train, first use", cost.seconds, at_most=case.seconds)
    yield Figure(name, "GB to train", cost.gigabytes)
    yield Figure(name, "seconds to evaluate", ranked.seconds)
