"""One cluster for all the tests here: a driver and two executor processes, on loopback."""

import os
import shutil
from pathlib import Path

import pytest

from kgweld.engines.choosing import opened
from kgweld.extras import installed

HERE = Path(__file__).parent
# The tests are over before a JVM's second compiler or its parallel collector would pay.
JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """xdist gives all the tests of a file to one worker, so these pass for one file."""
    for item in items if hasattr(config, "workerinput") else ():
        if item.path.parent == HERE:
            item._nodeid = item.nodeid.replace("tests/spark/", "tests/spark::")


@pytest.fixture(scope="session")
def remote(tmp_path_factory):
    """The folder that the cluster knows as viewfs://tests/remote, a file system that only Hadoop can read."""
    return tmp_path_factory.mktemp("remote")


@pytest.fixture(scope="session")
def spark(remote):
    """The session. Only a table of a hundred rows counts as small, so that even small data is distributed."""
    if not installed("spark") or not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        (pytest.fail if os.environ.get("KGWELD_REQUIRE_SPARK") else pytest.skip)(
            "needs the spark extra and Java"
        )
    from kgweld.engines.spark.session import started

    settings = {
        "spark.kgweld.driverRows": "100",
        "spark.driver.extraJavaOptions": JAVA,
        "spark.executor.extraJavaOptions": JAVA,
        "spark.hadoop.fs.viewfs.mounttable.tests.link./remote": remote.as_uri(),
        "spark.default.parallelism": "2",
        "spark.locality.wait": "0",
        # No test starts before both executors have.
        "spark.cores.max": "2",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
        # Nor would compiled queries.
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    }
    with started("local-cluster[2,1,1024]", settings) as session:
        yield session


@pytest.fixture
def spark_engine(spark):
    """An engine on that session. A test may change its `part_rows`, `small_rows` and `memory`."""
    with opened(spark) as engine:
        yield engine
