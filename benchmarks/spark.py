"""`reason` and `resolve` on Spark beside the local engine: the same result, and what it costs."""

import hashlib
import json
import resource
import sys
import tempfile
import threading
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import conformance
import psutil
from conflicts import generate
from harness import Figure, kgweld, python
from reasoning import count_lines, write_copies

# Any other number of millions can be asked for.
CASES = ("reason-1m", "reason-4m", "resolve-4m")
# So that a million rows make several parts, as a billion do by default.
SETTINGS = {"spark.kgweld.taskMemory": "1g", "spark.ui.retainedStages": "10000"}


def measure(data: Path, only: Collection[str]) -> Iterator[Figure]:
    for case in only or CASES:
        with tempfile.TemporaryDirectory() as folder:
            yield from compared(case, data, Path(folder))


def compared(case: str, data: Path, folder: Path) -> Iterator[Figure]:
    verb, size = case.removesuffix("m").split("-")
    suffix = ".nt" if verb == "reason" else ".csv"
    source, local, spread = (folder / (name + suffix) for name in ("source", "local", "spark"))
    if verb == "reason":
        write_copies(conformance.unpacked(data, "lubm", folder), source, 10 * int(size))
    else:
        generate(1_000_000 * int(size), source)
    rows = count_lines(source)
    yield Figure(case, "rows", rows)
    yield Figure(case, "bytes a row", source.stat().st_size / rows)
    cost = kgweld(verb, source, "-o", local)
    yield Figure(case, "local: CPU seconds", cost.cpu_seconds)
    yield Figure(case, "local: gigabytes", cost.gigabytes)
    for name, value in json.loads(python(__file__, verb, source, spread).output).items():
        yield Figure(case, f"{name} a row", value / rows) if "bytes " in name else Figure(case, name, value)
    yield Figure(case, "bytes of output a row", local.stat().st_size / rows)
    yield Figure(case, "same output", digest([local]) == digest(sorted(spread.iterdir())), at_least=1)


def digest(files: list[Path]) -> str:
    """Of the files in a row. Each CSV file has the header."""
    found = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            if path.suffix == ".csv":
                file.readline()
            found = hashlib.file_digest(file, lambda found=found: found)
    return found.hexdigest()


class Meter(threading.Thread):
    """The CPU time of the processes below this one. Spark does not wait for its workers, so it is polled."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.seconds, self.stopped = dict[int, float](), threading.Event()

    def run(self) -> None:
        while not self.stopped.wait(2):
            self.read()

    def read(self) -> float:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                self.seconds[process.pid] = sum(process.cpu_times()[:2])
        return sum(self.seconds.copy().values())


def on_spark(verb: str, source: str, output: str) -> dict[str, float]:
    import spark_usage

    import kgweld
    from kgweld.engines.spark.session import started

    (meter := Meter()).start()
    with started("local[2]", SETTINGS) as session:
        getattr(kgweld, verb)(source, output, engine=session)
        below, own = meter.read(), resource.getrusage(resource.RUSAGE_SELF)
        meter.stopped.set()
        java, stages = meter.seconds[session.sparkContext._gateway.proc.pid], spark_usage.stages(session)
    return {
        "Spark: CPU seconds": below + own.ru_utime + own.ru_stime,
        "  in the JVM": java,
        "  in Python's workers": below - java,
        "  in the driver's Python": own.ru_utime + own.ru_stime,
        "driver's Python: gigabytes": own.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9,
        "stages": stages.height,
        "tasks": stages["tasks"].sum(),
        "task seconds": stages["seconds"].sum(),
        "longest task, seconds": stages["longest"].max(),
        "task CPU seconds in the JVM": stages["cpu_seconds"].sum(),
        "bytes shuffled": stages["shuffled"].sum(),
        "bytes written": stages["written"].sum(),
    }


if __name__ == "__main__":
    print(json.dumps(on_spark(*sys.argv[1:])))
