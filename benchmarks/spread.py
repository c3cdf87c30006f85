"""`fuse` in parts, within a third of the memory that it takes whole."""

import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from harness import Figure, kgweld, python, score

ENTITIES = 350_000


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    """The local engine starts no other process, so the peak of one is that of all."""
    with tempfile.TemporaryDirectory() as folder:
        case = Path(folder)
        # In a process of its own: a child starts with its parent's peak memory.
        python(Path(__file__).with_name("generate.py"), case, ENTITIES)
        job = "fuse", *sorted((case / "sources").iterdir()), "-o"
        whole = kgweld(*job, case / "whole")
        megabytes = int(whole.gigabytes * 100 / 3) * 10
        limited = kgweld(*job, case / "limited", "--memory-limit", f"{megabytes}MB")
        f1 = {
            run: score(data, "links", case, case / run / "clusters.csv")["f1"] for run in ("whole", "limited")
        }
    yield Figure("whole", "gigabytes", whole.gigabytes)
    yield Figure("whole", "CPU seconds", whole.cpu_seconds)
    yield Figure("whole", "F1", f1["whole"])
    yield Figure("limited", "gigabytes", limited.gigabytes, at_most=megabytes / 1000)
    yield Figure("limited", "CPU seconds", limited.cpu_seconds)
    yield Figure("limited", "F1", f1["limited"], at_least=f1["whole"] - 0.01)
