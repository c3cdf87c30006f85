"""The failures of a Spark job that are the user's to mend, without the JVM's stack."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException

from kgweld.errors import InputError

SHARED = "Every executor must reach the sources, the output and the scratch folder (spark.kgweld.scratch)."
_MEMORY = "Give the executors more memory, or lower spark.kgweld.taskMemory, which makes the parts smaller."
_CAUSES = (
    (
        r"No module named '[\w.]+'",
        "an executor lacks a package",
        'Install "kgweld[spark]" on every executor.',
    ),
    (
        r"PYTHON_VERSION_MISMATCH.*",
        "the executors run another Python",
        "Set PYSPARK_PYTHON to one like ours.",
    ),
    (
        r"No space left on device",
        "a disk is full",
        "Make room, or set spark.kgweld.scratch to another place.",
    ),
    (r"OutOfMemoryError.*|MemoryError.*|Python worker exited unexpectedly", "a task died", _MEMORY),
    (r"(?<=Mkdirs failed to create )\S+|Permission denied.*", "a folder cannot be written", SHARED),
    (
        r"(?:FAILED_READ_FILE|CANNOT_READ_FILE_FOOTER).*",
        "a file cannot be read",
        f"Check that it is whole. {SHARED}",
    ),
    (
        r"(?:Illegal Parquet type|Parquet type not \w+ ?\w*): [^.\n]*",
        "a column cannot be read",
        "Store it as text, or copy the file to a folder that every executor mounts.",
    ),
    (r"ExecutorLostFailure.*|Master removed our application.*", "executors keep dying", "See their logs."),
)


@contextmanager
def reported() -> Iterator[None]:
    try:
        yield
    except (Py4JError, PySparkException) as error:
        text = str(error)
        for pattern, problem, remedy in _CAUSES:
            if found := re.search(pattern, text):
                raise InputError(f"On Spark, {problem}: {found[0].rstrip('.')}.", remedy=remedy) from None
        raise
