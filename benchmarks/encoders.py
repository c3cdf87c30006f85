"""FESSI beside its parts and baselines, the other neural models, node classification, and the leak.

Every run has a fixed number of epochs and the seed 0, so its accuracy does not depend on the machine's speed.
"""

import shutil
import tarfile
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import leak
from harness import Figure

import kgweld
from kgweld.evaluation.ranks import score_ranks
from kgweld.learn.catalogue import model_class
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.settings import with_changes
from kgweld.learn.trained import NO_NAMES, Trained
from kgweld.run.learning.split_files import read_splits, read_triples, split_files

Settings = Mapping[str, object]

START = "transe start"
THESIS = "three-branch", "pseudo-siamese", "subgraph-rnn", "subgraph-proximity"
GOLD = {"nell-995": "test_redgnn.tsv.xz"}


def fessis_table(start: int, epochs: int, baselines: Collection[str]) -> dict[str, Settings]:
    """TransE runs twice: as the start of the others, and for as many epochs as they have in all."""
    staged = {"epochs": epochs, "start": start / epochs}
    return {
        START: {"epochs": start},
        "fessi": staged,
        "convkb": staged,
        "fessi without R-GCN": staged | {"structure": False},
        "fessi without interaction": staged | {"interaction": False},
        "kbgat": staged,
        "rgcn": {"epochs": epochs},
        **{name: {"epochs": start + epochs} for name in ("transe", *baselines)},
    }


BASELINES = "distmult", "complex", "conve"
OTHERS = {name: {} for name in ("complex", "transe", "ptranse", *THESIS)} | {"transr": {"dimensions": 48}}
SMALL = {"dimensions": 64, "batch": 256, "negatives": 256, "groups": 1, "every": 2, "patience": 0}
LARGE = SMALL | {"batch": 1024, "groups": 8, "validation": 1000}
# For each graph, the settings that its runs share, and those of each run.
CASES = {
    "kinship": (SMALL, fessis_table(2, 12, BASELINES)),
    "fb15k-237": (LARGE, fessis_table(2, 2, [])),
    "nell-995": (LARGE, fessis_table(4, 2, BASELINES)),
    "umls": (SMALL | {"epochs": 12}, OTHERS),
    "codex-s": (SMALL | {"batch": 1024, "epochs": 8, "every": 4}, OTHERS),
}
AIFB = SMALL | {"batch": 1024, "epochs": 8, "every": 4}
LEAK = {"complex": SMALL | {"epochs": 14}, "fessi": SMALL | {"epochs": 12, "start": 2 / 12}}


def chosen(name: str, data: Dataset, shared: Settings, own: Settings) -> object:
    """A model's defaults, with those of the `shared` settings that it has, and with its own."""
    defaults = model_class(name).defaults(data, Job())
    return with_changes(defaults, {key: shared[key] for key in shared if key in vars(defaults)} | dict(own))


def link_prediction(
    folder: Path, shared: Settings, runs: Mapping[str, Settings], scratch: Path
) -> Iterator[Figure]:
    """A run's label starts with its model. Those that begin with TransE share the run `transe start`."""
    splits = read_splits(split_files(folder))
    data = Dataset.of(splits.train, splits.valid)
    test = read_triples(folder / GOLD[folder.name]) if folder.name in GOLD else splits.test
    mrrs = {}
    for label, own in runs.items():
        name, case, checkpoints = label.split()[0], f"{folder.name} {label}", scratch / folder.name / label
        settings = chosen(name, data, shared, own)
        if hasattr(settings, "start"):
            shutil.copytree(checkpoints.with_name(START), checkpoints, dirs_exist_ok=True)
        started = time.process_time()
        model = model_class(name).create(data, settings, Job(checkpoints=checkpoints))
        outcome = model.fit()
        seconds = time.process_time() - started
        trained = Trained(name, model, splits.valid, splits.test, True, NO_NAMES, outcome, {})
        found = score_ranks(trained.ranks(test))
        yield from (
            Figure(case, measure, found[measure]) for measure in ("mrr", "hits@1", "hits@3", "hits@10")
        )
        yield Figure(case, "validation MRR", round(outcome.mrr, 4))
        yield Figure(case, "training CPU seconds", round(seconds))
        mrrs[label] = found["mrr"]
    for rival in (START, "convkb") if "fessi" in runs else ():
        lead = round(mrrs["fessi"] - mrrs[rival], 4)
        yield Figure(f"{folder.name} fessi", f"MRR above {rival}", lead, at_least=0.0001)


def classification(data: Path, scratch: Path) -> Iterator[Figure]:
    with tarfile.open(data / "side" / "aifb.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    folder = scratch / "aifb"
    for name in ("complex", *THESIS):
        started = time.process_time()
        model = kgweld.train(folder / "aifb_stripped.nt", model=name, settings=AIFB, device="cpu")
        seconds = time.process_time() - started
        labels = folder / "train_labels.tsv"
        found = kgweld.evaluate(model, folder / "test_labels.tsv", labels=labels)
        yield Figure(f"aifb {name}", "accuracy", found["accuracy"], at_least=found["majority"])
        yield Figure(f"aifb {name}", "macro-F1", found["macro_f1"])
        yield Figure(f"aifb {name}", "training CPU seconds", round(seconds))
    yield Figure("aifb commonest class", "accuracy", found["majority"])


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        for case, (shared, runs) in CASES.items():
            if not only or case in only:
                yield from link_prediction(data / "predict" / case, shared, runs, Path(scratch))
        if not only or "aifb" in only:
            yield from classification(data, Path(scratch))
    if not only or "leak" in only:
        yield from leak.measure(data / "predict" / "kinship", LEAK)
