"""Each model that reads side information, beside itself without it.

Runs have the default settings, but for the variant that a case names, and the seed 0. Memory is the peak of
the process so far, so it bounds each run's.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import numpy as np
import polars as pl
from harness import Figure
from side_data import read, unpacked, with_side

import kgweld
from kgweld.api.training import Model
from kgweld.evaluation.ranks import rank_figures
from kgweld.learn.dataset import TRIPLE
from kgweld.learn.side.classes import entailed
from kgweld.run.learning.split_files import read_splits, split_files

Settings = Mapping[str, object]

MOST_SECONDS, MOST_GIGABYTES = 300, 6
OFF = {"side": False}
ENCODERS = {"cbow": {}, "cnn": {"encoder": "cnn"}, "without": OFF}
# A case is named by its model and its graph.
CASES: dict[str, dict[str, Settings]] = {
    "literale-litwd1k": {name: {"map": name} for name in ("linear", "non-linear", "mlp")} | {"without": OFF},
    "literale-fb15k-237": {"linear": {}, "without": OFF},
    "dkrl-wn18rr": ENCODERS,
    "dkrl-litwd1k": ENCODERS,
    "joint-text-wn18rr": {name: {"alignment": name} for name in ("descriptions", "anchors")}
    | {"without": OFF},
    "typed-codex-s": {"with": {}, "without": OFF},
    "rule-guided-codex-s": {"with": {}, "without": OFF},
}
MODELS = "literale", "dkrl", "joint-text", "typed", "rule-guided"
HIDDEN_ENTITIES, SAMPLED_INSTANCES, TIMES_CHANCE = 100, 200, 10


def trained(case: str, data: object, model: str, settings: Settings, **options: object) -> Iterator[Figure]:
    """Gives the figures of a run, and returns its model."""
    started = time.process_time()
    found = kgweld.train(data, model=model, settings=settings, device="cpu", **options)
    seconds, figures = time.process_time() - started, kgweld.evaluate(found)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    yield from (
        Figure(case, measure, figures[measure]) for measure in ("mrr", "tail_mrr", "hits@1", "hits@10")
    )
    yield Figure(case, "CPU seconds", round(seconds), at_most=MOST_SECONDS)
    yield Figure(case, "GB", round(peak / 1e9, 2), at_most=MOST_GIGABYTES)
    return found


def unseen(case: str, model: Model) -> Iterator[Figure]:
    """The test queries that ask about, and those that are answered by, an entity with no training fact."""
    own = model.trained
    new = own.data.entities.filter(own.data.degrees == 0).implode()
    is_head, is_tail = pl.col("head").is_in(new), pl.col("tail").is_in(new)
    if (facts := own.test.filter(is_head | is_tail)).is_empty():
        return
    ranks, chance = own.ranks(facts), np.mean(1 / np.arange(1, own.data.entity_count + 1))
    least = round(TIMES_CHANCE * chance, 4) if model.settings["side"] else None
    for role, of_head, of_tail in (
        ("asked about", "tail_rank", "head_rank"),
        ("answers", "head_rank", "tail_rank"),
    ):
        places = pl.concat([ranks.filter(is_head)[of_head], ranks.filter(is_tail)[of_tail]])
        yield Figure(case, f"MRR, {len(places)} unseen {role}", rank_figures(places)["mrr"], at_least=least)
    yield Figure(case, "MRR by chance", round(chance, 4))


def hidden_entities(graph: Path) -> Iterator[Figure]:
    """Some entities lose their training and validation facts, and keep their texts and their test facts."""
    splits = read_splits(split_files(graph))
    hidden = _sample(pl.concat([splits.train["head"], splits.train["tail"]]), HIDDEN_ENTITIES)
    stays = ~pl.col("head").is_in(hidden) & ~pl.col("tail").is_in(hidden)
    parts = {"train": splits.train.filter(stays), "valid": splits.valid.filter(stays), "test": splits.test}
    for label in "cbow", "without":
        case, side = f"dkrl-hidden {label}", [graph / "labels.csv", graph / "descriptions.csv"]
        yield from unseen(case, (yield from trained(case, parts, "dkrl", ENCODERS[label], side=side)))


def yago(data: Path, scratch: Path) -> dict[str, pl.DataFrame]:
    folder = unpacked(data, "yago26k-906", scratch)
    links, types, test, ontology = (
        read(folder / f"{name}.tsv", *TRIPLE)
        for name in ("instance_triples_PARTIAL", "instance_of_train", "instance_of_test", "ontology_train")
    )
    subclasses = ontology.filter(relation="isa").with_columns(relation=pl.lit("subClassOf"))
    return {"train": pl.concat([links, types, subclasses]), "test": test}


def spheres(parts: Mapping[str, pl.DataFrame]) -> Iterator[Figure]:
    """The published test split has direct types. The implied ones follow from the training facts alone."""
    model = yield from trained("transc-yago with", parts, "transc", {})
    implied = entailed(model.trained.data, "types").filter(pl.col("steps") > 0)
    implied = implied.filter(pl.col("id").is_in(_sample(implied["id"], SAMPLED_INSTANCES)))
    implied = implied.select("steps", head="id", relation=pl.lit("type"), tail="value")
    yield from types("transc-yago with", model, implied)
    sized = {key: model.settings[key] for key in ("dimensions", "epochs", "negatives", "groups")}
    for label, name, settings in ("without", "transc", OFF), ("transe", "transe", sized):
        case = f"transc-yago {label}"
        yield from types(case, (yield from trained(case, parts, name, settings)), implied)


def types(case: str, model: Model, implied: pl.DataFrame) -> Iterator[Figure]:
    ranks = model.trained.ranks(implied).join(implied, on=TRIPLE)
    for label, rows in ("1 step up", pl.col("steps") == 1), ("further up", pl.col("steps") > 1):
        places = ranks.filter(rows)["tail_rank"]
        yield Figure(case, f"MRR, {len(places)} types {label}", rank_figures(places)["mrr"])


def _sample(ids: pl.Series, count: int) -> pl.Series:
    ids = ids.unique().sort()
    return ids.gather(np.random.default_rng(1).choice(len(ids), count, replace=False)).implode()


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)

        def graph(name: str) -> Path:
            return scratch / name if (scratch / name).exists() else with_side(data, name, scratch)

        for name, runs in CASES.items():
            model = next(own for own in MODELS if name.startswith(own))
            for label, settings in runs.items() if not only or name in only else ():
                case = f"{name} {label}"
                found = yield from trained(case, graph(name.removeprefix(f"{model}-")), model, settings)
                yield from unseen(case, found)
        if not only or "dkrl-hidden" in only:
            yield from hidden_entities(graph("litwd1k"))
        if not only or "transc-yago" in only:
            yield from spheres(yago(data, scratch / "published"))
