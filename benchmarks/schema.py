"""Schema matching: OAEI's tracks, subsumptions, large ontologies, and tables whose headers say nothing."""

import csv
import os
import tarfile
import tempfile
from collections.abc import Collection, Iterator
from functools import cache
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
from harness import Figure, kgweld, score
from ontologies import write_pair

from kgweld import fuse, match
from kgweld.formats.mappings.files import read_mappings
from kgweld.text import load_encoder

WORDNET = Path(os.environ.get("KGWELD_WORDNET", "/usr/share/wordnet"))
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The matcher's weights were not set on the tasks whose paths have one of these.
HELD_OUT = {
    "conference": ("iasted", "sigkdd"),
    "multifarm": ("ar-en/", "cn-de/", "en-es/", "en-ru/"),
    "subsumption": ("303", "atmonto"),
}
Task = tuple[Path, Path, Path]


@cache
def _remembering(name: str):
    """The tasks share their ontologies, so the model is loaded once and each name is encoded once."""
    encoder, known = load_encoder(name), {}

    def encode(texts):
        if new := sorted(set(texts) - known.keys()):
            known.update(zip(new, encoder(new), strict=True))
        return np.stack([known[text] for text in texts])

    return encode


def _track(
    data: Path, scratch: Path, case: str, tasks: list[Task], target: float, **knowledge: object
) -> Iterator[Figure]:
    """F1 over all cells of all tasks, and of those that were held out."""
    track, files = case.split("-")[0], []
    with patch("kgweld.text.load_encoder", _remembering):
        for number, (a, b, reference) in enumerate(tasks):
            match(a, b, scratch / f"{number}.rdf", **knowledge)
            files.append((reference, scratch / f"{number}.rdf"))
    held = [pair for pair in files if any(mark in "/".join(pair[0].parts[-2:]) for mark in HELD_OUT[track])]
    for measure, chosen, bound in (("F1", files, target), ("F1, held out", held, None)):
        scores = score(data, "mappings", *(path for pair in chosen for path in pair))
        yield Figure(case, measure, scores.get(track, scores)["f1"], at_least=bound)


def _unpacked(archive: Path, scratch: Path) -> Path:
    with tarfile.open(archive) as opened:
        opened.extractall(scratch, filter="data")
    return scratch / archive.name.split(".")[0]


def _anatomy(data: Path, scratch: Path, case: str, target: float, *options: str) -> Iterator[Figure]:
    folder, output = data / "ontology" / "anatomy", scratch / "anatomy.rdf"
    cost = kgweld("match", folder / "mouse.owl.xz", folder / "human.owl.xz", "-o", output, *options)
    yield Figure(case, "F1", score(data, "mappings", folder / "reference.rdf", output)["f1"], at_least=target)
    yield Figure(case, "seconds", cost.seconds, at_most=None if options else 5)


def anatomy(data: Path, scratch: Path) -> Iterator[Figure]:
    return _anatomy(data, scratch, "anatomy", 0.91)


def anatomy_text(data: Path, scratch: Path) -> Iterator[Figure]:
    return _anatomy(data, scratch, "anatomy-text", 0.93, "--text-model", ENGLISH)


def _conference_tasks(data: Path) -> list[Task]:
    folder = data / "ontology" / "conference"
    references = sorted((folder / "reference").glob("*.rdf"))
    return [(*(folder / f"{name}.owl" for name in path.stem.split("-")), path) for path in references]


def conference(data: Path, scratch: Path) -> Iterator[Figure]:
    return _track(data, scratch, "conference", _conference_tasks(data), 0.72)


def conference_wordnet(data: Path, scratch: Path) -> Iterator[Figure]:
    return _track(data, scratch, "conference-wordnet", _conference_tasks(data), 0.76, wordnet=WORDNET)


def conference_text(data: Path, scratch: Path) -> Iterator[Figure]:
    return _track(data, scratch, "conference-text", _conference_tasks(data), 0.76, text_model=ENGLISH)


def multifarm(data: Path, scratch: Path) -> Iterator[Figure]:
    """Different ontologies in different languages."""
    folder, tasks = _unpacked(data / "ontology" / "multifarm.tar.xz", scratch), []
    for reference in sorted(folder.glob("ref/*/*.rdf")):
        a, b, first, second = reference.stem.split("-")
        if a != b:
            tasks.append(
                (
                    folder / f"ont/{first}/{a}-{first}.owl",
                    folder / f"ont/{second}/{b}-{second}.owl",
                    reference,
                )
            )
    return _track(data, scratch, "multifarm", tasks, 0.52, text_model=MULTILINGUAL)


def subsumption(data: Path, scratch: Path) -> Iterator[Figure]:
    references = sorted(_unpacked(data / "ontology" / "subsumption.tar.xz", scratch).rglob("*SUB.rdf"))
    tasks = [(*sorted(set(path.parent.iterdir()) - {path}), path) for path in references]
    return _track(data, scratch, "subsumption", tasks, 0.5)


def large(data: Path, scratch: Path) -> Iterator[Figure]:
    """Two generated ontologies of 100,000 classes, as RDF/XML."""
    gold, output = write_pair(scratch, 100_000), scratch / "large.rdf"
    cost = kgweld("match", scratch / "a.owl", scratch / "b.owl", "-o", output)
    found = set(read_mappings(output).filter(relation="=")["left", "right"].rows())
    yield Figure("large", "F1", 2 * len(found & gold) / (len(found) + len(gold)))
    yield Figure("large", "seconds", cost.seconds, at_most=120)
    yield Figure("large", "gigabytes", cost.gigabytes, at_most=4)


def companies(data: Path, scratch: Path) -> Iterator[Figure]:
    """Pairs of columns, judged if the gold knows one of them. It misnames the founders, and maps keys."""
    case = _unpacked(data / "fuse" / "companies.tar.xz", scratch)
    with (case / "schemamatching" / "column_mapping.csv").open(encoding="utf-8") as file:
        rows = [
            row[1:] for row in csv.reader(file) if row[0] not in ("Target Column", "id", "founders", "Mapped")
        ]
    gold = {frozenset(pair) for row in rows for pair in combinations(row, 2) if "-" not in pair}
    mappings = fuse(sorted((case / "data").iterdir())).mappings
    known = set().union(*gold)
    found = {frozenset(pair) for pair in mappings["left_label", "right_label"].rows() if known & set(pair)}
    yield Figure("companies", "precision", len(found & gold) / len(found))
    yield Figure("companies", "recall", len(found & gold) / len(gold))


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    tracks = anatomy, anatomy_text, conference, conference_wordnet, conference_text, multifarm, subsumption
    for case in (*tracks, large, companies):
        if not only or case.__name__.replace("_", "-") in only:
            with tempfile.TemporaryDirectory() as scratch:
                yield from case(data, Path(scratch))
