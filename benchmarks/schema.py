"""Schema matching: the OAEI Anatomy and Conference tracks, and tables whose headers say nothing."""

import csv
import tarfile
import tempfile
from collections.abc import Collection, Iterator
from itertools import combinations
from pathlib import Path

from harness import Figure, kgweld, score

from kgweld import fuse, match


def anatomy(data: Path, scratch: Path) -> Iterator[Figure]:
    case, output = data / "ontology" / "anatomy", scratch / "anatomy.rdf"
    cost = kgweld("match", case / "mouse.owl.xz", case / "human.owl.xz", "-o", output)
    yield Figure(
        "anatomy", "F1", score(data, "mappings", case / "reference.rdf", output)["f1"], at_least=0.91
    )
    yield Figure("anatomy", "seconds", cost.seconds, at_most=5)


def conference(data: Path, scratch: Path) -> Iterator[Figure]:
    case, files = data / "ontology" / "conference", []
    for reference in sorted((case / "reference").glob("*.rdf")):
        a, b = (case / f"{name}.owl" for name in reference.stem.split("-"))
        match(a, b, scratch / reference.name)
        files += [reference, scratch / reference.name]
    yield Figure("conference", "F1", score(data, "mappings", *files)["f1"], at_least=0.72)


def companies(data: Path, scratch: Path) -> Iterator[Figure]:
    """Pairs of columns, judged if the gold knows one of them. It misnames the founders, and maps keys."""
    with tarfile.open(data / "fuse" / "companies.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    case = scratch / "companies"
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
    for case in (anatomy, conference, companies):
        if not only or case.__name__ in only:
            with tempfile.TemporaryDirectory() as scratch:
                yield from case(data, Path(scratch))
