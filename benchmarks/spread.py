"""`fuse` in parts beside a whole run: within a third of its memory, and with what a sample teaches."""

import sys
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

import polars as pl
from harness import Figure, kgweld, python, score

ENTITIES, RUNS = 350_000, ("whole", "limited")
# The least that is allowed, at which the airports need several parts and a sample.
LEAST_LIMIT = 800


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    for case, figures in ("graphs", graphs), ("airports", airports):
        if not only or case in only:
            with tempfile.TemporaryDirectory() as folder:
                yield from figures(data, Path(folder))


def graphs(data: Path, folder: Path) -> Iterator[Figure]:
    # In a process of its own: a child starts with its parent's peak memory.
    python(Path(__file__).with_name("generate.py"), folder, ENTITIES)
    yield from _compared("graphs", folder / "sources", folder, None)
    whole, limited = (score(data, "links", folder, folder / run / "clusters.csv")["f1"] for run in RUNS)
    yield Figure("graphs, whole", "F1", whole)
    yield Figure("graphs, limited", "F1", limited, at_least=whole - 0.01)


def airports(data: Path, folder: Path) -> Iterator[Figure]:
    return _compared("airports", data / "fuse" / "airports", folder, LEAST_LIMIT)


def _compared(case: str, sources: Path, folder: Path, megabytes: int | None) -> Iterator[Figure]:
    """The local engine starts no other process, so the peak of one is that of all."""
    job, runs = ("fuse", *sorted(sources.iterdir()), "-o"), [folder / run for run in RUNS]
    whole = kgweld(*job, runs[0])
    yield Figure(f"{case}, whole", "gigabytes", whole.gigabytes)
    yield Figure(f"{case}, whole", "CPU seconds", whole.cpu_seconds)
    megabytes = megabytes or int(whole.gigabytes * 100 / 3) * 10
    limited, case = kgweld(*job, runs[1], "--memory-limit", f"{megabytes}MB"), f"{case}, limited"
    yield Figure(case, "gigabytes", limited.gigabytes, at_most=megabytes / 1000)
    yield Figure(case, "CPU seconds", limited.cpu_seconds)
    yield Figure(case, "facts with the same verdict", float(python(__file__, *runs).output))


def agreement(*runs: str) -> float:
    """The share of a run's facts that have the same property and status in another."""
    said = ["source", "id", "file", "line", "source_property", "item", "property", "status"]
    ours, theirs = (pl.read_parquet(Path(run, "facts.parquet"), columns=said).hash_rows() for run in runs)
    return ours.is_in(theirs.implode()).mean()


if __name__ == "__main__":
    print(agreement(*sys.argv[1:]))
