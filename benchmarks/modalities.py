"""The multi-modal encoders on litwd1k, and the multi-source classifier on generated data.

Each model runs beside itself without its side information, with its defaults and the seed 0.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Collection, Generator, Iterator, Mapping
from pathlib import Path

import numpy as np
import polars as pl
from harness import Figure
from side_data import with_side

import kgweld
from kgweld.evaluation.classes import score_classes

MOST_SECONDS, MOST_GIGABYTES = 300, 6
MEASURES = "mrr", "hits@1", "hits@10"
BARE = {"text": False, "numbers": False, "images": False}
# A run's label starts with its model.
RUNS = {
    "bigru": {},
    "bigru without side": BARE,
    "dbm": {},
    "dbm without side": BARE,
    "deep-fusion": {},
    "deep-fusion mixed early": {"towers": False},
    "deep-fusion without side": BARE,
    "tensor": {},
    "tensor without side": BARE,
}
PRETRAINED = {"text_model": "sentence-transformers/all-MiniLM-L6-v2", "image_model": "facebook/dinov2-small"}
FEWEST_OF_A_CLASS = 10


def trained(
    case: str, label: str, data: object, side: list, settings: Mapping[str, object], **options: object
) -> Generator[Figure, None, object]:
    """Yields the cost of a run, and returns its model. The memory is the most that the suite has used."""
    started = time.process_time()
    model = kgweld.train(data, model=label.split()[0], side=side, settings=settings, device="cpu", **options)
    yield Figure(case, "training CPU seconds", round(time.process_time() - started), at_most=MOST_SECONDS)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    yield Figure(case, "peak GB", round(peak / 1e9, 2), at_most=MOST_GIGABYTES)
    return model


def classes(folder: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Labels for a fifth of the entities, and gold for the rest.

    An entity's class is the rarest of its types that enough entities have. No model here reads types.
    """
    types = pl.read_csv(folder / "types.csv").select(entity="id", **{"class": "type"})
    types = types.with_columns(size=pl.len().over("class")).filter(pl.col("size") >= FEWEST_OF_A_CLASS)
    types = types.sort("entity", "size", "class").unique("entity", keep="first", maintain_order=True)
    is_taught = np.random.default_rng(0).random(types.height) < 0.2
    return types.filter(is_taught).drop("size"), types.filter(~is_taught).drop("size")


def encoder(folder: Path, label: str, settings: Mapping[str, object], **options: str) -> Iterator[Figure]:
    case, (labels, gold) = f"litwd1k {label}", classes(folder)
    model = yield from trained(case, label, folder, [], settings, **options)
    ranks, told = kgweld.evaluate(model), kgweld.evaluate(model, gold, labels=labels)
    yield from (Figure(case, measure, ranks[measure]) for measure in MEASURES)
    yield from (Figure(case, measure, told[measure]) for measure in ("accuracy", "macro_f1"))


def sources(trials: int = 5, width: int = 20) -> Iterator[Figure]:
    """Four sources of 200 labels, in two camps that part their classes differently, and one of 20."""
    accuracies: dict[str, list[float]] = {}
    for random in map(np.random.default_rng, range(trials)):
        source = np.repeat([0, 1, 2, 3, 4, 4], [200, 200, 200, 200, 20, 500])
        common, camps, own = (random.normal(size=(count, width)) for count in (1, 2, 5))
        vectors = random.normal(size=(len(source), width))
        is_high = (vectors * (0.5 * common + camps[source % 2] + 0.2 * own[source])).sum(1) > 0
        table = pl.DataFrame({"class": is_high, "source": source}).cast(pl.String)
        table = table.with_columns(row=pl.int_range(pl.len()), entity=pl.int_range(pl.len()))
        labels, gold = table[:-500], table[-500:]
        found = {
            "multi-source": score_classes(vectors, labels, gold),
            "uncoupled": score_classes(vectors, labels, gold, coupling=0),
            "pooled": score_classes(
                vectors, *(part.with_columns(source=pl.lit("")) for part in (labels, gold))
            ),
            "own labels alone": score_classes(vectors, labels.filter(source="4"), gold),
        }
        for label, told in found.items():
            accuracies.setdefault(label, []).append(told["accuracy"])
    for label, own in accuracies.items():
        yield Figure(f"sources {label}", "accuracy", round(np.mean(own), 4))


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    """The case `pretrained` downloads two models, and so runs only when it is named."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = with_side(data, "litwd1k", Path(scratch))
        for label, settings in RUNS.items():
            if not only or {"litwd1k", label.split()[0]} & {*only}:
                yield from encoder(folder, label, settings)
        if "pretrained" in only:
            yield from encoder(folder, "tensor pretrained", {}, **PRETRAINED)
    if not only or "sources" in only:
        yield from sources()
