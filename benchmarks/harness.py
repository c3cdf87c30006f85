"""What the benchmark suites share: a figure with its target, a timed process, the scorer."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Figure:
    """One measurement. It meets its target when it is within the bounds that are given."""

    case: str
    measure: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )


@dataclass(frozen=True)
class Cost:
    """What a whole process took, and what it printed."""

    seconds: float
    gigabytes: float
    output: str
    messages: str = ""
    cpu_seconds: float = 0.0


def python(*arguments: object) -> Cost:
    """Run Python in a process of its own, so that start-up counts and peak memory is its alone."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"{arguments} failed:\n{errors.read()}")
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Cost(seconds, peak_bytes / 1e9, output.read(), errors.read(), usage.ru_utime + usage.ru_stime)


def kgweld(*arguments: object) -> Cost:
    """Run the command as a user would."""
    return python("-m", "kgweld", *arguments)


def score(data: Path, *arguments: object) -> dict:
    """Ask the independent scorer that lies beside the data."""
    return json.loads(python(data.parent / "tools" / "score", *arguments).output)
