"""Time and memory as generated sources grow, through `align` and `fuse`."""

import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from generate import generate_many
from harness import Figure, kgweld, python, score

SIZES = 100_000, 1_000_000
MOST_SECONDS, MOST_GIGABYTES, MOST_GROWTH = 600, 8, 13
CASES = {"fuse-graphs": ("fuse", []), "align-graphs": ("align", []), "fuse-tables": ("fuse", ["--tables"])}
SOURCES, ROWS, ENTITIES = 50, 1000, 20_000


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    if not only or "many-tables" in only:
        yield from _many_tables(data)
    for name, (verb, options) in CASES.items():
        if only and name not in only:
            continue
        seconds = []
        for size in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                case, label = Path(folder), f"{name}, 2 x {size:,}"
                # In a process of its own: a child starts with its parent's peak memory.
                python(Path(__file__).with_name("generate.py"), case, size, *options)
                clusters = case / ("run/clusters.csv" if verb == "fuse" else "clusters.csv")
                output = clusters.parent if verb == "fuse" else clusters
                cost = kgweld(verb, *sorted((case / "sources").iterdir()), "-o", output)
                seconds.append(cost.seconds)
                yield Figure(label, "F1", score(data, "links", case, clusters)["f1"])
                yield Figure(label, "seconds", round(cost.seconds, 1), at_most=MOST_SECONDS)
                yield Figure(label, "gigabytes", round(cost.gigabytes, 2), at_most=MOST_GIGABYTES)
        yield Figure(
            name, "time for ten times the input", round(seconds[1] / seconds[0], 1), at_most=MOST_GROWTH
        )


def _many_tables(data: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        case, label = Path(folder), f"many-tables, {SOURCES} x {ROWS:,}"
        cost = kgweld("align", *generate_many(case, SOURCES, ROWS, ENTITIES), "-o", case / "clusters.csv")
        scores = score(data, "links", case, case / "clusters.csv")
    yield Figure(label, "F1", scores["f1"])
    yield Figure(label, "precision", scores["precision"])
    yield Figure(label, "seconds", round(cost.seconds, 1))
    yield Figure(label, "gigabytes", round(cost.gigabytes, 2))
