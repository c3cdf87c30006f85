"""The published schema matchers and their compositions, each on the real data that exercises it."""

import logging
import os
import tempfile
import time
from collections.abc import Collection, Iterator
from pathlib import Path

import matcher_cases as cases
from harness import Figure, score

from kgweld import Matcher, Parallel, Sequential, match

WORDNET = Path(os.environ.get("KGWELD_WORDNET", "/usr/share/wordnet"))
WITH_WORDNET = ("wordnet", "definitions")
STRINGS = ("prefix", "suffix", "edit", "ngram")

COMPOSED = {
    "ngram, repair": Sequential("ngram", "repair"),
    "edit, constraint": Sequential("edit", "constraint"),
    "weights": Parallel("ngram", "edit", "neighbours", weights=[2, 2, 1]),
    "vote": Parallel("ngram", "edit", "suffix", combine="vote"),
    "self-training svm": Matcher("self-training", classifier="svm"),
}
ON_ONTOLOGIES = (*STRINGS, *WITH_WORDNET, "neighbours", "taxonomy", "ngram, repair", "weights", "vote")
METHODS = {
    cases.anatomy: (*ON_ONTOLOGIES, "self-training"),
    cases.conference: (*ON_ONTOLOGIES, "edit, constraint"),
    cases.subsumption: ("wordnet", "taxonomy", "self-training", "self-training svm"),
    cases.multifarm: ("edit", "bibtm", "c-bibtm"),
    cases.tables: ("constraint", "instances", "eafg"),
    cases.typed_graphs: ("constraint", "instances", "eafg"),
    cases.bilingual_graphs: ("instances", "eafg"),
}


def run(data: Path, scratch: Path, case: str, name: str, tasks: list[cases.Task]) -> Iterator[Figure]:
    files, start = [], time.perf_counter()
    for number, task in enumerate(tasks):
        files += [task.reference, scratch / f"found-{number}.rdf"]
        wordnet = WORDNET if name in WITH_WORDNET else None
        corpus = task.corpus if name.endswith("bibtm") else None
        match(task.a, task.b, files[-1], method=COMPOSED.get(name, name), wordnet=wordnet, corpus=corpus)
    seconds, scores = time.perf_counter() - start, score(data, "mappings", *files)
    yield Figure(case, f"{name}: F1", scores["f1"])
    if "subsumption" in scores:
        yield Figure(case, f"{name}: F1 of subsumptions", scores["subsumption"]["f1"])
    if len(tasks) == 1:
        yield Figure(case, f"{name}: seconds", seconds)


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    # `repair` and `constraint` name each mapping that they drop.
    logging.getLogger("kgweld").setLevel(logging.ERROR)
    for case, methods in METHODS.items():
        if not only or case.__name__ in only:
            with tempfile.TemporaryDirectory() as scratch:
                tasks = list(case(data, Path(scratch)))
                for name in methods:
                    yield from run(data, Path(scratch), case.__name__, name, tasks)
