"""Link prediction by the default model and the simple ones: accuracy, time, and speed beside PyKEEN.

The `gpu` cases run only when they are named.
"""

import json
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from harness import Figure, kgweld, python

# How far below its published figure a simple model may be.
ALLOWANCE = 0.02
# The published MRR, and settings that take a minute or two of one core.
SIMPLE = {
    ("transe", "fb15k-237"): (0.313, "dimensions=64 negatives=256 epochs=8"),
    ("transe", "wn18rr"): (0.228, "dimensions=128 negatives=256 epochs=20"),
    ("distmult", "fb15k-237"): (0.343, "dimensions=128 negatives=512 epochs=14"),
    ("distmult", "wn18rr"): (0.452, "dimensions=256 negatives=256 epochs=18"),
    ("rotate", "fb15k-237"): (0.333, "dimensions=128 negatives=512 epochs=8"),
    ("rotate", "wn18rr"): (0.478, "dimensions=256 negatives=512 epochs=24"),
    ("conve", "fb15k-237"): (0.339, "dimensions=64 negatives=512 epochs=10"),
    ("conve", "wn18rr"): (0.442, "dimensions=128 negatives=256 epochs=18"),
}


@dataclass(frozen=True)
class Case:
    graph: str
    options: tuple[object, ...]
    mrr: float | None
    seconds: float | None = None


def limited(graph: str, seconds: int, mrr: float | None, device: str = "cpu") -> Case:
    return Case(graph, ("--time-limit", seconds, "--device", device), mrr, seconds)


CASES = {
    "fb15k-237-90s": limited("fb15k-237", 90, 0.33),
    "fb15k-237-600s": limited("fb15k-237", 600, 0.35),
    "wn18rr": Case("wn18rr", ("--device", "cpu", "--set=epochs=35"), None),
    "kinship": Case("kinship", ("--device", "cpu"), 0.88),
    "umls": Case("umls", ("--device", "cpu"), None),
    **{
        f"{model}-{graph}": Case(
            graph,
            ("--model", model, "--device", "cpu", *(f"--set={change}" for change in changes.split())),
            round(mrr - ALLOWANCE, 3),
        )
        for (model, graph), (mrr, changes) in SIMPLE.items()
    },
}
GPU_CASES = {
    "gpu-fb15k-237-60s": limited("fb15k-237", 60, 0.385, "cuda"),
    **{
        f"gpu-ensemble-{graph}": Case(
            graph, ("--model", "ensemble", "--time-limit", 240, "--device", "cuda"), mrr
        )
        for graph, mrr in (("fb15k-237", 0.42), ("wn18rr", 0.565))
    },
}


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        for name, case in (CASES | GPU_CASES).items():
            if name in (only or CASES):
                yield from accuracy(name, case, data, Path(scratch) / name)
        if not only or "million" in only:
            yield from million(Path(scratch))
    if not only or "pykeen" in only:
        yield from beside_pykeen("pykeen", data, "cpu", 128)
    if "gpu-pykeen" in only:
        yield from beside_pykeen("gpu-pykeen", data, "cuda", 1000)


def accuracy(name: str, case: Case, data: Path, folder: Path) -> Iterator[Figure]:
    cost = kgweld("train", data / "predict" / case.graph, "-o", folder, *case.options)
    scored = kgweld("evaluate", folder, "--json")
    figures = json.loads(scored.output)
    yield Figure(name, "MRR", figures["mrr"], at_least=case.mrr)
    yield from (Figure(name, hits, figures[hits]) for hits in ("hits@1", "hits@10"))
    if epochs := json.loads((folder / "model.json").read_text())["outcome"]["epochs"]:
        yield Figure(name, "epochs", epochs)
    yield Figure(name, "seconds to train", cost.seconds, at_most=case.seconds)
    yield Figure(name, "CPU seconds to train", cost.cpu_seconds)
    yield Figure(name, "GB", cost.gigabytes)
    yield Figure(name, "seconds to evaluate", scored.seconds)


def million(scratch: Path, entities: int = 1_000_000, seconds: int = 60) -> Iterator[Figure]:
    """Each entity has a kind, a group that goes with it, and two links. Only the costs mean anything."""
    random, things = np.random.default_rng(0), np.arange(entities)
    tails = [things % 100, 100 + things % 5000, *random.integers(entities, size=(2, entities))]
    facts = pl.concat(
        pl.DataFrame({"head": things, "relation": f"r{number}", "tail": own})
        for number, own in enumerate(tails)
    )
    (scratch / "million").mkdir()
    facts.write_csv(scratch / "million" / "train.tsv", separator="\t")
    model = scratch / "million-model"
    cost = kgweld("train", scratch / "million", "-o", model, "--time-limit", seconds, "--device", "cpu")
    yield Figure("million", "seconds to train", cost.seconds, at_most=seconds)
    yield Figure("million", "epochs", json.loads((model / "model.json").read_text())["outcome"]["epochs"])
    yield Figure("million", "GB", cost.gigabytes)
    asked = kgweld("predict", model, "--head", "17", "--relation", "r2")
    yield Figure("million", "seconds to predict", asked.seconds)


def beside_pykeen(name: str, data: Path, device: str, rank: int) -> Iterator[Figure]:
    script = Path(__file__).with_name("pykeen_peer.py")
    rates = json.loads(python(script, data / "predict" / "fb15k-237", device, rank).output)
    for work, (ours, theirs) in rates.items():
        is_asked = work.startswith("queries") == (device == "cpu")
        yield Figure(name, f"{work}, kgweld", ours)
        yield Figure(name, f"{work}, PyKEEN", theirs)
        yield Figure(name, "times as fast", ours / theirs, at_least=20 if is_asked else None)
