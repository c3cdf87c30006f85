"""The Spark session under an engine: the caller's, left as it was, or one that lasts as long as the job."""

import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from py4j.protocol import Py4JError
from pyspark import SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from kgweld.engines.sizes import bytes_of, rows_for
from kgweld.engines.spark.checks import check_java, check_master, is_local
from kgweld.engines.spark.engine import SIGN, SparkEngine
from kgweld.engines.spark.hadoop import HadoopStorage
from kgweld.errors import InputError, UsageError

TASK_MEMORY, SMALL_ROWS = "2g", 100_000
_SETTINGS = {
    "spark.sql.adaptive.enabled": "true",
    "spark.sql.adaptive.skewJoin.enabled": "true",
    "spark.sql.adaptive.forceOptimizeSkewedJoin": "true",
    "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "2",
    "spark.sql.caseSensitive": "true",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "200000",
    "spark.sql.execution.arrow.useLargeVarTypes": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.files.maxRecordsPerFile": "0",
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    "spark.sql.parquet.compression.codec": "snappy",
    "spark.sql.session.timeZone": "UTC",
    # With artifacts of its own, a session would need Python workers of its own.
    "spark.sql.artifact.isolation.enabled": "false",
    # A row may be a block of megabytes, and Parquet would gather a hundred before it looks at their size.
    "parquet.page.size.row.check.min": "1",
    "parquet.block.size": str(32 << 20),
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
}


@contextmanager
def spark_engine(given: Any, master: str | None, beside: str | None) -> Iterator[SparkEngine]:
    with _session(given, master) as shared, warnings.catch_warnings():
        # PySpark says this whenever Arrow is used, and no row here goes through pandas.
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
        session, settings = shared.newSession(), shared.conf.getAll
        memory = bytes_of(settings.get("spark.kgweld.taskMemory", TASK_MEMORY))
        part_rows = _count(settings, "spark.kgweld.partRows", rows_for(memory))
        small_rows = _count(settings, "spark.kgweld.driverRows", SMALL_ROWS)
        files = {name: value for name, value in settings.items() if name.startswith("fs.")}
        for name, value in {**files, **_SETTINGS}.items():
            session.conf.set(name, value)
        with _scratch(session, settings, beside) as scratch:
            slots = shared.sparkContext.defaultParallelism
            yield SparkEngine(
                session, scratch, memory=memory, part_rows=part_rows, small_rows=small_rows, slots=slots
            )


def _count(settings: dict[str, str], name: str, default: int) -> int:
    if not (text := settings.get(name, str(default))).isdecimal() or not int(text):
        raise UsageError(f'{name} must be a number of rows, and is "{text}".')
    return int(text)


@contextmanager
def _scratch(session: Any, settings: dict[str, str], beside: str | None) -> Iterator[str]:
    """A folder that all executors reach, as they must reach the output."""
    context, storage = session.sparkContext, HadoopStorage(session)
    place = settings.get("spark.kgweld.scratch") or context.getCheckpointDir()
    if not place and is_local(context.master):
        place = f"file:{tempfile.gettempdir()}"
    elif not place and beside:
        place = storage.qualified(beside).rstrip("/").rpartition("/")[0]
    elif not place:
        raise UsageError("On a cluster, give an output, or set spark.kgweld.scratch to a shared folder.")
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(
                storage.temporary(place, 0o700 if is_local(context.master) else 0o777)
            )
            storage.write(f"{folder}/{SIGN}", b"The tables of a kgweld job. Remove them if it has ended.\n")
        except OSError as error:
            remedy = "Set spark.kgweld.scratch to a folder that the driver and every executor can write."
            raise InputError(
                f"cannot write here: {error.strerror or error}.", file=place, remedy=remedy
            ) from None
        yield folder


@contextmanager
def _session(given: Any, master: str | None) -> Iterator[Any]:
    if given is not None:
        if not hasattr(type(given), "_get_j_spark_session_class") or "connect" in type(given).__module__:
            raise UsageError("kgweld cannot run over Spark Connect. Run it under spark-submit.")
        if given._sc._jsc is None:
            raise UsageError("The SparkSession has been stopped.")
        yield given
    elif SparkContext._active_spark_context or "PYSPARK_GATEWAY_PORT" in os.environ:
        # The program around us has a session, or spark-submit has prepared one.
        session = _created(SparkSession.builder)
        if master not in (None, running := session.sparkContext.master):
            raise UsageError(f"Spark is already running on {running}. Leave --master out.")
        yield session
    else:
        with started(master or "local[*]") as session:
            yield session


@contextmanager
def started(master: str, settings: dict[str, str] | None = None) -> Iterator[Any]:
    """A session whose JVM ends with the block."""
    check_master(master)
    check_java()
    own = {"spark.ui.showConsoleProgress": "false", "spark.executorEnv.POLARS_MAX_THREADS": "1"}
    environment = {}
    if is_local(master):
        own |= {"spark.ui.enabled": "false", "spark.log.level": "OFF", "spark.driver.host": "127.0.0.1"}
        # The tasks run inside the driver's JVM, whose usual gigabyte suits one or two.
        heap = f"{1024 + 512 * (os.cpu_count() or 1)}m"
        environment = {"PYSPARK_PYTHON": sys.executable, "SPARK_DRIVER_MEMORY": heap}
        environment |= dict.fromkeys(["SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME"], "127.0.0.1")
    added = {name: value for name, value in environment.items() if name not in os.environ}
    os.environ.update(added)
    try:
        builder = SparkSession.builder.appName("kgweld").master(master)
        session = _created(builder.config(map={**own, **(settings or {})}))
        try:
            yield session
        finally:
            session.stop()
    finally:
        _end_jvm()
        for name in added:
            del os.environ[name]


def _created(builder: Any) -> Any:
    try:
        return builder.getOrCreate()
    except (Py4JError, PySparkException) as error:
        reason = [line.strip(": ") for line in str(error).split("\n")[:2]][-1]
        raise UsageError(f"Spark did not start: {reason.rstrip('.')}. Check the master.") from None


def _end_jvm() -> None:
    """PySpark would keep it until Python ends, with its heap and its first master."""
    if (gateway := SparkContext._gateway) is not None:
        gateway.shutdown()
        gateway.proc.stdin.close()
        gateway.proc.wait()
        SparkContext._gateway = SparkContext._jvm = None
