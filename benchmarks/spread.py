"""`fuse` in parts: within a third of the memory that it takes whole, and what its stages cost on Spark."""

import json
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import polars as pl
from generate import generate
from harness import Figure, kgweld, python, score

LIMITED_ENTITIES, SPARK_ENTITIES = 300_000, 10_000


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    for case, figures in ("memory", within_a_limit), ("spark", on_spark):
        if not only or case in only:
            with tempfile.TemporaryDirectory() as folder:
                yield from figures(data, Path(folder))


def within_a_limit(data: Path, folder: Path) -> Iterator[Figure]:
    """The local engine starts no other process, so the peak of one is that of all."""
    sources, runs = generate(folder, LIMITED_ENTITIES), (folder / "whole", folder / "parts")
    whole = kgweld("fuse", *sources, "-o", runs[0])
    limit = int(whole.gigabytes * 1000 / 3)
    yield Figure("whole", "gigabytes", whole.gigabytes)
    yield Figure("whole", "CPU seconds", whole.cpu_seconds)
    limited = kgweld("fuse", *sources, "-o", runs[1], "--memory-limit", f"{limit}MB")
    yield Figure("limited", "gigabytes", limited.gigabytes, at_most=limit / 1000)
    yield Figure("limited", "CPU seconds", limited.cpu_seconds)
    ours, theirs = (score(data, "links", folder, run / "clusters.csv")["f1"] for run in reversed(runs))
    yield Figure("whole", "F1", theirs)
    yield Figure("limited", "F1", ours, at_least=theirs - 0.01)
    yield Figure("limited", "statements with the same verdict", _agreement(*runs))


def _agreement(*runs: Path) -> float:
    said = ["source", "line", "property", "status"]
    ours, theirs = (pl.read_parquet(run / "facts.parquet", columns=said) for run in runs)
    return ours.join(theirs, on=said, how="semi").height / ours.height


def on_spark(_: Path, folder: Path) -> Iterator[Figure]:
    """A first run, and a second after the removal of a hundredth of one source."""
    sources = generate(folder, SPARK_ENTITIES)
    for case, measure, value in json.loads(python(__file__, folder / "run", *sources).output):
        yield Figure(case, measure, value)


def _stages(run: Path, sources: list[Path]) -> Iterator[tuple[str, str, float]]:
    from kgweld import fuse
    from kgweld.engines.spark import usage
    from kgweld.engines.spark.session import started
    from kgweld.run.pipeline import Clock

    timed, spans = Clock.stage, list[tuple[str, int, int]]()

    @contextmanager
    def stage(clock: Clock, name: str) -> Iterator[None]:
        first = usage.next_stage(session)
        with timed(clock, name):
            yield
        spans.append((name, first, usage.next_stage(session)))

    # So few rows stay on the driver that the job is spread as a large one would be.
    settings = {"spark.kgweld.driverRows": "2000", "spark.ui.retainedStages": "10000"}
    with started("local[2]", settings) as session, patch.object(Clock, "stage", stage):
        for case in "first run", "rerun":
            statements = fuse(sources, run, engine=session).counts["statements"]
            yield case, "statements", statements
            costs = usage.stages(session, spans[0][1])
            named = pl.DataFrame(spans, ["name", "first", "end"], orient="row").join(costs, how="cross")
            named = named.filter(pl.col("stage").is_between("first", "end", "left"))
            sums = named.group_by("name", maintain_order=True).agg(pl.sum("shuffled", "written", "seconds"))
            for name, shuffled, written, seconds in sums.iter_rows():
                yield f"{case}, {name}", "bytes shuffled a statement", shuffled / statements
                yield f"{case}, {name}", "bytes written a statement", written / statements
                yield f"{case}, {name}", "task seconds", seconds
            spans.clear()
            lines = sources[0].read_text().splitlines(keepends=True)
            sources[0].write_text("".join(lines[len(lines) // 100 :]))


if __name__ == "__main__":
    print(json.dumps(list(_stages(Path(sys.argv[1]), list(map(Path, sys.argv[2:]))))))
