"""From the options `engine`, `master` and `memory_limit` to an engine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from kgweld.engines.parted import PartEngine
from kgweld.engines.sizes import bytes_of
from kgweld.engines.spilling import SpillingEngine
from kgweld.errors import UsageError
from kgweld.extras import require
from kgweld.scratch import scratch_folder

# "local", "spark", a SparkSession, or an engine that is open.
EngineLike: TypeAlias = Any


@contextmanager
def opened(
    engine: EngineLike = "local",
    master: str | None = None,
    memory_limit: str | int | None = None,
    *,
    beside: str | os.PathLike[str] | None = None,
) -> Iterator[PartEngine | None]:
    """The engine for a job, or None if it runs whole in this process. Its tables go when the block ends.

    `beside` is the job's output: a cluster keeps its tables next to it, unless it is told a place.
    """
    if not in_parts(engine, master, memory_limit):
        yield None
    elif isinstance(engine, PartEngine):
        yield engine
    elif memory_limit is not None:
        with scratch_folder() as scratch:
            yield SpillingEngine(scratch, bytes_of(memory_limit))
    else:
        require("spark", "--engine spark")
        from kgweld.engines.spark.session import spark_engine

        given = None if isinstance(engine, str) else engine
        with spark_engine(given, master, None if beside is None else os.fspath(beside)) as spark:
            yield spark


def in_parts(engine: EngineLike = "local", master: str | None = None, memory_limit: object = None) -> bool:
    """Whether these options ask for work in parts. Those that do not go together are refused."""
    if isinstance(engine, PartEngine):
        return True
    is_session = type(engine).__module__.startswith("pyspark.") and hasattr(engine, "createDataFrame")
    if not is_session and not (isinstance(engine, str) and engine in ("local", "spark")):
        raise UsageError(f'There is no engine "{engine}". Choose local or spark, or give a SparkSession.')
    if master is not None and is_session:
        raise UsageError("A SparkSession has its master already. Leave `master` out.")
    if master is not None and engine == "local":
        raise UsageError("--master is for Spark. Add --engine spark, or leave it out.")
    if memory_limit is not None and engine != "local":
        raise UsageError("--memory-limit is for the local engine. On Spark, set spark.kgweld.taskMemory.")
    return engine != "local" or memory_limit is not None
