import itertools
import os
from pathlib import Path
from types import SimpleNamespace

import narwhals as nw
import pytest
from hypothesis import settings

from kgweld.engines import Engine

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark data. Tests that need it are skipped without it."""
    if not os.environ.get("KGWELD_DATA"):
        pytest.skip("KGWELD_DATA is not set")
    return Path(os.environ["KGWELD_DATA"])


@pytest.fixture
def ticking(monkeypatch):
    """A clock for training that gains a second whenever it is read. Other code keeps the real one."""
    clock = SimpleNamespace(monotonic=itertools.count().__next__)
    for module in ("api.training", "learn.job", "learn.training.trainer"):
        monkeypatch.setattr(f"kgweld.{module}.time", clock)
    return clock


class DuckEngine(Engine):
    def __init__(self):
        self.connection, self.names = (
            pytest.importorskip("duckdb").connect(config={"threads": 1}),
            (f"t{n}" for n in itertools.count()),
        )

    def load(self, frame):
        return self.materialise(nw.from_native(self.connection.from_arrow(frame.to_arrow())))

    def materialise(self, table):
        name = next(self.names)
        table.to_native().create(name)
        return nw.from_native(self.connection.table(name))

    def collect(self, table):
        return table.to_native().pl()


@pytest.fixture
def duck():
    """A second back end for the relational logic."""
    return DuckEngine()
